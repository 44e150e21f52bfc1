#include "diagnose/card_notes.hpp"

#include "catalog/errors.hpp"
#include "catalog/on_cards.hpp"

namespace oldflame {
namespace {

std::string
about_newer_drivers(const DriverBranch& branch, const std::optional<Version>& driver)
{
  const std::string limit =
    branch.dropped_in ? fmt::format(" A driver numbered {} or higher would stop serving the card.",
                                    *branch.dropped_in)
                      : "";
  if (driver && !branch.supports(*driver)) {
    return fmt::format("Driver {} does not serve {}; the last that does is {}.",
                       *driver,
                       branch.cards,
                       branch.newest);
  }
  if (driver && driver_at_least(*driver, branch.newest)) {
    return fmt::format("No newer driver than this is known for {}.{}", branch.cards, limit);
  }
  return fmt::format("{} for {} is {}.{}",
                     driver ? "A newer driver exists: the newest known" : "The newest driver known",
                     branch.cards,
                     branch.newest,
                     limit);
}

// A type that the card has no hardware for may still be taken by PyTorch and NVIDIA's libraries.
std::string
what_is_lacking(const Feature& feature, const std::optional<CardRun>& run)
{
  if (feature.name != "bfloat16" || !run || has(run->refused, "bfloat16-product")) {
    return feature.name;
  }
  return has(run->refused, "bfloat16-batched-product")
           ? "fast bfloat16, and none in batched products"
           : "fast bfloat16";
}

} // namespace

Result<std::vector<Problem>>
card_notes(const Catalog& catalog, const Machine& machine)
{
  std::vector<Problem> notes;
  if (const auto& cuda = machine.driver_cuda) {
    notes.push_back(
      {"driver-cuda-version",
       fmt::format(
         "nvidia-smi's \"CUDA Version: {}\", which PyTorch prints as \"{}\", is the CUDA "
         "that the driver came with. It is not an installed toolkit, and wheels need none.",
         *cuda,
         cuda->part(0) * 1000 + cuda->part(1) * 10)});
  }
  if (const DriverBranch* branch = newest_branch(catalog, machine)) {
    notes.push_back({"driver-limit", about_newer_drivers(*branch, machine.driver)});
  }
  const Arch oldest = *oldest_gpu(machine)->arch;
  TRY_ASSIGN(const auto features, load_features());
  TRY_ASSIGN(const auto run, catching([&] {
               return nearest_torch_run(oldest, machine.driver, catalog.releases.back().torch);
             }));
  for (const Feature& feature : features) {
    if (oldest >= catalog.oldest_arch() && feature.cards.allows(*Version::parse(oldest.text()))) {
      notes.push_back({"feature-missing",
                       fmt::format("No {}: {}.", what_is_lacking(feature, run), feature.instead)});
    }
  }
  return notes;
}

} // namespace oldflame

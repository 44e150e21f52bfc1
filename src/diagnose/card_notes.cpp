#include "diagnose/card_notes.hpp"

#include "catalog/errors.hpp"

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
  for (const Feature& feature : features) {
    if (oldest >= catalog.oldest_arch() && feature.cards.allows(*Version::parse(oldest.text()))) {
      notes.push_back(
        {"feature-missing", fmt::format("No {}: {}.", feature.name, feature.instead)});
    }
  }
  return notes;
}

} // namespace oldflame

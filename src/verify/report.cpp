#include "verify/report.hpp"

#include "hook/hook.hpp"
#include "inspect/manifest.hpp"
#include "python/environment.hpp"

namespace oldflame {
namespace {

constexpr auto k_not_known = "unknown";

std::string
text_or_unknown(const std::optional<Version>& version)
{
  return version ? version->text() : k_not_known;
}

// The architecture that most of PyTorch's own containers start at. Those of NVIDIA's libraries,
// which older releases link in, start at others.
std::optional<Arch>
usual_oldest_code(const LibrarySet& library_set)
{
  std::map<Arch, size_t> counts;
  for (const Library& library : library_set.libraries) {
    for (const Container& container : library.containers) {
      if (library.kind->role == Role::pytorch && !container.code.empty()) {
        ++counts[std::ranges::min(container.code, {}, &Code::arch).arch];
      }
    }
  }
  const auto most =
    std::ranges::max_element(counts, {}, [](const auto& row) { return row.second; });
  return most == counts.end() ? std::nullopt : std::optional(most->first);
}

bool
was_built_by_oldflame(const Interpreter& python, const LibrarySet& library_set)
{
  return std::ranges::any_of(
    find_manifests({python.site_packages}, library_set), [](const FoundManifest& found) {
      return base_name(found.owner).starts_with("torch-") && found.manifest.is_object()
             && found.manifest.value("build", Json()).is_object();
    });
}

// Without the checks that ran on other cards.
Verification
seen_from(const Gpu& card, Verification verification)
{
  std::erase_if(verification.checks,
                [&](const Check& check) { return !check.gpu.empty() && check.gpu != card.name; });
  return verification;
}

void
add_outcome(ReportFields& fields, const Verification& verification)
{
  const auto sweep = std::ranges::find(verification.checks, "operators", &Check::id);
  const bool is_thorough = sweep != verification.checks.end() && sweep->status != Status::not_run;
  fields.emplace_back("checks", is_thorough ? "thorough" : "default");
  // A failure with no card to fail on says nothing of a card.
  const bool saw_card = !verification.cards().empty();
  fields.emplace_back("outcome", status_id(saw_card ? verification.status() : Status::not_run));
  if (const Strings layers = verification.failed_layers(); !layers.empty()) {
    fields.emplace_back("failed", join(layers, ", "));
  }
  if (is_thorough && !sweep->findings.empty()) {
    Strings names;
    for (const CheckFinding& finding : sweep->findings) {
      names.push_back(finding.subject);
    }
    fields.emplace_back("operators", join(names, ", "));
  }
}

} // namespace

Result<std::string>
installed_kind(const Catalog& catalog, const VerifyRequest& request, const Verification& found)
{
  if (found.folder.empty()) {
    return k_not_known;
  }
  const Interpreter& python = request.python;
  const auto library_set = read_library_set(catalog, library_folders(python, found.folder));
  TRY(check_interrupt());
  if (!library_set) {
    return k_not_known; // the check of the device code has said why
  }
  if (was_built_by_oldflame(python, *library_set)) {
    return "build";
  }
  const bool from_conda = std::ranges::any_of(
    installed_packages(python.prefix, python.site_packages), [](const InstalledPackage& package) {
      return package.from_conda && package.name == "pytorch";
    });
  const Channel channel = from_conda ? Channel::conda_forge : Channel::official;
  const auto published = std::ranges::find_if(catalog.binaries, [&](const Binary& binary) {
    return binary.channel == channel && binary.os == request.here.os && !binary.code.empty()
           && binary.torch == Version::parse_prefix(found.torch)
           && binary.cuda == Version::parse(found.cuda);
  });
  const std::optional<Arch> oldest = usual_oldest_code(*library_set);
  if (published == catalog.binaries.end() || !oldest) {
    return k_not_known;
  }
  const Arch shipped = std::ranges::min(published->code, {}, &Code::arch).arch;
  if (*oldest == shipped) {
    return from_conda ? "conda-forge" : "official";
  }
  if (*oldest == catalog.retarget.to && shipped == catalog.retarget.from) {
    return "retarget";
  }
  return *oldest < catalog.retarget.to && *oldest < shipped ? "lower" : k_not_known;
}

Result<std::vector<ReportFields>>
make_reports(const Catalog& catalog, const VerifyRequest& request, const Verification& verification)
{
  TRY_ASSIGN(const std::string kind, installed_kind(catalog, request, verification));
  const Strings switches = hook_switches_in(request.python.site_packages);
  const Machine& here = request.here;
  std::vector<Gpu> cards;
  for (const std::string& name : verification.cards()) {
    const auto found = std::ranges::find(here.gpus, name, &Gpu::name);
    cards.push_back(found != here.gpus.end() ? *found : Gpu{name});
  }
  if (cards.empty()) {
    cards = here.gpus.empty() ? std::vector{Gpu{"none"}} : here.gpus;
  }
  std::vector<ReportFields> reports;
  for (const Gpu& card : cards) {
    ReportFields fields = {{"oldflame-report", "1"},
                           {"oldflame", OLDFLAME_VERSION},
                           {"card", card.name},
                           {"cc", card.arch ? card.arch->text() : k_not_known},
                           {"driver", text_or_unknown(here.driver)},
                           {"os", std::string(os_id(here.os))},
                           {"os-version", text_or_unknown(here.os_version)},
                           {"python", request.python.version.text()},
                           {"kind", kind},
                           // A local label is whatever its builder typed, so it is left out.
                           {"torch", text_or_unknown(Version::parse_prefix(verification.torch))},
                           {"cuda", text_or_unknown(Version::parse(verification.cuda))},
                           {"switched-off", switches.empty() ? "nothing" : join(switches, ", ")}};
    add_outcome(fields, seen_from(card, verification));
    add_once(reports, std::move(fields));
  }
  return reports;
}

} // namespace oldflame

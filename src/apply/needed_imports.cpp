#include "apply/needed_imports.hpp"

namespace oldflame {
namespace {

// The packages that were there, and use PyTorch or may.
Result<Strings>
users_of_pytorch(const Catalog& catalog, const InstallPlan& plan, const Interpreter& python)
{
  Strings names;
  for (const InstalledPackage& package : installed_packages(python.prefix, python.site_packages)) {
    TRY_ASSIGN(const auto requirements, requirements_of(package));
    const bool needs_it = std::ranges::any_of(requirements, [&](const Requirement& requirement) {
      return requirement.name == "torch" && requirement.applies(python.markers) == true;
    });
    if ((needs_it || plan.rules.probes.contains(package.name))
        && !goes_with_pytorch(catalog, package.name)
        && !catalog.packages.is_library(package.name)) {
      names.push_back(package.name);
    }
  }
  return names;
}

} // namespace

Result<ImportOutcome>
try_needed_imports(const Catalog& catalog,
                   const InstallPlan& plan,
                   const Interpreter& python,
                   const Strings& tolerated,
                   Progress& progress)
{
  const Strings named = plan.asked.packages.names(python.markers);
  Strings names = named;
  if (plan.asked.is_repair || !named.empty()) {
    TRY_ASSIGN(const Strings users, users_of_pytorch(catalog, plan, python));
    for (const std::string& user : users) {
      add_once(names, user);
    }
  }
  if (!names.empty()) {
    progress.say("Importing " + join_prose(names, "and"));
  }
  TRY_ASSIGN(const auto failures, check_imports(plan.rules, python, names));
  ImportOutcome outcome;
  for (const ImportFailure& failed : failures) {
    if (has(tolerated, failed.package)) {
      outcome.notes.push_back(fmt::format(
        "{} does not import, and was left as it is: {}", failed.package, failed.reason));
    } else if (failed.is_unrelated || (!failed.concerns_pytorch && !has(named, failed.package))) {
      outcome.notes.push_back(
        fmt::format("{} does not import, for a reason that is not PyTorch's: {}",
                    failed.package,
                    failed.reason));
    } else {
      outcome.failures.push_back(failed);
    }
  }
  return outcome;
}

} // namespace oldflame

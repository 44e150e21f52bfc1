#include "apply/needed_imports.hpp"

#include "base/pattern.hpp"

namespace oldflame {

RequirementList
listed_by(const Application& application)
{
  RequirementList list;
  for (const Path& file : application.requirements) {
    best_effort(list.add_file_offline(file)); // its own installer may understand more than pip does
  }
  return list;
}

Result<NeededImports>
NeededImports::read(const Catalog& catalog, const InstallPlan& plan, const Interpreter& python)
{
  const RequirementList application = listed_by(plan.asked.application);
  const Strings named = plan.asked.packages.names(python.markers);
  const Strings listed = application.names(python.markers);
  NeededImports needed;
  if (!plan.asked.is_repair && named.empty()) {
    return needed;
  }
  for (const InstalledPackage& package : installed_packages(python.prefix, python.site_packages)) {
    const std::string& name = package.name;
    if (goes_with_pytorch(catalog, name) || catalog.packages.is_library(name)) {
      continue;
    }
    TRY_ASSIGN(const auto requirements, requirements_of(package));
    const bool needs_it = std::ranges::any_of(requirements, [&](const Requirement& requirement) {
      return requirement.name == "torch" && requirement.applies(python.markers) == true;
    });
    if (has(named, name)) {
      add_once(needed.named, name);
    }
    if (has(listed, name)) {
      add_once(needed.listed, name);
    }
    if (needs_it || plan.rules.probes.contains(name)) {
      add_once(needed.users, name);
    }
  }
  for (const RequirementList* list : {&plan.asked.packages, &application}) {
    for (const Strings* texts : {&list->requirements, &list->constraints}) {
      for (const std::string& line : *texts) {
        const auto pin = Requirement::parse(line);
        if (pin && !pin->specifier.empty() && pin->applies(python.markers) == true) {
          needed.pins.push_back(*pin);
        }
      }
    }
  }
  return needed;
}

Strings
NeededImports::all() const
{
  Strings names;
  for (const Strings* group : {&named, &listed, &users}) {
    for (const std::string& name : *group) {
      add_once(names, name);
    }
  }
  return names;
}

bool
NeededImports::counts(const InstallRules& rules, const ImportFailure& failed) const
{
  const std::string& name = failed.package.name;
  if (!PatternSet(rules.unrelated_errors).find(failed.reason).empty()) {
    return false;
  }
  if (has(named, name) || failed.concerns_pytorch || failed.provider
      || !known_cure(rules, failed).empty()) {
    return true;
  }
  const bool is_crash = failed.reason.starts_with("Python crashed");
  return has(listed, name) && (is_crash || has(users, name) || failed.lacks_module);
}

std::string
known_cure(const InstallRules& rules, const ImportFailure& failed)
{
  for (const auto& [pattern, requirement] : rules.cures) {
    if (Pattern(pattern).is_in(failed.reason)) {
      return requirement;
    }
  }
  return "";
}

} // namespace oldflame

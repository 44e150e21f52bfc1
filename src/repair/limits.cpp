#include "repair/limits.hpp"

#include "inspect/package_support.hpp"

namespace oldflame {
namespace {

// Keeps a package that has device code of its own to the releases with code for the cards.
void
limit_device_code(const PackageTable& table,
                  const CudaPackage& package,
                  PackageQuery query,
                  const std::vector<InstalledPackage>& installed,
                  Limits& limits)
{
  query.package = package.name;
  const PackageSupport support = versions_serving(table, query);
  if (support.answer == PackageSupport::Answer::none) {
    limits.notes.emplace(package.name, support.reason);
  }
  if (support.answer != PackageSupport::Answer::serves) {
    return;
  }
  std::string requirement = support.requirement;
  for (const InstalledPackage& present : installed) {
    if (table.package(present.name) != &package) {
      continue;
    }
    const bool serves =
      release_serves(table, query, present.version).answer == PackageSupport::Answer::serves;
    const Requirement newest_run = {.name = support.package, .specifier = support.specifier};
    if (serves && present.name == support.package && !newest_run.allows(present.version)) {
      requirement = present.name + "==" + present.version;
    }
    if (!serves && present.name != support.package) {
      limits.notes.emplace(package.name,
                           fmt::format("{} does not serve this card. Uninstall it, and install {}.",
                                       present.name,
                                       support.requirement));
    }
  }
  if (!support.includes_newest) {
    limits.bounds.push_back(
      {.requirement = requirement, .why = support.reason, .holds_back = true});
  }
  if (!support.caveat.empty()) {
    limits.notes.emplace(package.name, support.caveat);
  }
}

} // namespace

Strings
Limits::lines() const
{
  Strings texts;
  for (const Limit& limit : bounds) {
    add_once(texts, limit.requirement);
  }
  return texts;
}

Strings
Limits::notes_for(const std::vector<InstalledPackage>& installed) const
{
  Strings shown;
  for (const auto& [name, note] : notes) {
    for (const InstalledPackage& package : installed) {
      if (package.name == name || package.name.starts_with(name + "-cuda")) {
        add_once(shown, note);
      }
    }
  }
  return shown;
}

const Limit*
Limits::on(const std::string& package) const
{
  for (const Limit& limit : bounds) {
    const auto requirement = Requirement::parse(limit.requirement);
    if (requirement && requirement->name == package && !limit.why.empty()) {
      return &limit;
    }
  }
  return nullptr;
}

Result<Limits>
limits_for(const Catalog& catalog, const InstallPlan& plan, const Route& route)
{
  const Recipe& recipe = route.recipe;
  Limits limits;
  for (const Strings* pins : {&recipe.requirements.extras, &recipe.requirements.limits}) {
    for (const std::string& pin : *pins) {
      if (const auto parsed = Requirement::parse(pin); parsed && !parsed->specifier.empty()) {
        limits.bounds.push_back({pin, fmt::format("PyTorch {} needs {} here.", recipe.torch, pin)});
      }
    }
  }
  for (const PackageBound& bound : plan.rules.bounds) {
    if (bound.torch.allows(recipe.torch)) {
      limits.bounds.push_back(
        {bound.package + bound.version.text(), fmt::format("Newer versions {}.", bound.why), true});
    }
  }
  TRY_ASSIGN(const PackageTable table, load_package_table());
  const PackageQuery query = {.package = "",
                              .devices = devices_of(catalog, plan.plan.machine),
                              .cuda = recipe.cuda,
                              .cudnn = route.candidate.cudnn};
  for (const CudaPackage& package : table.packages) {
    limit_device_code(table, package, query, plan.installed, limits);
  }
  return limits;
}

} // namespace oldflame

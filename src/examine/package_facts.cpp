#include "examine/package_facts.hpp"

#include "base/files.hpp"
#include "base/pattern.hpp"
#include "catalog/installing.hpp"

namespace oldflame {
namespace {

Result<>
read_needs(const Catalog& catalog, const Markers& markers, PackageFacts& facts)
{
  Strings own = catalog.packages.pytorch;
  append(own, catalog.packages.companions);
  TRY_ASSIGN(facts.unmet, unmet_requirements(facts.visible, markers));
  TRY_ASSIGN(facts.needed_by_pytorch, needed_by(facts.own, {"torch"}, markers, own));
  Strings others;
  for (const InstalledPackage& package : facts.own) {
    if (has(own, package.name)) {
      continue;
    }
    if (!has(facts.needed_by_pytorch, package.name)) {
      others.push_back(package.name);
    }
    TRY_ASSIGN(const auto requirements, requirements_of(package));
    for (const Requirement& requirement : requirements) {
      if (has(own, requirement.name) && requirement.applies(markers) == true) {
        facts.demands.push_back({package.name + " " + package.version, requirement});
      }
    }
  }
  TRY_ASSIGN(facts.needed_by_others, needed_by(facts.own, others, markers, own));
  return {};
}

Result<std::vector<ImportFloor>>
import_floors(const std::vector<InstalledPackage>& packages)
{
  std::vector<ImportFloor> floors;
  TRY_ASSIGN(const InstallRules rules, load_install_rules());
  for (const RefusalCheck& check : rules.checks) {
    const InstalledPackage* package = find_package(packages, check.package);
    const Path file =
      package == nullptr ? Path() : package->record.parent_path().parent_path() / check.file;
    if (package == nullptr || !is_file(file)) {
      continue;
    }
    TRY_ASSIGN(const std::string source, read_file(file));
    TRY_ASSIGN(const auto needed,
               catching([&] { return Version::parse(Pattern(check.pattern).group(source)); }));
    if (needed) {
      floors.push_back({*package, *needed});
    }
  }
  return floors;
}

} // namespace

bool
goes_with_pytorch(const Catalog& catalog, const std::string& package)
{
  return has(catalog.packages.pytorch, package) || has(catalog.packages.companions, package);
}

Result<PackageFacts>
examine_packages(const Catalog& catalog, const PythonReport& report, const Machine& machine)
{
  const Interpreter& python = *report.python;
  TRY(require_readable(python.prefix, python.site_packages));
  PackageFacts facts = {.own = installed_packages(python.prefix, python.site_packages),
                        .visible = packages_of(python)};
  TRY_ASSIGN(const auto owned, owned_libraries(facts.visible));
  for (const OwnedLibraries& entry : owned) {
    if (const auto gone = std::ranges::find_if_not(entry.files, is_file);
        gone != entry.files.end()) {
      facts.lost.push_back({entry.package->name, *gone});
    }
  }
  facts.shared = shared_files(owned);
  TRY_ASSIGN(facts.code, other_device_code(catalog, machine, owned, report.torch.cuda));
  TRY_ASSIGN(
    facts.without_library,
    libraries_lacking(
      catalog, machine, python, Version::parse_prefix(report.torch.version), report.torch.cuda));
  TRY_ASSIGN(facts.floors, import_floors(facts.visible));
  TRY(read_needs(catalog, python.markers, facts));
  return facts;
}

} // namespace oldflame

#include "apply/package_choice.hpp"

#include "apply/exact_packages.hpp"
#include "apply/large_wheels.hpp"
#include "base/pattern.hpp"
#include "base/url.hpp"
#include "installer/origins.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

std::string
wheel_line(const std::string& package, const Path& wheel)
{
  return package + " @ " + file_url(wheel);
}

// A repository that pip has cloned before may have the user's work in it, which pip would reset.
std::string
with_earlier_clone(const std::string& line, const Path& prefix)
{
  static const Pattern k_egg(R"(^-e \w+\+.*[#&]egg=([\w.-]+)(\[[^\]]*\])?)");
  static const Pattern k_subdirectory("[#&]subdirectory=([^&]*)");
  const auto egg = k_egg.find(line);
  const Path clone = prefix / k_clones_folder / (egg.empty() ? "" : normal_name(egg[1]));
  if (egg.empty() || !is_folder(clone)) {
    return line;
  }
  return fmt::format(
    "-e {}{}", file_url(absolute_path(clone / to_path(k_subdirectory.group(line)))), egg[2]);
}

} // namespace

PackageChoice::PackageChoice(const Catalog& catalog,
                             const InstallPlan& plan,
                             std::optional<Recipe> recipe,
                             const Limits& limits,
                             const Interpreter& python,
                             Installer& installer,
                             std::map<std::string, Path> wheels)
  : m_catalog(catalog), m_plan(plan), m_recipe(std::move(recipe)), m_limits(limits),
    m_python(python), m_installer(installer), m_wheels(std::move(wheels)),
    m_installed(packages_with_linked_metadata(python)),
    m_packages(plan.asked.packages.narrowed_to(python.markers)), m_holds(catalog, m_installed)
{
}

void
PackageChoice::ask_for(const RequirementList& packages)
{
  m_packages = packages.narrowed_to(m_python.markers);
}

void
PackageChoice::change(Strings wanted, Strings removed, Strings reinstalled)
{
  m_wanted = std::move(wanted);
  m_removed = std::move(removed);
  m_reinstalled = std::move(reinstalled);
}

void
PackageChoice::substitute(std::vector<Substitute> substitutes)
{
  m_substitutes = std::move(substitutes);
  for (const Substitute& package : m_substitutes) {
    if (!package.wheel.empty()) {
      m_wheels[package.name] = package.wheel;
    }
  }
}

const Strings&
PackageChoice::notes() const
{
  return m_notes;
}

// Holds the PyTorch that is there, or its absence, and all that it needs and has.
Result<>
PackageChoice::hold_installed_pytorch(Wanted& asked) const
{
  if (const InstalledPackage* torch = find_package(m_installed, "torch");
      torch == nullptr || torch->metadata.empty()) {
    const auto unrecorded = find_torch(m_python);
    if (unrecorded && !unrecorded->version.empty()) {
      asked.stand_ins["torch"] = unrecorded->version;
    } else {
      asked.constraints.emplace_back("torch<0");
    }
  }
  for (const InstalledPackage& package : m_installed) {
    if (!goes_with_pytorch(m_catalog, package.name) || package.metadata.empty()
        || (package.name != "torch" && is_to_change(package.name))) {
      continue;
    }
    asked.constraints.push_back(package.name + "==" + package.version);
    TRY_ASSIGN(const auto requirements, requirements_of(package));
    for (const Requirement& requirement : requirements) {
      const InstalledPackage* met = find_package(m_installed, requirement.name);
      if (met != nullptr && !requirement.specifier.empty() && requirement.allows(met->version)
          && requirement.applies(m_python.markers) == true) {
        asked.constraints.push_back(requirement.text());
      }
    }
  }
  TRY_ASSIGN(const Strings earlier, standing_constraints(m_python));
  Strings overruled = m_removed;
  for (const std::string& line : asked.requirements) {
    if (const Listed listed = Listed::parse(line); !(listed.specifier + listed.url).empty()) {
      overruled.push_back(listed.name);
    }
  }
  for (const std::string& line : earlier) {
    if (const std::string held = without_reason(line); !has(overruled, Listed::parse(held).name)) {
      asked.constraints.push_back(held);
    }
  }
  return {};
}

bool
PackageChoice::is_to_change(const std::string& package) const
{
  return has(m_removed, package) || std::ranges::any_of(m_wanted, [&](const std::string& line) {
           const auto requirement = Requirement::parse(line);
           return requirement && requirement->name == package;
         });
}

Result<Wanted>
PackageChoice::wanted(const std::map<std::string, Path>& wheels)
{
  Wanted asked = Wanted::of(m_packages);
  for (std::string& line : asked.requirements) {
    line = with_earlier_clone(line, m_python.prefix);
  }
  append(asked.requirements, m_wanted);
  append(asked.constraints, m_limits.lines());

  for (const Substitute& package : m_substitutes) {
    std::erase(asked.requirements, package.line);
    if (!package.wheel.empty()) {
      asked.requirements.push_back(wheel_line(package.name, package.wheel));
    } else if (!package.name.empty()) {
      asked.stand_ins[package.name] = package.version;
    }
  }

  std::map<std::string, Version> own;
  if (m_recipe) {
    append(asked.requirements, m_recipe->requirements.extras);
    own = m_recipe->requirements.matching;
    own["torch"] = m_recipe->torch;
  } else {
    TRY(hold_installed_pytorch(asked));
  }
  Strings decided = {"torch"};
  for (const auto& [name, version] : own) {
    decided.push_back(name);
    const bool is_installed_with_it =
      name == "torch" || has(m_recipe->requirements.companions, name);
    const auto wheel = wheels.find(name);
    const Strings& extras = m_packages.taken_extras[name];
    const std::string with_extras = name + (extras.empty() ? "" : "[" + join(extras, ",") + "]");
    if (wheel == wheels.end()) {
      // conda-forge's versions have suffixes of their own.
      asked.constraints.push_back(fmt::format("{}=={}.*", name, version));
      if (is_installed_with_it) {
        asked.requirements.push_back(with_extras);
      }
    } else if (is_installed_with_it) {
      asked.requirements.push_back(wheel_line(with_extras, wheel->second));
    } else if (m_installer.can_resolve()) {
      asked.constraints.push_back(wheel_line(name, wheel->second));
    }
  }
  TRY_ASSIGN(
    m_notes,
    m_holds.add_to(asked, m_installer.pip().settings(), m_python.markers, decided, m_recipe));
  if (m_recipe && !m_recipe->is_installed && m_packages.hashes.contains("torch")
      && (m_recipe->from<CondaSource>() != nullptr || m_recipe->from<BuildSource>() != nullptr)) {
    return refusal("your list gives hashes for torch, and this PyTorch would be none of those "
                   "files. To take it, remove them.");
  }
  for (const std::string& name : decided) { // RouteWheels checks them, before any wheel is changed
    asked.listed.hashes.erase(name);
  }
  return asked;
}

Result<std::vector<ResolvedPackage>>
PackageChoice::resolve(const Wanted& asked)
{
  auto changes = m_installer.resolve(asked);
  if (!changes && m_installer.last_fault() == InstallerFault::conflict) {
    changes.error().message = m_holds.explained(changes.error().message);
  }
  for (const ResolvedPackage& package : changes.value_or(std::vector<ResolvedPackage>())) {
    if (package.url.empty() && !asked.ignores_installed) {
      TRY(m_holds.allow_from_index(package.name, package.version));
    }
  }
  return changes;
}

// The installed packages that would stay, and then break a limit or miss what they need: each with
// its complaint. Neither pip nor uv looks at a package that was not named to it.
Result<std::map<std::string, std::string>>
PackageChoice::upset_by(const std::vector<ResolvedPackage>& changes,
                        const Strings& constraints) const
{
  std::map<std::string, std::string> versions;
  for (const ResolvedPackage& change : changes) {
    versions[change.name] = change.version;
  }
  std::map<std::string, std::string> upset;
  for (const InstalledPackage& package : m_installed) {
    if (versions.contains(package.name) || goes_with_pytorch(m_catalog, package.name)
        || m_catalog.packages.is_library(package.name) || has(m_removed, package.name)) {
      continue;
    }
    const std::string title = package.name + " " + package.version;
    for (const std::string& line : constraints) {
      const auto limit = Requirement::parse(line);
      if (limit && limit->name == package.name && !limit->allows(package.version)) {
        upset[package.name] = fmt::format("{} is installed, where {} is needed", title, line);
      }
    }
    TRY_ASSIGN(const auto requirements, requirements_of(package));
    for (const Requirement& requirement : requirements) {
      const auto changed = versions.find(requirement.name);
      if (changed != versions.end() && !requirement.allows(changed->second)
          && requirement.applies(m_python.markers) == true) {
        upset[package.name] = fmt::format("{} needs {}", title, requirement.text());
      }
    }
  }
  return upset;
}

Result<std::vector<ResolvedPackage>>
PackageChoice::resolve_with_installed(Wanted asked)
{
  TRY_ASSIGN(auto changes, resolve(asked));
  while (!asked.ignores_installed) {
    TRY_ASSIGN(const auto upset, upset_by(changes, m_limits.lines()));
    Strings complaints;
    for (const auto& [name, complaint] : upset) {
      if (m_holds.is_own(name)) {
        TRY(leave_unmet(complaint, m_holds.why_it_stays(name)));
      } else if (!has(asked.requirements, name)) {
        asked.requirements.push_back(name);
        complaints.push_back(complaint);
      }
    }
    if (complaints.empty()) {
      break;
    }
    auto wider = resolve(asked);
    if (wider) {
      changes = std::move(*wider);
      continue;
    }
    if (m_installer.last_fault() != InstallerFault::conflict
        && wider.error().kind != ErrorKind::refused) {
      return wider;
    }
    TRY(leave_unmet(fmt::format("{}, and no other version of that fits {}",
                                join_prose(complaints, "and"),
                                m_recipe ? "PyTorch " + m_recipe->torch.text() : "the rest"),
                    "Uninstall it first."));
    break;
  }
  return changes;
}

// Refuses, unless the user insists on this PyTorch.
Result<>
PackageChoice::leave_unmet(const std::string& conflict, const std::string& way_out)
{
  if (!m_recipe) {
    return refusal("{}. {}", conflict, way_out);
  }
  if (m_plan.asked.request.torch.empty()) {
    return refusal(
      "{}. {} Or name the PyTorch that you want all the same with --torch", conflict, way_out);
  }
  add_once(m_notes, conflict + ". It was left as it is.");
  return {};
}

Result<std::vector<ResolvedPackage>>
PackageChoice::try_with_stand_ins(bool is_new_environment)
{
  if (!m_installer.can_resolve()) {
    return std::vector<ResolvedPackage>();
  }
  TRY_ASSIGN(Wanted asked, wanted({}));
  if (m_recipe) {
    asked.stand_ins["torch"] = m_recipe->version_of("torch");
    for (const auto& [name, version] : m_recipe->requirements.matching) {
      asked.stand_ins[name] = m_recipe->version_of(name);
    }
  }
  for (std::string& line : asked.requirements) { // a stand-in has no extras, and pip would insist
    if (const Listed listed = Listed::parse(line);
        asked.stand_ins.contains(listed.name) && !listed.extras.empty()) {
      line = listed.name + listed.specifier;
    }
  }
  asked.ignores_installed = is_new_environment;
  return resolve_with_installed(asked);
}

// All that is to be unpacked.
Result<std::vector<ResolvedPackage>>
PackageChoice::resolve_for_staging(const Wanted& asked)
{
  TRY_ASSIGN(auto changes, resolve_with_installed(asked));
  const auto add = [&](const ResolvedPackage& package) {
    if (std::ranges::find(changes, package.name, &ResolvedPackage::name) == changes.end()) {
      changes.push_back(package);
    }
  };
  // An installer takes the same version for the same package, though it may be for other cards.
  for (const std::string& line : asked.requirements) {
    if (const Listed listed = Listed::parse(line);
        m_wheels.contains(listed.name) && !listed.url.empty()) {
      add({.name = listed.name, .version = "", .url = listed.url});
    }
  }
  for (const std::string& name : m_reinstalled) {
    const InstalledPackage* present = find_package(m_installed, name);
    const auto origin = present != nullptr ? installed_from(*present) : std::nullopt;
    if (present != nullptr && !(origin && origin->is_editable)) {
      add({.name = name, .version = present->version, .url = origin ? origin->url : ""});
    }
  }
  for (ResolvedPackage& package : changes) {
    if (m_wheels.contains(package.name)) {
      package.url = file_url(m_wheels.at(package.name));
    }
  }
  std::erase_if(changes, [&](const ResolvedPackage& package) {
    return asked.stand_ins.contains(package.name) || has(m_removed, package.name);
  });
  return changes;
}

// What PyTorch needs is exempt: the list was made for another build of it.
Result<>
PackageChoice::require_hashes(const StagedPackages& staged, const Wanted& asked) const
{
  Strings exempt = {"torch", "numpy"};
  append(exempt, m_catalog.packages.companions);
  TRY_ASSIGN(const Strings needed, needed_by(staged.packages(), exempt, m_python.markers));
  append(exempt, needed);
  for (const InstalledPackage& package : staged.packages()) {
    const auto origin = installed_from(package);
    if (!has(exempt, package.name) && !asked.listed.hashes.contains(package.name)
        && !(origin && asked.listed.hashes.contains(origin->url))) {
      return bad_input(
        "your list says --require-hashes, and has no hash for {}=={}, which is needed",
        package.name,
        package.version);
    }
  }
  return {};
}

Result<StagedPackages>
PackageChoice::stage(const Paths& seeds, const Path& folder, Progress& progress)
{
  TRY_ASSIGN(const Wanted asked, wanted(m_wheels));
  StagedPackages staged(m_catalog, m_python);
  staged.remove(m_removed);
  staged.force(m_reinstalled);
  staged.need(RequirementList{.requirements = asked.requirements}.names(m_python.markers));
  const Unpacking unpacking = {m_catalog, m_python, m_installer, progress, m_wheels, folder};
  Strings seeded;
  const auto unpack = [&](const Wanted& packages) {
    return stage_packages(unpacking, packages, seeded, staged);
  };
  if (m_installer.can_resolve()) {
    TRY_ASSIGN(auto changes, resolve_for_staging(asked));
    ExactPackages exact(asked, std::move(changes));
    while (!exact.is_done()) {
      TRY(exact.learn_from(staged.packages()));
      TRY(unpack(exact.next()));
    }
  } else if (asked.listed.hashes.empty()) {
    TRY(unpack(asked));
    for (const InstalledPackage& package : staged.packages()) {
      if (!installed_from(package)) {
        TRY(m_holds.allow_from_index(package.name, package.version));
      }
    }
  } else {
    return failure("your list has hashes, and pip {} is too old to check them beside PyTorch's "
                   "packages. It takes pip 22.2, and so Python 3.7.",
                   m_installer.pip().version());
  }
  if (asked.listed.requires_hashes) {
    TRY(require_hashes(staged, asked));
  }

  Wanted rest = {.requirements = {}, .options = asked.options, .with_dependencies = false};
  TRY_ASSIGN(rest.requirements, staged.damaged_libraries());
  for (const Path& seed : seeds) {
    const std::string name = normal_name(WheelName::parse(to_text(seed.filename()))->package);
    if (find_package(staged.packages(), name) == nullptr) {
      rest.requirements.push_back(wheel_line(name, seed));
      seeded.push_back(name);
    }
  }
  TRY(unpack(rest));
  return staged;
}

std::map<std::string, std::string>
PackageChoice::newest_of_named()
{
  Wanted named = Wanted::of(m_packages);
  named.with_dependencies = false;
  named.ignores_installed = true;
  // The installer would have to build the others, and has no newer version of them.
  std::erase_if(named.requirements, [&](const std::string& line) {
    const Listed listed = Listed::parse(line);
    return !listed.url.empty()
           || std::ranges::find(m_substitutes, listed.name, &Substitute::name)
                != m_substitutes.end();
  });
  std::map<std::string, std::string> versions;
  if (named.requirements.empty() || !m_installer.can_resolve()) {
    return versions;
  }
  // This is only for telling the user what was held back, so its failure stops nothing.
  const auto newest = m_installer.resolve(named);
  for (const ResolvedPackage& package : newest.value_or(std::vector<ResolvedPackage>())) {
    versions[package.name] = package.version;
  }
  return versions;
}

} // namespace oldflame

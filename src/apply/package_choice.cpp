#include "apply/package_choice.hpp"

#include "base/url.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

std::string
wheel_line(const std::string& package, const Path& wheel)
{
  return package + " @ " + file_url(wheel);
}

// The user's own constraints hold too, but not for what oldflame is asked to choose.
Result<Strings>
users_constraints(const InstallerSettings& settings, const Strings& chosen_here)
{
  RequirementList list;
  for (const std::string& place : settings.constraint_files()) {
    if (is_web_address(place)) {
      list.constraints.push_back("-c " + place);
    } else if (const auto read =
                 list.add_file(path_of_file_url(place).value_or(user_path(place)), true);
               !read) {
      return with_context("pip's setting \"constraint\", or PIP_CONSTRAINT", read.error());
    }
  }
  list.take(chosen_here, {});
  return list.constraints;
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
    m_installed(installed_packages(python.prefix, python.site_packages)),
    m_packages(plan.asked.packages)
{
}

void
PackageChoice::ask_for(RequirementList packages)
{
  m_packages = std::move(packages);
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
PackageChoice::wanted(const std::map<std::string, Path>& wheels, const StepBack& step_back) const
{
  const RequirementList& packages = m_packages;
  Wanted asked = {.requirements = packages.requirements,
                  .constraints = packages.constraints,
                  .options = packages.options,
                  .as_of = step_back.as_of,
                  .chosen_anew = step_back.packages};
  append(asked.requirements, m_wanted);
  append(asked.requirements, step_back.packages);
  append(asked.constraints, m_limits.lines());
  append(asked.constraints, step_back.bounds);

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
  Strings chosen_here = {"numpy", "torch"};
  for (const auto& [name, version] : own) {
    chosen_here.push_back(name);
    const bool is_installed_with_it =
      name == "torch" || has(m_recipe->requirements.companions, name);
    const auto wheel = wheels.find(name);
    if (wheel == wheels.end()) {
      // conda-forge's versions have suffixes of their own.
      asked.constraints.push_back(fmt::format("{}=={}.*", name, version));
      if (is_installed_with_it) {
        asked.requirements.push_back(name);
      }
    } else if (is_installed_with_it) {
      asked.requirements.push_back(wheel_line(name, wheel->second));
    } else if (m_installer.can_resolve()) {
      asked.constraints.push_back(wheel_line(name, wheel->second));
    }
  }
  TRY_ASSIGN(const Strings users, users_constraints(m_installer.pip().settings(), chosen_here));
  append(asked.constraints, users);
  return asked;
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
  m_notes.clear();
  TRY_ASSIGN(auto changes, m_installer.resolve(asked));
  while (!asked.ignores_installed) {
    TRY_ASSIGN(const auto upset, upset_by(changes, m_limits.lines()));
    Strings complaints;
    for (const auto& [name, complaint] : upset) {
      if (!has(asked.requirements, name)) {
        asked.requirements.push_back(name);
        complaints.push_back(complaint);
      }
    }
    if (complaints.empty()) {
      break;
    }
    auto wider = m_installer.resolve(asked);
    if (wider) {
      changes = std::move(*wider);
      continue;
    }
    if (m_installer.last_fault() != InstallerFault::conflict) {
      return wider;
    }
    const std::string conflict =
      fmt::format("{}, and no other version of that fits {}",
                  join_prose(complaints, "and"),
                  m_recipe ? "PyTorch " + m_recipe->torch.text() : "the rest");
    if (!m_recipe) {
      return refusal("{}", conflict);
    }
    if (m_plan.asked.request.torch.empty()) {
      return refusal(
        "{}. Uninstall it, or name the PyTorch that you want all the same with --torch", conflict);
    }
    m_notes.push_back(conflict + ". It was left as it is.");
    break;
  }
  return changes;
}

Result<std::vector<ResolvedPackage>>
PackageChoice::try_with_stand_ins(bool is_new_environment)
{
  if (!m_installer.can_resolve()) {
    return std::vector<ResolvedPackage>();
  }
  TRY_ASSIGN(Wanted asked, wanted({}, {}));
  if (m_recipe) {
    asked.stand_ins["torch"] = m_recipe->version_of("torch");
    for (const auto& [name, version] : m_recipe->requirements.matching) {
      asked.stand_ins[name] = m_recipe->version_of(name);
    }
  }
  asked.ignores_installed = is_new_environment;
  return resolve_with_installed(asked);
}

std::string
PackageChoice::staging_line(const ResolvedPackage& package) const
{
  if (const auto own = m_wheels.find(package.name); own != m_wheels.end()) {
    return wheel_line(package.name, own->second);
  }
  const RequirementList& packages = m_packages;
  for (const std::string& line : packages.requirements) {
    if (!package.url.empty() && line.starts_with("-e ")
        && path_of_file_url(line.substr(3, line.find('[') - 3)) == path_of_file_url(package.url)
        && package.url.starts_with("file:")) {
      return line;
    }
  }
  if (const auto hashes = packages.hashes.find(package.name); hashes != packages.hashes.end()) {
    return package.line() + " " + join(hashes->second, " ");
  }
  return package.line();
}

Result<StagedPackages>
PackageChoice::stage(const StepBack& step_back,
                     const Paths& seeds,
                     const Path& folder,
                     uint64_t expected_bytes)
{
  TRY_ASSIGN(Wanted asked, wanted(m_wheels, step_back));
  StagedPackages staged(m_catalog, m_python);
  staged.remove(m_removed);
  staged.force(m_reinstalled);
  Strings own;
  for (const auto& [name, wheel] : m_wheels) {
    own.push_back(name);
  }
  const auto unpack = [&](const Wanted& packages) -> Result<> {
    if (packages.requirements.empty()) {
      return {};
    }
    const Path place = folder / std::to_string(staged.packages().size());
    TRY(m_installer.stage(packages, place, expected_bytes));
    return staged.add(place, own);
  };
  Wanted exact = {.requirements = {}, .options = asked.options, .with_dependencies = false};
  Wanted hashed = exact; // pip asks for the hashes of all, or of none
  if (m_installer.can_resolve()) {
    TRY_ASSIGN(auto changes, resolve_with_installed(asked));
    // An installer takes the same version for the same package, though it may be for other cards.
    for (const auto& [name, wheel] : m_wheels) {
      if (has(asked.requirements, wheel_line(name, wheel))) {
        changes.push_back({.name = name, .version = "", .url = ""});
      }
    }
    for (const std::string& name : m_reinstalled) {
      const InstalledPackage* present = find_package(m_installed, name);
      if (present != nullptr
          && std::ranges::find(changes, name, &ResolvedPackage::name) == changes.end()) {
        changes.push_back({.name = name, .version = present->version, .url = ""});
      }
    }
    std::erase_if(changes, [&](const ResolvedPackage& package) {
      return asked.stand_ins.contains(package.name) || has(m_removed, package.name);
    });
    for (const ResolvedPackage& package : changes) {
      const std::string line = staging_line(package);
      add_once(contains(line, " --hash=") ? hashed.requirements : exact.requirements, line);
    }
    TRY(unpack(exact));
    TRY(unpack(hashed));
  } else {
    TRY(unpack(asked));
  }

  Wanted rest = exact;
  TRY_ASSIGN(rest.requirements, staged.damaged_libraries());
  for (const Path& seed : seeds) {
    const std::string name = normal_name(WheelName::parse(to_text(seed.filename()))->package);
    if (find_package(staged.packages(), name) == nullptr) {
      rest.requirements.push_back(wheel_line(name, seed));
      own.push_back(name);
    }
  }
  TRY(unpack(rest));
  return staged;
}

std::map<std::string, std::string>
PackageChoice::newest_of_named()
{
  const RequirementList& packages = m_packages;
  std::map<std::string, std::string> versions;
  if (packages.requirements.empty() || !m_installer.can_resolve()) {
    return versions;
  }
  // This is only for telling the user what was held back, so its failure stops nothing.
  Strings named = packages.requirements;
  for (const Substitute& package : m_substitutes) { // the installer would try to build these
    std::erase_if(named, [&](const std::string& line) {
      const auto requirement = Requirement::parse(line);
      return line == package.line || (requirement && requirement->name == package.name);
    });
  }
  const auto newest = m_installer.resolve({.requirements = named,
                                           .constraints = packages.constraints,
                                           .options = packages.options,
                                           .with_dependencies = false,
                                           .ignores_installed = true});
  for (const ResolvedPackage& package : newest.value_or(std::vector<ResolvedPackage>())) {
    versions[package.name] = package.version;
  }
  return versions;
}

} // namespace oldflame

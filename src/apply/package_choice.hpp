#pragma once

#include "apply/staged_packages.hpp"
#include "apply/users_holds.hpp"
#include "installer/installer.hpp"
#include "repair/limits.hpp"

// Asking pip or uv for the packages around one PyTorch.

namespace oldflame {

// A package whose wheel is oldflame's to get, and not the installer's.
struct Substitute
{
  std::string name;      // empty if only its build will tell
  std::string version;   // that stands in for it while it has no wheel
  std::string line = {}; // the requirement that named its source, which is not passed on
  Path wheel = {};
};

class PackageChoice
{
public:
  // `wheels` are PyTorch's and its companions', by package. For one that has none, the recipe's
  // version is asked of the environment and the index. With no recipe, the PyTorch that is
  // installed, or none, stays exactly as it is.
  PackageChoice(const Catalog& catalog,
                const InstallPlan& plan,
                std::optional<Recipe> recipe,
                const Limits& limits,
                const Interpreter& python,
                Installer& installer,
                std::map<std::string, Path> wheels);

  // In place of the plan's packages.
  void ask_for(const RequirementList& packages);

  // Beside the application's requirements: more such lines, packages to take out, and packages to
  // put in again as they are.
  void change(Strings wanted, Strings removed, Strings reinstalled);

  // Those that have a wheel are installed from it. The others only count as being there.
  void substitute(std::vector<Substitute> substitutes);

  // Whether the application's requirements can be met beside that release, found with stand-ins for
  // its wheels so that none has to be downloaded. Returns what they would bring.
  Result<std::vector<ResolvedPackage>> try_with_stand_ins(bool is_new_environment);

  // Resolves, and unpacks what has to change under `folder`. `seeds` are wheels that a new
  // environment starts with.
  Result<StagedPackages> stage(const Paths& seeds, const Path& folder, Progress& progress);

  // The newest version of each package that the user named, whatever it would need.
  std::map<std::string, std::string> newest_of_named();

  // Installed packages whose requirements are left unmet, because the user insists on this PyTorch,
  // and constraints of the user's that were set aside.
  const Strings& notes() const;

private:
  Result<> hold_installed_pytorch(Wanted& asked) const;
  bool is_to_change(const std::string& package) const;
  Result<Wanted> wanted(const std::map<std::string, Path>& wheels);
  Result<std::vector<ResolvedPackage>> resolve(const Wanted& asked);
  Result<std::map<std::string, std::string>> upset_by(const std::vector<ResolvedPackage>& changes,
                                                      const Strings& constraints) const;
  Result<std::vector<ResolvedPackage>> resolve_with_installed(Wanted asked);
  Result<> leave_unmet(const std::string& conflict, const std::string& way_out);
  Result<std::vector<ResolvedPackage>> resolve_for_staging(const Wanted& asked);
  Result<> require_hashes(const StagedPackages& staged, const Wanted& asked) const;

  const Catalog& m_catalog;
  const InstallPlan& m_plan;
  std::optional<Recipe> m_recipe;
  const Limits& m_limits;
  const Interpreter& m_python;
  Installer& m_installer;
  std::map<std::string, Path> m_wheels;
  std::vector<InstalledPackage> m_installed;
  RequirementList m_packages;
  UsersHolds m_holds;
  Strings m_wanted;
  Strings m_removed;
  Strings m_reinstalled;
  std::vector<Substitute> m_substitutes;
  Strings m_notes;
};

} // namespace oldflame

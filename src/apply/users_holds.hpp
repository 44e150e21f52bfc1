#pragma once

#include "installer/installer.hpp"
#include "plan/recipe.hpp"

namespace oldflame {

// What the user has settled before oldflame came, and did not say again: their constraints for pip
// or uv, and the packages that they installed from a folder, a file or a repository. An index may
// have a stranger's package under such a name.
class UsersHolds
{
public:
  // PyTorch and what goes with it are never among those packages.
  UsersHolds(const Catalog& catalog, const std::vector<InstalledPackage>& installed);

  // Constraints on the `decided` packages are left out. Returns a sentence for each of those that
  // the recipe does not meet.
  Result<Strings> add_to(Wanted& asked,
                         const InstallerSettings& settings,
                         const Markers& markers,
                         const Strings& decided,
                         const std::optional<Recipe>& recipe);

  bool is_own(const std::string& package) const;

  // Two sentences about such a package.
  std::string why_it_stays(const std::string& package) const;

  // Refuses to take that version of a package from an index, if it is one of those.
  Result<> allow_from_index(const std::string& package, const std::string& version) const;

  // A resolver's conflict, followed by where those of its terms come from that are held here.
  std::string explained(const std::string& conflict) const;

private:
  struct OwnPackage
  {
    std::string version;
    std::string origin;
  };

  void hold_own_packages(Wanted& asked) const;

  std::map<std::string, OwnPackage> m_own;
  Strings m_constrained;
  std::string m_files; // of those constraints
};

} // namespace oldflame

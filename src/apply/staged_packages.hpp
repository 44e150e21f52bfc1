#pragma once

#include "catalog/catalog.hpp"
#include "journal/transaction.hpp"
#include "python/requirements.hpp"

namespace oldflame {

// Packages that pip or uv has unpacked aside, and the changes that put them into an environment.
class StagedPackages
{
public:
  StagedPackages(const Catalog& catalog, Interpreter python);

  // Adds those under `folder`. Those of `own_wheels` lose
  // their note of the path that they came from, so that `pip freeze` shows a version.
  Result<> add(const Path& folder, const Strings& own_wheels);

  // These installed packages go too, but for files that a package which stays lists as well. One
  // that has been staged, before or after this call, is kept out.
  void remove(const Strings& names);

  // These staged packages are put in even if they look installed, as when two own one file.
  void force(const Strings& names);

  // These libraries stay, though no package's metadata asks for them.
  void need(const Strings& names);

  const std::vector<InstalledPackage>& packages() const;

  // Requirements for the installed libraries that are still needed, but have lost files to others:
  // NVIDIA's packages for two CUDAs share file names, and pip lets each overwrite the other.
  Result<Strings> damaged_libraries() const;

  // A package that is installed already, file for file, is left as it is. With a new PyTorch, the
  // old one's libraries that nothing needs any more are removed.
  Result<std::vector<FileChange>> changes() const;

private:
  struct Place
  {
    Path top; // stands for the top of the environment
    Path site_packages;
  };

  Path destination_of(const Path& file, const InstalledPackage& package) const;
  Result<bool> is_installed_already(const InstalledPackage& package) const;
  Result<Strings> needed_afterwards() const;
  Result<Paths> unrecorded_pytorch() const;
  Result<Strings> leaving(const std::vector<FileChange>& additions) const;

  const Catalog& m_catalog;
  Interpreter m_python;
  std::vector<InstalledPackage> m_installed;
  std::vector<InstalledPackage> m_staged;
  std::map<std::string, Place> m_places; // by package
  Strings m_removed;
  Strings m_forced;
  Strings m_needed;
};

} // namespace oldflame

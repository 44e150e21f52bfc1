#pragma once

#include "catalog/catalog.hpp"
#include "catalog/installing.hpp"
#include "python/environment.hpp"

namespace oldflame {

struct ImportJob
{
  Strings names;         // of packages, in the order of importing
  Strings with_commands; // those whose commands' modules are imported too

  // To try a change without making it: folders that come before the environment's own, and
  // packages that are taken to be gone.
  Paths overlay = {};
  Strings hidden = {};
};

struct ImportFailure
{
  InstalledPackage package; // that was being imported
  std::string reason;       // the root cause, in a line

  // The packages in the traceback, the innermost first, without PyTorch's own and NumPy.
  std::vector<InstalledPackage> callers = {};

  // The package that lacked what was asked of it, unless that is one of those.
  std::optional<InstalledPackage> provider = {};

  bool lacks_module = false;        // it asks for a module that no package has
  bool concerns_pytorch = false;    // or a companion, or NumPy
  bool wants_newer_pytorch = false; // as far as can be told

  // The one whose own code failed.
  const InstalledPackage& culprit() const;
};

// Imports those of the packages that are installed, in one process, up to the first that fails:
// after it no other's failure could be trusted. If PyTorch itself does not import, none is blamed.
Result<std::optional<ImportFailure>> check_imports(const Catalog& catalog,
                                                   const InstallRules& rules,
                                                   const Interpreter& python,
                                                   const ImportJob& job);

} // namespace oldflame

#pragma once

#include "catalog/installing.hpp"
#include "python/environment.hpp"

namespace oldflame {

struct ImportFailure
{
  std::string package;
  std::string version;
  std::string reason;    // its last words
  bool is_unrelated;     // it lacks something of the system's, so no other version would do better
  bool concerns_pytorch; // or NumPy, by its traceback
};

// Imports those of the packages that are installed, in one process. If PyTorch itself does not
// import, none is blamed.
Result<std::vector<ImportFailure>>
check_imports(const InstallRules& rules, const Interpreter& python, const Strings& names);

} // namespace oldflame

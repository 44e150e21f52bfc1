#pragma once

#include "apply/import_check.hpp"
#include "repair/install_plan.hpp"

namespace oldflame {

struct ImportOutcome
{
  std::vector<ImportFailure> failures; // those that count against the install
  Strings notes;                       // on the others
};

// What was asked for has to import. What was there before has to only as far as PyTorch goes, and
// the `tolerated` packages not at all.
Result<ImportOutcome> try_needed_imports(const Catalog& catalog,
                                         const InstallPlan& plan,
                                         const Interpreter& python,
                                         const Strings& tolerated,
                                         Progress& progress);

} // namespace oldflame

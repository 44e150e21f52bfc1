#pragma once

#include "apply/import_check.hpp"
#include "repair/install_plan.hpp"

// Which packages an application needs to import, and which of their failures count.

namespace oldflame {

// What the application's own files ask for, as far as they can be read.
RequirementList listed_by(const Application& application);

struct NeededImports
{
  Strings named;  // on the command line, or in a file named there
  Strings listed; // by the application
  Strings users;  // of PyTorch, whoever installed them

  // The versions that the user and the application ask for.
  std::vector<Requirement> pins;

  // Of the packages that are installed now.
  static Result<NeededImports>
  read(const Catalog& catalog, const InstallPlan& plan, const Interpreter& python);

  Strings all() const;

  // A package may lack a display, a sound card or an extra, and no version would do better.
  bool counts(const InstallRules& rules, const ImportFailure& failed) const;
};

// The requirement that is known to cure it, or nothing.
std::string known_cure(const InstallRules& rules, const ImportFailure& failed);

} // namespace oldflame

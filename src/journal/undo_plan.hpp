#pragma once

#include "catalog/catalog.hpp"
#include "journal/history.hpp"

// Taking back the last install, and any retargeting after it.

namespace oldflame {

struct UndoPlan
{
  JournalEntry entry;                             // as it is to be taken back
  std::vector<VersionChange> packages = {};       // from what is there now to what comes back
  Paths settings = {};                            // that go back too, unless they were edited
  Strings changed = {};                           // stay, because the user has changed them since
  std::map<std::string, std::string> needed = {}; // stay, each for the package that needs it
  Paths edited_files = {};                        // of the user's, which are set aside first

  // What the user has to agree to, each as a clause: "flask 3.0 needs jinja2>=3.1".
  Strings objections = {};
};

// It changes nothing, and is refused if there is no install. PyTorch, its companions and its
// libraries go back together. With `spares_nothing`, so does all that the user has changed.
Result<UndoPlan> plan_undo(const Path& root, const PackageNames& names, bool spares_nothing);

struct UndoOutcome
{
  Path set_aside_in = {}; // where the edited files are
  Paths edited_settings = {};
};

Result<UndoOutcome> carry_out_undo(LockedEnvironment& environment, const UndoPlan& plan);

} // namespace oldflame

#pragma once

#include "journal/transaction.hpp"
#include "plan/recipe.hpp"

// oldflame's lines in conda-meta/pinned, which keep `conda update --all` from undoing a repair.

namespace oldflame {

// Pins the very builds of the recipe's packages that conda has installed, and bounds those of its
// other packages that `limits` names. With no recipe, the lines that are there stay. It does
// nothing outside a conda environment.
Result<> write_conda_pins(const Catalog& catalog,
                          const Recipe* recipe,
                          const Strings& limits,
                          const Interpreter& python,
                          Transaction& transaction);

// Before conda is asked for another PyTorch than the pinned one.
Result<> lift_conda_pins(const Interpreter& python, Transaction& transaction);

Strings own_conda_pins(const Path& root);

// For a file that the user has edited since, so that an undo has left it: takes out `undone`, which
// were oldflame's pins before the undo. False if it is not the file of pins.
Result<bool> remove_conda_pins(const Path& root, const Path& file, const Strings& undone);

} // namespace oldflame

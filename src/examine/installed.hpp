#pragma once

#include "examine/torch_build.hpp"
#include "machine/python.hpp"

namespace oldflame {

// A Python and the PyTorch that it would import, or a PyTorch frozen into an application.
struct PythonReport
{
  std::optional<Interpreter> python;
  Path place;             // the environment, or the application's folder
  Path torch_folder = {}; // empty if there is no PyTorch
  TorchBuild torch = {};
  std::optional<Verdict> verdict = {}; // unset without a PyTorch, a card or readable files
  Strings reasons = {};
  std::vector<const LibraryKind*> failing = {}; // libraries without code for the card
  Strings missing = {};                         // libraries that the loader would not find
  std::string unreadable = {};                  // why its files could not be judged
};

// PyTorch is never imported, since that may be what crashes. Damage to its files is part of the
// report, and no failure.
Result<PythonReport>
examine_python(const Catalog& catalog, const Interpreter& python, const Machine& machine);

// The folder that holds the "torch" folder of a program that is packed into this one, if any.
std::optional<Path> packaged_home(const Path& folder);

// The PyTorch that PyInstaller or the like put into this folder, if there is one.
Result<std::optional<PythonReport>>
examine_packaged(const Catalog& catalog, const Path& folder, const Machine& machine);

} // namespace oldflame

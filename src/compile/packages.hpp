#pragma once

#include "compile/variables.hpp"

namespace oldflame {

// One package to compile. The steps that are shown and the work both come from this.
struct BuildTarget
{
  std::string name;
  bool is_pytorch = false;
  Path source = {};
  std::string repository = {}; // empty if `source` is the user's own
  std::string tag = {};
  Strings arguments = {};               // Python's; "{}" stands for the folder of the wheel
  bool must_have_code = false;          // an extension may have no kernels at all
  std::vector<Variable> variables = {}; // on top of build_variables()
  Strings programs = {};                // that must be installed
  Strings hidden_programs = {};         // that must not be on PATH
  Strings notes = {};

  // With `folder` for the wheel.
  Strings arguments_for(const Path& folder) const;
};

// PyTorch unless it is installed, its companions, then the extensions.
std::vector<BuildTarget> packages_of(const BuildJob& job);

} // namespace oldflame

#pragma once

#include "compile/job.hpp"

namespace oldflame {

struct Variable
{
  std::string name;
  std::string value;
  bool prepends = false;     // the value is a folder, to go in front of the list that is there
  bool shapes_result = true; // false if a change to it is no reason to run CMake again

  // From NAME=VALUE.
  static Variable parse(std::string_view assignment);

  // The value as it may be printed or stored: without a URL's password, or as "****" if the name is
  // that of a secret.
  std::string shown_value() const;
};

// The environment that PyTorch's build runs in, besides MSVC's. `build` and `env` both use this.
// Parts that were not looked for, or not found, are taken to be in their usual places.
std::vector<Variable> build_variables(const BuildJob& job);

// What the build needs in its Python, as pip requirements.
Strings build_packages(const BuildJob& job);

// As many compilers as there are cores and memory for.
uint64_t choose_jobs(uint64_t cores, uint64_t free_memory);
uint64_t local_jobs();

// Beside the folder of the job's cuDNN headers, in whichever layout that cuDNN has.
Path cudnn_library_folder(const BuildJob& job);

// Applies `variables` to `environment`, which overrides this process's own.
void apply_variables(const std::vector<Variable>& variables, Variables& environment);

} // namespace oldflame

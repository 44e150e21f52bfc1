#pragma once

#include "base/process.hpp"

namespace oldflame {

// micromamba, mamba or conda, whichever the machine has.
std::optional<Path> find_conda();

// Creates or installs into `prefix` from conda-forge alone, keeping the packages in oldflame's
// cache.
Command
conda_forge_command(const Path& conda, const char* verb, const Path& prefix, const Strings& specs);

} // namespace oldflame

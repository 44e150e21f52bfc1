#pragma once

#include "base/process.hpp"
#include "base/progress.hpp"
#include "compile/packages.hpp"

namespace oldflame {

// Runs a package's build, with its output in `log`, and showing how far it is. It stops at once if
// CMake finds other parts than the job's. It goes on with half of MAX_JOBS if a compiler runs out
// of memory, and tries again where nvcc is known to fail at random. A failure quotes the first
// error, and explains it. False if it was stopped at the time that the options set.
Result<bool> compile(const Catalog& catalog,
                     const BuildJob& job,
                     const BuildTarget& package,
                     Command command,
                     Progress& progress);

// In the work folder. Earlier attempts' logs are numbered beside it.
Path log_of(const BuildOrder& order);

} // namespace oldflame

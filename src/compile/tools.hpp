#pragma once

#include "base/progress.hpp"
#include "compile/job.hpp"

// The Python that a build runs in.

namespace oldflame {

// An environment of the build's own with its tools, or with --develop the user's. Beside an
// installed PyTorch it sees that one's packages after its own, and changes none of them.
Result<Interpreter> prepare_tools(const BuildJob& job, Progress& progress);

Result<> pip_install(const Interpreter& python, Strings arguments);

} // namespace oldflame

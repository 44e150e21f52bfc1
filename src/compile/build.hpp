#pragma once

#include "base/progress.hpp"
#include "compile/job.hpp"

namespace oldflame {

// Runs the preflight, and fetches the parts of the toolchain that are missing.
Result<> prepare_toolchain(const Catalog& catalog, BuildJob& job, Progress& progress);

struct Built
{
  Paths wheels;    // none for --develop
  Path state = {}; // if the time ran out first: the packed build, from which any machine goes on
};

// Does that, then builds PyTorch, its companions and extensions into `output`. Called again after
// it was stopped in any way, it goes on from there. The job must be for this system.
Result<Built> build(const Catalog& catalog, BuildJob& job, const Path& output, Progress& progress);

} // namespace oldflame

#pragma once

#include "base/progress.hpp"
#include "compile/job.hpp"

namespace oldflame {

struct CompiledWheel
{
  Path wheel;
  Path source;
  Path python;   // the environment that it was built in
  Paths earlier; // the job's finished wheels
  bool is_pytorch;
};

// Writes the wheel into `output`, with a manifest and, unless the job says otherwise, its
// libraries.
Result<Path> finish_wheel(const Catalog& catalog,
                          const BuildJob& job,
                          const CompiledWheel& compiled,
                          const Path& output,
                          Progress& progress);

} // namespace oldflame

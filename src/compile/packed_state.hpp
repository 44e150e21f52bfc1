#pragma once

#include "base/progress.hpp"
#include "compile/job.hpp"

// A build that was stopped, as one file among its results, from which another machine goes on.
// docs/formats.md describes the file.

namespace oldflame {

// Packs the job's work folder and source into `output`, and returns the file.
Result<Path> pack_state(const BuildJob& job, const Path& output, Progress& progress);

// Unpacks that file, if `output` has one that is further on than this machine. In the user's own
// source it adds files, and replaces none.
Result<> unpack_state(const BuildJob& job, const Path& output, Progress& progress);

// For a build that was once stopped. Ninja would compile everything again for headers that were
// fetched after its objects were made, so the parts in the store, and `tools`, are given an old
// date.
void backdate_toolchain(const BuildJob& job, const Path& tools);

// Once the build is finished.
Result<> remove_state(const BuildJob& job, const Path& output);

} // namespace oldflame

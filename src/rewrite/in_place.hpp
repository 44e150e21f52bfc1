#pragma once

#include "journal/journal.hpp"
#include "rewrite/retarget.hpp"

// Retargeting installed files. Each is replaced by a new file in one step and never written into,
// so a cache that shares it through a hard link is untouched.

namespace oldflame {

struct StagedRetargeting
{
  Retargeted result;
  std::vector<Replacement> replacements; // the start-up hook's files first
};

// Writes the new files for PyTorch, its companions and extensions into the environment's staging
// folder, and changes nothing else.
Result<StagedRetargeting> stage_retargeting(const Catalog& catalog,
                                            LockedEnvironment& environment,
                                            Progress& progress,
                                            const Retargeting& retargeting = {});

// The packages, other than PyTorch and its companions, whose code retargeting would change. A
// library that is in no package goes by its path.
Result<Strings> extensions_to_retarget(const Catalog& catalog, const Path& folder, Arch to);

// Locks the environment, stages the files and puts them in place: all of them, or none.
Result<Retargeted> retarget_environment(const Catalog& catalog,
                                        const Path& folder,
                                        Progress& progress,
                                        const Retargeting& retargeting = {});

// Puts back the originals of the files that have not been replaced since. Returns their paths.
Result<Strings> undo_retarget(const Path& folder, Progress& progress);

// Relabels one library, keeping no original. Returns the number of containers changed.
Result<size_t> retarget_file(const RetargetRules& rules, const Path& library);

} // namespace oldflame

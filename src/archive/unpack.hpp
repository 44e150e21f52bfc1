#pragma once

#include "base/error.hpp"
#include "base/path.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"

namespace oldflame {

// Unpacks an archive or a self-extracting installer, which is not run, into `folder`.
// With `only`, patterns of folders in the archive, just their contents are unpacked, merged.
// An archive with an entry that would lie or point outside the folder is refused.
Result<> unpack(const Path& archive, const Strings& only, const Path& folder, Progress& progress);

// Moves what the real folder `from` holds into `into`, and removes it. Throws ThrownError.
void merge_folder(const Path& from, const Path& into);

// Makes `place` a link to `target`, both relative to `folder`. As in unpack(), a real folder that
// is in its way is merged into the target.
Result<> link_inside(const Path& folder, const Path& place, const Path& target);

} // namespace oldflame

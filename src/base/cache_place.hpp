#pragma once

#include "base/error.hpp"
#include "base/path.hpp"

// Keeping the cache apart from the user's own files.

namespace oldflame {

// The cache for a folder that the user has named: that folder if it is new, empty or oldflame's
// cache already, and otherwise a folder of oldflame's own inside it.
Path cache_in(const Path& named);

// Called before `folder` is made. If it is a part of the cache, the cache is marked as oldflame's,
// so that it is still known when it is no longer empty.
Result<> mark_cache_around(const Path& folder);

// Whether the name and contents are those of one build's folder in the cache.
bool is_build_folder(const Path& folder);

} // namespace oldflame

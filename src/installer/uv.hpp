#pragma once

#include "base/progress.hpp"
#include "installer/pip.hpp"

namespace oldflame {

// The uv on PATH, or else one that was fetched before.
std::optional<Path> uv_at_hand();

// The uv on PATH, or else one from pip's usual index, which is kept in the cache. Nothing where uv
// does not run, does not serve this Python or cannot be had, or if OLDFLAME_INSTALLER is "pip".
std::optional<Path> find_uv(const Interpreter& python, const Pip& pip, Progress& progress);

} // namespace oldflame

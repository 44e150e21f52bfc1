#pragma once

#include "base/error.hpp"

#include <functional>
#include <optional>

namespace oldflame {

// How a version of a package does, that is tried in place of one that is too new.
enum class VersionFit
{
  too_new, // it fails too
  fits,
  too_old, // it cannot be had beside the other packages, or fails in a way that the newer do not
  absent,  // there are not that many versions
};

// Counting back from 0, the first version that fits, or nothing. It doubles its stride and then
// halves it, so that it tries about twice the logarithm of the distance, and no version twice. The
// last that it is told fits is the one that it returns.
Result<std::optional<size_t>>
newest_that_fits(const std::function<Result<VersionFit>(size_t)>& fit_of);

} // namespace oldflame

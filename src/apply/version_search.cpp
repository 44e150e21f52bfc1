#include "apply/version_search.hpp"

namespace oldflame {

Result<std::optional<size_t>>
newest_that_fits(const std::function<Result<VersionFit>(size_t)>& fit_of)
{
  constexpr size_t k_furthest = 255;
  std::optional<size_t> found;
  size_t low = 0;             // all before it are too new
  std::optional<size_t> high; // the first that is known not to be
  while (low < high.value_or(k_furthest)) {
    const size_t next = high ? low + (*high - low) / 2 : std::max<size_t>(2 * low, 1) - 1;
    TRY_ASSIGN(const VersionFit fit, fit_of(next));
    if (fit == VersionFit::too_new) {
      low = next + 1;
    } else {
      high = next;
    }
    if (fit == VersionFit::fits) {
      found = next;
    }
  }
  return found;
}

} // namespace oldflame

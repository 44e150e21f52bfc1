#pragma once

#include "base/progress.hpp"
#include "catalog/catalog.hpp"

namespace oldflame {

// Whether a path or address names one wheel, and not an index.
bool names_a_wheel(std::string_view place);

// The catalog with these wheels, a PyTorch and its companions, as if they were an index. Each is
// fetched or linked into the cache under its proper name, and checked as `index` would check it.
Result<Catalog> with_given_wheels(Catalog catalog, const Strings& places, Progress& progress);

} // namespace oldflame

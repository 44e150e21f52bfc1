#pragma once

#include "base/error.hpp"
#include "base/path.hpp"
#include "base/progress.hpp"

namespace oldflame {

struct CachePart
{
  std::string name; // of its folder
  std::string holds;
  bool is_work; // it took minutes or hours to make, and is not merely downloaded
  uint64_t bytes = 0;
  bool is_cleared = false;
  bool is_in_use = false;
};

// The parts that exist, with their sizes. Whatever else is in that folder is not oldflame's.
Result<std::vector<CachePart>> measure_cache();

// Removes the downloads and, `with_work`, all else. A part that a running oldflame uses is left.
Result<std::vector<CachePart>> clear_cache(bool with_work, Progress& progress);

} // namespace oldflame

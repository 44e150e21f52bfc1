#pragma once

#include "base/disk_use.hpp"
#include "base/progress.hpp"

namespace oldflame {

struct CachePart
{
  std::string name; // of its folder
  std::string holds;
  bool is_work;       // it took minutes or hours to make, and is not merely downloaded
  Paths entries = {}; // those of its folder that oldflame has made
  uint64_t bytes = 0;
  bool is_cleared = false;
  bool is_in_use = false;
};

struct CacheState
{
  std::vector<CachePart> parts; // those that hold anything
  DiskUse kept = {};
  DiskUse cleared = {};
};

Result<CacheState> measure_cache();

// Removes the downloads and, `with_work`, all else that oldflame has made there. A part that a
// running oldflame uses is left.
Result<CacheState> clear_cache(bool with_work, Progress& progress);

} // namespace oldflame

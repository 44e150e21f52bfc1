#pragma once

#include "compile/job.hpp"

// What a build would do and cost, for someone who has yet to decide on it.

namespace oldflame {

struct BuildOutline
{
  // What oldflame cannot fetch, and did not find here or did not look for: "git".
  Strings prerequisites;

  uint64_t download_bytes = 0;
  bool is_download_known = true; // else some part's size is not, and it is more
  uint64_t disk_bytes = 0;
  uint64_t jobs = 0;
  uint64_t minutes = 0; // an estimate, with that many compilers at once
  std::string wheel;    // PyTorch's; empty if it is built in place, or not at all
  Strings steps;
};

BuildOutline outline_of(const BuildJob& job);

// "2 to 4 hours", for an estimate that may be a third too high or a half too low.
std::string rough_duration(uint64_t minutes);

} // namespace oldflame

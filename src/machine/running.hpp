#pragma once

#include "base/path.hpp"

#include <cstdint>

namespace oldflame {

struct RunningProgram
{
  uint64_t id;
  std::string name; // "main.py" or "python.exe"
};

// The programs that were started from one of `programs`, or have loaded a library from `libraries`,
// which are folders. Those that the system does not let this user look at are left out.
std::vector<RunningProgram> running_from(const Paths& programs, const Path& libraries);

} // namespace oldflame

#pragma once

#include "machine/python.hpp"
#include "plan/candidate.hpp"

// Faults of the machine that would spoil any download, found before there is one.

namespace oldflame {

// `wanted` is the machine that the install is for, and `here` this computer.
Result<> require_working_driver(const Machine& wanted, const Machine& here);

// On Windows, fails unless that Python would load a C++ runtime that is new enough.
Result<> require_cpp_runtime(const Interpreter& python, const Candidate& candidate);

// Fails, saying how much is missing where, unless each folder has room for that many bytes.
Result<> require_room(const std::map<Path, uint64_t>& needs);

} // namespace oldflame

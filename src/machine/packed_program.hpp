#pragma once

#include "base/error.hpp"
#include "base/path.hpp"

namespace oldflame {

// For a folder or file that has neither a Python nor a PyTorch. Refused, with what is left to do,
// if it is or holds a program from PyInstaller all the same: one in a single file, or without
// PyTorch.
Result<> require_not_packed(const Path& path);

} // namespace oldflame

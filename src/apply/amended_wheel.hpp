#pragma once

#include "catalog/cuda_packages.hpp"

namespace oldflame {

// Writes into `folder` a copy of the wheel that asks for what the amendment says it takes, with
// k_amended_label after its version. pip and uv then find the environment consistent, and leave it
// so. Only the metadata differs.
Result<> write_amended_wheel(const Path& wheel, const Amendment& amendment, const Path& folder);

} // namespace oldflame

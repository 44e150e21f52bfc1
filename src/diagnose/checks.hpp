#pragma once

#include "diagnose/diagnose.hpp"

// The parts of `diagnose`. Each throws ThrownError if a table cannot be read.

namespace oldflame {

Problems machine_problems(const Catalog& catalog, const Situation& situation);

// For a situation that has a PyTorch, on the disk or by name.
Problems pytorch_problems(const Catalog& catalog, const Situation& situation);

Problems package_problems(const Catalog& catalog, const Situation& situation);

} // namespace oldflame

#pragma once

#include "diagnose/problem.hpp"
#include "machine/machine.hpp"

namespace oldflame {

// What is worth knowing about the card and its driver, whatever PyTorch there is: what the
// driver's numbers mean, whether a newer one exists, and what the card cannot do.
// The cards must be known.
Result<std::vector<Problem>> card_notes(const Catalog& catalog, const Machine& machine);

} // namespace oldflame

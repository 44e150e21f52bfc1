#pragma once

#include "apply/frozen.hpp"
#include "journal/journal.hpp"

namespace oldflame {

struct FrozenFiles
{
  std::vector<Replacement> replaced = {};
  Paths removed = {};
};

// Fetches the wheels of the repair's `exchange`, and unpacks their libraries into the staging
// folder. It changes nothing else.
Result<FrozenFiles> stage_exchange(const Catalog& catalog,
                                   const FrozenRepair& repair,
                                   const LockedEnvironment& home,
                                   Progress& progress);

} // namespace oldflame

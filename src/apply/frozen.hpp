#pragma once

#include "examine/installed.hpp"
#include "plan/route.hpp"
#include "rewrite/retarget.hpp"

// Repairing a program that has PyTorch frozen into it. Its Python code cannot be changed, so its
// release stays: the libraries are relabelled or lowered where they are, or exchanged for those of
// the same release's build for another CUDA.

namespace oldflame {

struct FrozenRepair
{
  Path home;               // the folder that holds the program's packages
  Retargeting retargeting; // `to` is unset if no code is converted
  std::optional<Route> exchange = {};
  Strings switches = {}; // of the start-up hook
};

// The ways to make it serve the machine's cards, best first; none if it does, as far as it ever
// can. Refused, with the reason and what is left to do, if there is no way. It changes nothing.
Result<std::vector<FrozenRepair>> plan_frozen_repairs(const Catalog& catalog,
                                                      const PythonReport& report,
                                                      Machine machine,
                                                      Request request);

// Makes all of the changes, as one entry of the journal in `home`, or none.
Result<> repair_frozen(const Catalog& catalog, const FrozenRepair& repair, Progress& progress);

} // namespace oldflame

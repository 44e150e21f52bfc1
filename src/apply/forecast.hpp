#pragma once

#include "apply/proposal.hpp"

// Which versions of packages a machine can have, found with no environment to ask.

namespace oldflame {

struct Forecast
{
  Proposal proposal; // of the first repair that the packages fit, for a new environment
  Version python;    // that it is for
};

// It resolves for the plan's system, whichever this one is. It is refused, with the conflict, if no
// versions fit, and a name that the index does not have is bad input.
Result<Forecast> forecast(const Catalog& catalog, const InstallPlan& plan, Progress& progress);

// The error as bad input, if the resolver says that one of the named packages does not exist.
Error with_misspelling_named(const InstallPlan& plan, Error error);

} // namespace oldflame

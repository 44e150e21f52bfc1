#pragma once

#include "apply/install.hpp"
#include "cli/command.hpp"

namespace oldflame {

// The machine, and what was passed over.
std::string install_preamble(const Catalog& catalog, const InstallPlan& plan);

// What would be done, for the user to agree to.
std::string install_proposal(const InstallPlan& plan, const Route& route, const RouteCost& cost);

void add_install_outcome(const InstallPlan& plan, const InstallOutcome& outcome, Answer& answer);

} // namespace oldflame

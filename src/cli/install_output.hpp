#pragma once

#include "apply/install.hpp"
#include "cli/cured_and_left.hpp"

namespace oldflame {

// The result first, then what to do next. `is_verbose` adds every check and safeguard.
std::string installed_text(const InstallPlan& plan,
                           const InstallOutcome& outcome,
                           const CuredAndLeft& result,
                           bool is_verbose);

Json install_outcome_json(const InstallOutcome& outcome);

} // namespace oldflame

#pragma once

#include "cli/command.hpp"
#include "repair/install_plan.hpp"

// What `install` and `fix` share: locate, examine, diagnose, plan, apply, and diagnose again.

namespace oldflame {

Options with_install_options(Options own);

Result<InstallRequest> read_install_request(const Invocation& invocation);

// Those of the argument PACKAGE.
Result<> add_named_packages(const Invocation& invocation, InstallRequest& asked);

// All the rest of either command, --undo and --dry-run included.
Result<Answer>
answer_install(const Invocation& invocation, Whereabouts whereabouts, const InstallRequest& asked);

} // namespace oldflame

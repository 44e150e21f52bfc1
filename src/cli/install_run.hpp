#pragma once

#include "cli/command.hpp"
#include "repair/install_plan.hpp"

// What `install` and `fix` share.

namespace oldflame {

// `own`, then the options that both take, then those of a request.
Options with_install_options(Options own);

// All but the target, the packages and the application.
Result<InstallRequest> read_install_request(const Invocation& invocation);

// Plans, asks and installs.
Result<Answer> answer_install(const Invocation& invocation, const InstallRequest& asked);

// `command` is the one that undoes there, to offer it again with --force.
Result<Answer>
answer_undo(const Invocation& invocation, const Path& folder, const Strings& command);

} // namespace oldflame

#pragma once

#include "cli/command.hpp"

namespace oldflame {

// All of `--undo` for the environment in `folder`: it reads --dry-run, --force and --yes itself.
// `command` is the one that undoes there, to offer it again.
Result<Answer> run_undo(const Invocation& invocation, const Path& folder, const Strings& command);

} // namespace oldflame

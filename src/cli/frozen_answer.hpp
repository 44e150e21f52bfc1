#pragma once

#include "cli/command.hpp"
#include "cli/findings.hpp"
#include "examine/locate.hpp"

// `fix` for a program that has PyTorch frozen into it.

namespace oldflame {

// All of it, with --dry-run and --undo.
Result<Answer>
answer_frozen(const Invocation& invocation, const Described& described, const Located& located);

// What `fix` would do there and its command, or why it can do nothing, for `doctor`.
Finding
frozen_next_step(const Catalog& catalog, const Situation& situation, const Request& request);

} // namespace oldflame

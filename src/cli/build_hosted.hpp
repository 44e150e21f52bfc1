#pragma once

#include "cli/command.hpp"

namespace oldflame {

// `build --hosted`: the jobs of the workflow that builds on hosted runners. That is the build for
// the machine which is described, or else those of the maintainers' list that no index has yet.
Result<Answer> answer_hosted(const Invocation& invocation);

} // namespace oldflame

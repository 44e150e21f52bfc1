#pragma once

#include "compile/variables.hpp"

namespace oldflame {

enum class Shell
{
  sh,
  cmd,
  powershell
};

// A script that gives a shell the job's environment, with the remaining steps as comments. A secret
// is left for the user to set. Fails for a value that the shell cannot hold.
Result<std::string> environment_script(const BuildJob& job, Shell shell);

} // namespace oldflame

#pragma once

#include "diagnose/problem.hpp"
#include "journal/transaction.hpp"
#include "machine/applications.hpp"

// Setting the flags and variables that an application is started with. A flag goes into each script
// that starts it. A variable goes into the start-up hook, where it holds however the application is
// started, and into a script only if that sets it otherwise or if Python would come too late.

namespace oldflame {

struct LaunchChanges
{
  struct Left
  {
    SetLaunch setting;
    std::string text; // what the user has to do
  };

  Strings proposal = {}; // a sentence for each change
  std::vector<Left> by_hand = {};
  std::map<std::string, std::string> hook_variables = {}; // for whoever writes the hook

  ScriptTexts edited = {};
  std::map<Path, std::string> originals = {}; // of those scripts
};

// Changes nothing. What is set already is passed over, but for variables, which the hook may have.
// `environment` is the folder whose journal will keep the way back.
Result<LaunchChanges> plan_launch_changes(const Application& application,
                                          const Path& environment,
                                          const std::vector<SetLaunch>& settings);

// Replaces the scripts. Fails if one has changed since the plan was made.
Result<> apply_launch_changes(const LaunchChanges& changes,
                              LockedEnvironment& environment,
                              Transaction& transaction);

} // namespace oldflame

#pragma once

#include "apply/attempt.hpp"

namespace oldflame {

struct FailedAttempt
{
  Candidate candidate;
  std::string reason;
  FailureCause cause;
};

struct InstallOutcome
{
  std::vector<FailedAttempt> failed;
  std::optional<Route> route; // the one taken
  Result<Installed> installed;
  bool is_outdated = false; // the target changed after it was planned for, and was left alone
};

// Tries the queue until one route is installed and verified, asking before each.
InstallOutcome install(const Catalog& catalog,
                       const InstallPlan& plan,
                       const Consent& consent,
                       Progress& progress);

// Puts back what the last install replaced in the environment, as undo_last_install does.
Result<Undone> undo_install(const Path& folder, const UndoRequest& request, Progress& progress);

// Held while the cache's wheels are in use.
Path cache_lock_file();

} // namespace oldflame

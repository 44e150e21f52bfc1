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
  std::vector<FailedAttempt> failed; // those that had a route
  std::optional<Route> route;        // the one taken, if PyTorch was not left alone
  Result<Installed> installed;
  bool is_outdated = false; // the target changed after it was planned for, and was left alone
};

// Tries the repairs until one is made and verified, asking before each.
InstallOutcome install(const Catalog& catalog,
                       const InstallPlan& plan,
                       const Consent& consent,
                       Progress& progress);

// What install() would ask about first. It changes nothing but the cache.
Result<Proposal> propose(const Catalog& catalog, const InstallPlan& plan, Progress& progress);

// Held while the cache's wheels are in use.
Path cache_lock_file();

} // namespace oldflame

#pragma once

#include "diagnose/site.hpp"
#include "logs/log_scan.hpp"

// Whose error it is: the application, the environment and the library that a log points to.

namespace oldflame {

// The first of the rules' applications that the log shows, or null.
const Program* application_in(const ErrorRules& rules, const LogScan& scan);

// The environment that the log's PyTorch is in, or else its first one, or null.
const LoggedEnvironment* environment_in(const LogScan& scan);

Site site_in(const LogScan& scan, const Facts& facts, const Program* application, Os os);

struct Culprit
{
  const Program* library = nullptr; // null if nothing points to one; PyTorch is one too
  std::string caller = {};          // the last package but PyTorch in the traceback
};

// Who reported the error at `match`.
Culprit culprit_of(const ErrorRules& rules,
                   const LogScan& scan,
                   const LogMatch& match,
                   const Program* application);

} // namespace oldflame

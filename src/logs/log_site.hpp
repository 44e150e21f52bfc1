#pragma once

#include "examine/site.hpp"
#include "logs/log_scan.hpp"
#include "logs/phrasing.hpp"

// Whose error it is: the application, the environment and the library that a log points to.

namespace oldflame {

// The first of the rules' applications that is the `program` found on disk, or else that the log
// shows, or null.
const Program*
application_in(const ErrorRules& rules, const LogScan& scan, std::string_view program = "");

// The environment that the log's PyTorch is in, or else its first one, or null.
const LoggedEnvironment* environment_in(const LogScan& scan);

Site site_in(const LogScan& scan, const Facts& facts, const Program* application, Os os);

struct Culprit
{
  const Program* library = nullptr; // null if nothing points to one; PyTorch is one too
  const Traceback* traceback = nullptr;
};

// For a rule that goes by no wording: the first error that is raised where it says, or that has one
// of the words that it mentions.
std::optional<LogMatch> exception_for(const ErrorRule& rule, const LogScan& scan);

// Who reported the error at `match`.
Culprit culprit_of(const ErrorRules& rules,
                   const LogScan& scan,
                   const LogMatch& match,
                   const Program* application);

} // namespace oldflame

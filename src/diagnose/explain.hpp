#pragma once

#include "diagnose/site.hpp"
#include "logs/log_scan.hpp"
#include "machine/description.hpp"

namespace oldflame {

struct LogFinding
{
  std::string cause;
  LogMatch where;
  std::string summary;
  std::string fix;          // in words
  std::string command = {}; // to paste, where there is one
  std::string library = {}; // the id of the one that reported the error, if that shows
};

struct Explanation
{
  Machine machine;
  Site site;
  std::vector<LogFinding> findings; // the root cause first
  std::optional<LogMatch> first_error;
  Strings notes; // what was looked at on this computer
};

// What the user says beside the log. It outweighs the log, which outweighs this computer.
struct LogContext
{
  Description machine = {};
  Request request = {};
  Path environment = {}; // or an application's folder
};

// Reads a log, or standard input for "-". The environment that it names is looked at, if it is on
// this computer, but nothing that a log names is ever run.
Result<Explanation> explain_log(const Catalog& catalog, const Path& log, const LogContext& context);

// The same for a message that is given as it is.
Result<Explanation>
explain_text(const Catalog& catalog, std::string_view text, const LogContext& context);

// For the output of oldflame's own work, on a machine that is known.
Result<Explanation> explain_log(const Catalog& catalog, const Path& log, const Machine& machine);
Result<Explanation>
explain_text(const Catalog& catalog, std::string_view text, const Machine& machine);

} // namespace oldflame

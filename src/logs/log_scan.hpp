#pragma once

#include "base/path.hpp"
#include "base/pattern.hpp"
#include "catalog/errors.hpp"
#include "logs/log_origins.hpp"

namespace oldflame {

struct LogMatch
{
  std::string line; // as it reads, cut to a few hundred characters
  uint64_t number = 0;
  std::string value = {}; // the pattern's groups, joined by a dot

  // In the form that patterns are matched against: its whole lines, and those with their
  // neighbours.
  std::string squeezed = {};
  std::string surroundings = {};
};

// All that is kept of a log.
struct LogScan
{
  std::map<std::string, LogMatch> matches; // the first of each pattern
  std::optional<LogMatch> first_error;
  Strings machine_lines; // those that may describe the machine
  LogOrigins origins;
  bool has_service_names = false; // its lines start with a name, as Docker Compose prints them
};

// One pass over a file, or standard input for "-", for all the rules' patterns.
Result<LogScan> scan_log(const ErrorRules& rules, const Path& path);

// The same for a log that is in memory.
Result<LogScan> scan_message(const ErrorRules& rules, std::string_view text);

// The earliest match of any of these patterns, or null.
const LogMatch* earliest_match(const LogScan& scan, const Strings& patterns);

// Whether a rule of that cause fits which needs nothing to be known of the machine or the program.
bool shows_cause(const ErrorRules& rules, const LogScan& scan, std::string_view cause);

// Whether a line states an error, and not merely that something before it failed.
bool is_real_error(std::string_view line);

} // namespace oldflame

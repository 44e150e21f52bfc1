#pragma once

#include "diagnose/diagnose.hpp"
#include "logs/log_facts.hpp"

namespace oldflame {

struct LogFinding : Problem
{
  LogMatch where = {};      // empty if the log has no error at all
  std::string fix = {};     // in words
  std::string command = {}; // to paste, where there is one
  std::string library = {}; // the id of the one that reported the error, if that shows

  std::string doctors_cause = {};    // set if `doctor` finds it too, and `fix` so needs no log
  bool is_cured = false;             // what the rule would do about it is in place already
  std::optional<Remedy> remedy = {}; // of `remedies`, the one that `fix` would apply
};

// What the log shows, the root cause first. Where `diagnosis` has the same problem, the remedies
// are taken from there. A pure function of its arguments.
Result<std::vector<LogFinding>> log_findings(const Catalog& catalog,
                                             const Situation& situation,
                                             const Problems& diagnosis,
                                             const Log& log);

} // namespace oldflame

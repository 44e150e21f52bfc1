#pragma once

#include "logs/log_scan.hpp"
#include "logs/phrasing.hpp"
#include "machine/machine.hpp"

// What a log states besides its error.

namespace oldflame {

struct Log
{
  ErrorRules rules;
  LogScan scan;
  Facts facts; // the values of the rules' `facts` patterns
};

// A file, or standard input for "-".
Result<Log> read_log(const Path& path);
Result<Log> read_message(std::string_view text);

// Of a fact that is "3.5", or "35" as in sm_35.
std::optional<Arch> arch_fact(const Facts& facts, std::string_view name);

// The machine that the log is from. Where it names no card, or one that `here` has, that is `here`.
Machine machine_in(const Catalog& catalog, const Log& log, const Machine& here);

} // namespace oldflame

#pragma once

#include "diagnose/site.hpp"
#include "logs/log_scan.hpp"

namespace oldflame {

// The values of the rules' `facts` patterns.
Facts facts_in(const ErrorRules& rules, const LogScan& scan);

// The machine that the log is from. Where it names no card, or one that `here` has, that is `here`.
Machine
machine_in(const Catalog& catalog, const LogScan& scan, const Facts& facts, const Machine& here);

// Adds what the catalog and the planner make of the machine and of the facts so far.
Result<> add_derived_facts(const Catalog& catalog,
                           const Machine& machine,
                           const Site& site,
                           const Request& request,
                           Facts& facts);

} // namespace oldflame

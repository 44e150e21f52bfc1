#pragma once

#include "examine/situation.hpp"
#include "logs/log_facts.hpp"

// The machine and the environment that a log is from.

namespace oldflame {

// As far as the log's words tell, on that machine. Nothing on disk is read.
Result<Situation> stated_situation(const Catalog& catalog, const Log& log, Machine machine);

// What the user says outweighs the log, which outweighs this computer. The environment is the one
// that the user names, or else the log's if that is here, or else, for a log that names no place,
// the one that `doctor` would take. Nothing that a log names is run. `notes` get what was assumed.
Result<Situation> situation_of(const Catalog& catalog,
                               const Log& log,
                               const Description& said,
                               Whereabouts whereabouts,
                               Strings& notes);

} // namespace oldflame

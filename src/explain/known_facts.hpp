#pragma once

#include "diagnose/diagnose.hpp"
#include "logs/log_facts.hpp"
#include "logs/log_site.hpp"

// The names that rules may use, beside the log's own. docs/catalog.md lists them.

namespace oldflame {

// Those that hold for the whole log. `diagnosis` is what `doctor` finds. Throws ThrownError.
Facts known_facts(const Catalog& catalog,
                  const Situation& situation,
                  const Problems& diagnosis,
                  const Log& log);

// Adds those of one error. Throws ThrownError.
void add_culprit_facts(const Catalog& catalog,
                       const Situation& situation,
                       const Culprit& culprit,
                       Facts& facts);

} // namespace oldflame

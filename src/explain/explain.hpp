#pragma once

#include "explain/log_findings.hpp"
#include "plan/plan.hpp"

namespace oldflame {

struct Explanation
{
  std::vector<LogFinding> findings; // the root cause first
};

// The log's findings, each with what `fix` would do about it. `file` is where `fix --log` can read
// the log again, or empty.
Result<Explanation> explain(const Catalog& catalog,
                            const Situation& situation,
                            const Log& log,
                            const Request& request,
                            const Path& file);

// For the output of oldflame's own work, on a machine that is known.
Result<Explanation> explain_log(const Catalog& catalog, const Path& log, const Machine& machine);
Result<Explanation>
explain_text(const Catalog& catalog, std::string_view text, const Machine& machine);

} // namespace oldflame

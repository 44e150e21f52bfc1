#pragma once

#include "diagnose/finding.hpp"
#include "examine/installed.hpp"
#include "plan/plan.hpp"

// What `doctor` says of the machine, and of one PyTorch on it.

namespace oldflame {

// What stands in the way of any PyTorch at all.
std::vector<Finding> machine_findings(const Catalog& catalog, const Plan& plan);

// For a PyTorch that a report names, and whose files are not here.
Finding reported_finding(const TorchBuild& build, const Machine& machine);

// The first says how its code fits the card. The report must have a PyTorch.
Result<std::vector<Finding>>
pytorch_findings(const Catalog& catalog, const PythonReport& report, const Machine& machine);

// Whether this process has CUDA_FORCE_PTX_JIT on, as the user's programs then would.
bool is_ptx_forced();

} // namespace oldflame

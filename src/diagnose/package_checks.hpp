#pragma once

#include "diagnose/finding.hpp"
#include "diagnose/site.hpp"
#include "examine/installed.hpp"

namespace oldflame {

// What is wrong with the packages around an environment's PyTorch, read from their records and
// files. A finding whose outlook is `should_work` is only worth a note. The report needs a Python.
Result<std::vector<Finding>>
check_packages(const Catalog& catalog, const Machine& machine, const PythonReport& report);

} // namespace oldflame

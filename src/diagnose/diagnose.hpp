#pragma once

#include "diagnose/problem.hpp"
#include "examine/situation.hpp"

namespace oldflame {

using Problems = std::vector<Problem>;

// A pure function of its arguments. The worst comes first, and there is always one: where nothing
// is wrong, it says why. Those after it with the outlook `should_work` are only notes. Fails if a
// table cannot be read.
Result<Problems> diagnose(const Catalog& catalog, const Situation& situation);

// Whether the environment uses the card by another library, and nothing in it asks for PyTorch.
bool does_without_pytorch(const Situation& situation);

// Those that keep every program from the card, however it was installed.
Problems session_problems(const Machine& machine);

// What stands in the way of a PyTorch that needs Microsoft's C++ runtime, of at least that version.
std::optional<Problem> cpp_runtime_problem(const std::optional<CppRuntime>& runtime,
                                           const std::optional<Version>& least,
                                           const Interpreter& python);

} // namespace oldflame

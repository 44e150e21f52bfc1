#pragma once

#include <string>
#include <string_view>

namespace oldflame {

// conda's list of what was asked for, in an environment. conda only ever adds to its end.
constexpr const char* k_conda_history = "conda-meta/history";

// The history as it is `now`, less what oldflame's run of conda added right after `before`.
std::string without_own_conda_history(std::string_view before, std::string_view now);

} // namespace oldflame

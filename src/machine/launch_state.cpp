#include "machine/launch_state.hpp"

namespace oldflame {

bool
LaunchState::holds(const std::string& name, const std::string& value) const
{
  if (name.starts_with('-')) {
    return is_known && std::ranges::all_of(flags, [&](const Strings& given) {
             return has_flag(given, name, value);
           });
  }
  return !variables.empty() && std::ranges::all_of(variables, [&](const auto& given) {
    return given.contains(name) && given.at(name) == value;
  });
}

LaunchState
read_launch_state(const Application& application,
                  const std::map<std::string, std::string>& from_hook,
                  const ScriptTexts& edited)
{
  const Launch& launch = application.launch;
  const auto runs = catching([&] { return follow_launch(launch, edited); });
  LaunchState state;
  for (const ScriptRun& run : runs.value_or(std::vector<ScriptRun>())) {
    append(state.flags, flags_of(launch, run));
    auto& variables = state.variables.emplace_back(from_hook);
    for (const auto& [name, value] : run.variables) {
      if (!value.text.empty() || value.unclear) {
        variables[name] = value.unclear ? "" : value.text;
      }
    }
  }
  if (launch.listed_flags) {
    state.flags.push_back(*launch.listed_flags);
  }
  if (state.variables.empty()) {
    state.variables.push_back(from_hook);
  }
  state.is_known = !state.flags.empty();
  return state;
}

} // namespace oldflame

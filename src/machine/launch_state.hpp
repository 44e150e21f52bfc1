#pragma once

#include "machine/applications.hpp"

namespace oldflame {

// The flags and variables that an application gets when it is started as usual.
struct LaunchState
{
  bool is_known = false;           // whether its flags could be read at all
  std::vector<Strings> flags = {}; // one list for each command that starts it
  std::vector<std::map<std::string, std::string>> variables = {}; // from each script, and the hook

  // Whether every way of starting it has that variable or, if `name` starts with "-", that flag.
  bool holds(const std::string& name, const std::string& value) const;
};

// `from_hook` are the start-up hook's variables. `edited` stands in for scripts.
LaunchState read_launch_state(const Application& application,
                              const std::map<std::string, std::string>& from_hook,
                              const ScriptTexts& edited = {});

} // namespace oldflame

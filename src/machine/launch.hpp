#pragma once

#include "machine/launch_script.hpp"

// How an application is started. data/applications.toml explains the fields.

namespace oldflame {

struct Launch
{
  Paths scripts = {};
  Paths programs = {};
  bool scripts_are_settings = false; // all are read at each start; otherwise each is a way to start
  std::string flags_variable = {};
  std::string cpu_flag = {};
  Strings rivals = {};
  std::string flags_by_hand = {};
  std::optional<Strings> listed_flags = {}; // those in a launcher's own list, which is only read
};

// One for each way of starting the application on the card. `edited` stands in for files on the
// disk. Throws ThrownError for a settings script that cannot be followed.
std::vector<ScriptRun> follow_launch(const Launch& launch, const ScriptTexts& edited = {});

// What that way gives the application, one list for each command that starts it.
std::vector<Strings> flags_of(const Launch& launch, const ScriptRun& run);

// As a flag's value, this says that the flag is to be absent.
constexpr std::string_view k_absent_flag = "-";

// Whether the flags give `name` that value, which is empty for a flag that takes none.
bool has_flag(const Strings& flags, const std::string& name, const std::string& value);

} // namespace oldflame

#pragma once

#include "machine/python.hpp"

#include <map>

// What makes `pip install` in an environment keep to oldflame's constraints there.

namespace oldflame {

// In an environment: the versions that pip has to keep to there.
constexpr const char* k_constraints_name = "oldflame-constraints.txt";

// Set to 0, this variable lets pip do as it likes.
constexpr const char* k_guard_variable = "OLDFLAME_CONSTRAINTS";

// By their names in site-packages.
std::map<std::string, std::string> pip_guard_files();

// A line of the constraints, without the reason that may follow it.
std::string without_reason(std::string_view line);

// The lines of the environment's constraints that its packages still meet. None if its PyTorch is
// another than they were written for.
Result<Strings> standing_constraints(const Interpreter& python);

// oldflame 0.2 and earlier named the constraints by their full path in this file of the
// environment.
Path pip_settings_file(const Path& prefix);

// Its text without that.
std::string without_constraint_setting(std::string_view settings);

// Whether such a setting stops pip: the folder has moved, or it has swallowed the next setting.
bool has_broken_pip_setting(const Path& prefix);

} // namespace oldflame

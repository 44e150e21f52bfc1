#pragma once

#include "python/requirement_list.hpp"

// What a project says that it needs.

namespace oldflame {

constexpr const char* k_project_file = "pyproject.toml";

// A pyproject.toml, a setup.py or a setup.cfg.
bool is_project_file(const Path& file);

// Adds its dependencies, from the places that its tables for uv or Poetry name. Those that only its
// build can tell are left for the installer to ask it for. `file` is absolute.
Result<> read_project(const Path& file, std::string_view text, RequirementList& list);

} // namespace oldflame

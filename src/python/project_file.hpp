#pragma once

#include "base/error.hpp"
#include "base/text.hpp"

// A project's pyproject.toml.

namespace oldflame {

constexpr const char* k_project_file = "pyproject.toml";

// Its `project.dependencies`.
Result<Strings> project_dependencies(std::string_view text);

// What makes `uv sync` keep a PyTorch.
struct UvPins
{
  Strings overrides;   // "torch @ file:///...": these stand in for whatever asks for that package
  Strings constraints; // "numpy<2"
};

// The lines as a user would put them into a file that has no [tool.uv] yet.
std::string uv_lines(const UvPins& pins);

// The file with those pins. What they replace stays as comments: its own lists of overrides and
// constraints, whose other entries are kept, and its sources for the overridden packages. Refused
// if the file is laid out so that lines cannot be added to it.
Result<std::string> with_uv_pins(std::string_view text, const UvPins& pins);

// The file as it was before with_uv_pins, with whatever else has been changed since.
std::string without_uv_pins(std::string_view text);

} // namespace oldflame

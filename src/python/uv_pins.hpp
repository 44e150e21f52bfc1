#pragma once

#include "base/error.hpp"
#include "base/text.hpp"

#include <map>

// The lines in a pyproject.toml that make uv keep a PyTorch. uv has no command that writes them.

namespace oldflame {

struct UvPins
{
  Strings overrides = {};   // "torch": these stand in for whatever asks for that package
  Strings constraints = {}; // "numpy<2"
  std::map<std::string, std::string> wheels = {}; // by package, as paths from the project's folder
};

// The lines as a user would put them into a file that has no settings for uv yet.
std::string uv_lines(const UvPins& pins);

// The file with those pins, in place of any earlier ones. What they replace stays as comments: its
// own lists of overrides and constraints, whose other entries are kept, and its sources for the
// overridden packages. Refused unless the result can be shown to mean just that.
Result<std::string> with_uv_pins(std::string_view text, const UvPins& pins);

// Those that with_uv_pins has put into it.
UvPins uv_pins_in(std::string_view text);

// The file as it meant before with_uv_pins, with whatever else has been changed since. Unchanged if
// those changes lean on the pins so that it would no longer be TOML.
std::string without_uv_pins(std::string_view text);

} // namespace oldflame

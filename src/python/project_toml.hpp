#pragma once

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"

// For the files of this folder that read a pyproject.toml.

namespace oldflame {

using TomlView = toml::node_view<const toml::node>;

inline Result<toml::table>
parse_project(std::string_view text)
{
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return bad_input("line {}: {}", error.source().begin.line, error.description());
  }
}

// The elements of a list, or a value that stands alone.
inline std::vector<TomlView>
elements_of(TomlView node)
{
  std::vector<TomlView> elements;
  if (const toml::array* list = node.as_array()) {
    for (const toml::node& element : *list) {
      elements.emplace_back(element);
    }
  } else if (node) {
    elements.push_back(node);
  }
  return elements;
}

// Empty for anything but a string.
inline std::string
string_in(TomlView node)
{
  return node.value_or(std::string());
}

inline Strings
strings_in(TomlView node)
{
  Strings texts;
  for (const TomlView& element : elements_of(node)) {
    texts.push_back(string_in(element));
  }
  return texts;
}

// A marker that holds where both do. Either may be empty.
inline std::string
both_markers(const std::string& one, const std::string& other)
{
  return one.empty() || other.empty() ? one + other : fmt::format("({}) and ({})", one, other);
}

} // namespace oldflame

#pragma once

#include "python/requirement_list.hpp"

// pip's manual describes the format under "Requirements File Format". uv takes a part of it, and
// a little that pip does not.

namespace oldflame {

struct ReadingRequirements
{
  bool as_constraints = false;
  bool is_offline = false;
};

// Adds what the file at that path or address says. See RequirementList::add_file.
Result<>
read_requirements(const std::string& place, ReadingRequirements how, RequirementList& list);

// The line of `RequirementList::options` for an index or a page of links. A folder is looked for in
// each of `folders`; one that is nowhere gives no line, as pip passes over it.
void add_place_option(std::string_view name,
                      std::string_view place,
                      const Paths& folders,
                      RequirementList& list);

} // namespace oldflame

#pragma once

#include "catalog/catalog.hpp"
#include "catalog/data_files.hpp"

// The typed view of data/adaptations.toml, which describes the fields.

namespace oldflame {

struct Adaptation
{
  std::string name;
  std::string effect;
  VersionSpec cards;
  VersionSpec torch;
  std::optional<Range<Version>> known;
  std::string package;
  bool is_on_request = false;

  bool serves(const Version& release) const;
};

Result<std::vector<Adaptation>> load_adaptations(const DataFiles& files = current_data);

} // namespace oldflame

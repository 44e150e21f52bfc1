#pragma once

#include "catalog/load.hpp"

// data/applications.toml, which explains each field.

namespace oldflame {

struct Layout
{
  std::string name;
  Strings marks;
  Strings pythons;
  Strings requirements;
  Strings holds;
  std::string variable;
  Strings python_variables;
  Strings scripts;
  std::string settings;
  std::string setting;
  std::string python_setting;
  std::string flags_setting;
  std::string program;
  Strings starts;
  std::string flags_variable;
  std::string cpu_flag;
  Strings rivals;
  std::string flags_by_hand;
  Strings python_flags;
  std::string keep;
};

struct Layouts
{
  Strings environments;
  Strings requirements;
  std::vector<Layout> rows;
};

Result<Layouts> load_layouts(const DataFiles& files = current_data);

} // namespace oldflame

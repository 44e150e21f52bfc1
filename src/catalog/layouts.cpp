#include "catalog/layouts.hpp"

#include "catalog/table.hpp"

namespace oldflame {

Result<Layouts>
load_layouts(const DataFiles& files)
{
  return catching([&] {
    Layouts layouts;
    Row::read("applications.toml", files("applications.toml"), [&](Row& file) {
      layouts.environments = file.words("environments");
      layouts.requirements = file.words("requirements");
      file.each("layouts", [&](Row& row) {
        row.provenance();
        layouts.rows.push_back({.name = row.text("name"),
                                .marks = row.words("marks"),
                                .pythons = row.words("pythons"),
                                .requirements = row.words("requirements"),
                                .holds = row.words("holds"),
                                .variable = row.optional_text("variable"),
                                .python_variables = row.words("python_variables"),
                                .scripts = row.words("scripts"),
                                .settings = row.optional_text("settings"),
                                .setting = row.optional_text("setting"),
                                .python_setting = row.optional_text("python_setting"),
                                .flags_setting = row.optional_text("flags_setting"),
                                .program = row.optional_text("program"),
                                .starts = row.words("starts"),
                                .flags_variable = row.optional_text("flags_variable"),
                                .cpu_flag = row.optional_text("cpu_flag"),
                                .rivals = row.words("rivals"),
                                .flags_by_hand = row.optional_text("flags_by_hand"),
                                .python_flags = row.words("python_flags"),
                                .keep = row.optional_text("keep")});
        if (layouts.rows.back().marks.empty()) {
          row.reject("a layout without marks would fit every folder");
        }
      });
    });
    return layouts;
  });
}

} // namespace oldflame

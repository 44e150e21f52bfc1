#include "machine/layout_finder.hpp"

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/system.hpp"

namespace oldflame {
namespace {

std::vector<Placed>
placed_by_json(const Layout& layout, const Json& json)
{
  const auto text_of = [](const Json& record, const std::string& field) {
    return optional_field<std::string>(record, field.c_str());
  };
  if (!json.is_array()) {
    return {{to_path(json.at(layout.setting).get<std::string>()), &layout}};
  }
  std::vector<Placed> named;
  for (const Json& record : json) {
    // What runs on another computer has no folder.
    if (const Path folder = to_path(text_of(record, layout.setting).value_or(""));
        folder.is_absolute()) {
      const std::string flags = text_of(record, layout.flags_setting).value_or("");
      const auto words = tokens(flags, " =\"");
      named.push_back({absolute_path(folder),
                       &layout,
                       to_path(text_of(record, layout.python_setting).value_or("")),
                       Strings(words.begin(), words.end())});
    }
  }
  return named;
}

} // namespace

LayoutFinder::LayoutFinder(const Layouts& layouts) : m_layouts(layouts)
{
}

Paths
LayoutFinder::paths_matching(const Path& folder, const Strings& patterns)
{
  Paths found;
  for (const std::string& pattern : patterns) {
    Paths reached = {folder};
    const auto steps = tokens(pattern, "/");
    for (const std::string_view& step : steps) {
      Paths next;
      for (const Path& parent : reached) {
        if (!contains(step, "*")) {
          next.push_back(parent / to_path(step));
          continue;
        }
        if (!m_listings.contains(parent)) {
          m_listings[parent] = read_directory(parent).value_or(std::vector<DirectoryEntry>());
        }
        const bool takes_files = &step == &steps.back() && step != "*";
        const auto first_part = step.substr(0, step.find('*'));
        for (const DirectoryEntry& entry : m_listings[parent]) {
          if ((takes_files || entry.kind != FileKind::file) && entry.name.starts_with(first_part)
              && matches_glob(entry.name, step)) {
            next.push_back(parent / to_path(entry.name));
          }
        }
      }
      std::erase_if(next,
                    [](const Path& path) { return file_status(path).kind == FileKind::missing; });
      std::ranges::sort(next);
      reached = std::move(next);
    }
    append(found, reached);
  }
  return found;
}

const Layout*
LayoutFinder::layout_of(const Path& folder)
{
  for (const Layout& layout : m_layouts.rows) {
    if (std::ranges::none_of(layout.marks, [&](const std::string& mark) {
          return paths_matching(folder, {mark}).empty();
        })) {
      return &layout;
    }
  }
  return nullptr;
}

std::vector<Placed>
LayoutFinder::layouts_around(const Path& folder)
{
  std::vector<Placed> around;
  if (const Layout* own = layout_of(folder)) {
    around.push_back({folder, own});
  }
  Path held = folder;
  Path above = folder;
  for (int step = 0; step < k_deepest_nesting && above.has_relative_path(); ++step) {
    above = above.parent_path();
    const Layout* layout = layout_of(above);
    if (layout != nullptr && has(paths_matching(above, layout->holds), held)) {
      around.insert(around.begin(), {above, layout});
      held = above;
    }
  }
  // A launcher that keeps a list starts folders that are anywhere. A list that is damaged is an
  // error only for those who name the launcher.
  for (const Layout& layout : m_layouts.rows) {
    const auto named = catching([&] { return named_in_settings(layout); });
    for (const Placed& placed : named.value_or(std::vector<Placed>())) {
      const Paths own = paths_matching(placed.folder, layout.holds);
      if (placed.flags && (placed.folder == held || has(own, held))) {
        around.insert(around.begin(), placed);
        return around;
      }
    }
  }
  return around;
}

std::vector<Placed>
LayoutFinder::named_in_settings(const Layout& layout)
{
  const Path file = to_path(environment_variable("APPDATA")) / to_path(layout.settings);
  if (layout.settings.empty() || !file.is_absolute() || !is_file(file)) {
    return {};
  }
  std::vector<Placed> named;
  run_with_context(to_text(file), [&] {
    named = or_throw(read_json(or_throw(decode_text(or_throw(read_file(file)))),
                               [&](const Json& json) { return placed_by_json(layout, json); }));
  });
  return named;
}

} // namespace oldflame

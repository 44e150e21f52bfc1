#pragma once

#include "base/files.hpp"
#include "catalog/layouts.hpp"

#include <map>

// Which rows of data/applications.toml fit a folder. Errors are thrown as ThrownError.

namespace oldflame {

// How far a launcher's folder can be above an application's, or that above its environment.
constexpr int k_deepest_nesting = 4;

// A folder, and the row that fits it or whose settings name it.
struct Placed
{
  Path folder;
  const Layout* layout;
  Path python = {};                  // the interpreter that those settings name for it
  std::optional<Strings> flags = {}; // and its flags
};

class LayoutFinder
{
public:
  explicit LayoutFinder(const Layouts& layouts);

  // What exists under `folder` and fits one of the patterns, in their order.
  Paths paths_matching(const Path& folder, const Strings& patterns);

  // Null if no row fits.
  const Layout* layout_of(const Path& folder);

  // The folder's own layout and those of the launchers around it, outermost first.
  std::vector<Placed> layouts_around(const Path& folder);

  // The folders that the layout's settings file names, if there is such a file.
  static std::vector<Placed> named_in_settings(const Layout& layout);

private:
  const Layouts& m_layouts;
  std::map<Path, std::vector<DirectoryEntry>> m_listings; // a folder may hold a million pictures
};

} // namespace oldflame

#pragma once

#include "base/progress.hpp"
#include "machine/python.hpp"
#include "python/wheel.hpp"

// Finding and fetching one known wheel. pip is not asked for it, because pip takes the highest
// version from all its sources and starts a cut download afresh.

namespace oldflame {

struct WheelLink
{
  std::string location; // a URL, or a path
  WheelName name;
  std::string sha256 = {};
  std::string requires_python = {};
};

struct FileLink
{
  std::string location;
  std::string sha256 = {};
  std::string requires_python = {};
};

// By a path or a file URL.
Path folder_named(const std::string& location);

// The files that a page links to, but for those that are yanked. A link that is no address is
// passed over. None if there is no such page. Any Python will do, to read its HTML.
Result<std::vector<FileLink>> links_at(const std::string& address, const Interpreter& python);

// The wheels of a package at a page or in a folder, that this Python can install. None if there is
// no such page.
Result<std::vector<WheelLink>>
wheels_at(const std::string& location, const std::string& package, const Interpreter& python);

// The same in an index, which has a page for each package.
Result<std::vector<WheelLink>>
wheels_in_index(const std::string& index, const std::string& package, const Interpreter& python);

// The highest final release among them, or null.
const WheelLink* newest_wheel(const std::vector<WheelLink>& links);

std::optional<uint64_t> size_of_wheel(const WheelLink& link);

// Puts the wheel into the folder, whole or not at all, and returns its path.
Result<Path> fetch_wheel(const WheelLink& link, const Path& folder, Progress& progress);

} // namespace oldflame

#include "base/cache_place.hpp"

#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"

namespace oldflame {
namespace {

constexpr const char* k_cache_mark = ".oldflame-cache";
constexpr const char* k_inner_cache = "oldflame-cache";

// Releases up to 0.2.0 made no mark, but each kind of work left a name that is theirs alone.
bool
is_unmarked_cache(const Path& folder)
{
  static const Pattern k_trace(
    R"(^((install|lowered)\.lock|tools/pip-for-3\.\d+|wheels/torch-[\d.]+-cu\d+-cp\d+.*|)"
    R"(toolchain/[a-z]+-[0-9a-f]{6}\.lock)$)");
  for (const std::string part : {"", "tools/", "wheels/", "toolchain/"}) {
    for (const DirectoryEntry& entry : list_directory(folder / to_path(part))) {
      if (k_trace.is_in(part + entry.name)) {
        return true;
      }
    }
  }
  return std::ranges::any_of(list_folders(folder / "build"), is_build_folder);
}

// A folder with nothing but empty files in it, such as oldflame's locks, has nothing to lose.
bool
holds_nothing(const Path& folder)
{
  return std::ranges::all_of(list_directory(folder), [&](const DirectoryEntry& entry) {
    return entry.kind == FileKind::file && file_status(folder / to_path(entry.name)).size == 0;
  });
}

} // namespace

Path
cache_in(const Path& named)
{
  const Path inner = named / k_inner_cache;
  if (is_folder(inner)) {
    return inner;
  }
  // The mark is looked for again last, since another oldflame may be making the cache just now.
  const Path mark = named / k_cache_mark;
  const bool is_own =
    is_file(mark) || holds_nothing(named) || is_unmarked_cache(named) || is_file(mark);
  return is_own ? named : inner;
}

Result<>
mark_cache_around(const Path& folder)
{
  if (folder.parent_path() == cache_directory()) {
    TRY(File::open(folder.parent_path() / k_cache_mark, File::Mode::update));
  }
  return {};
}

bool
is_build_folder(const Path& folder)
{
  static const Pattern k_name("^[0-9a-f]{6}$");
  return k_name.is_in(to_text(folder.filename()))
         && (is_file(folder / "lock") || is_file(folder / "left-out.txt"));
}

} // namespace oldflame

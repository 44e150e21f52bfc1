#include "apply/cache.hpp"

#include "apply/install.hpp"
#include "base/cache_place.hpp"
#include "base/file_lock.hpp"
#include "base/pattern.hpp"
#include "base/temporary_folder.hpp"
#include "base/url.hpp"
#include "catalog/downloads.hpp"

namespace oldflame {
namespace {

// Whatever a part's folder holds beside the entries that `is_own` knows is the user's.
struct KnownPart
{
  CachePart part;
  std::function<bool(const Path& entry)> is_own;
};

std::function<bool(const Path&)>
named_like(const std::string& expression)
{
  return [pattern = Pattern("^(?:" + expression + ")$")](const Path& entry) {
    return pattern.is_in(to_text(entry.filename()));
  };
}

bool
is_toolchain_download(const Downloads& downloads, const Path& entry)
{
  for (const Download& row : downloads.rows) {
    for (const RemoteFile& file : row.files) {
      const std::string name = replace_all(url_file_name(file.url), "{}", "*");
      for (const char* ending : {"", ".part", ".sha256"}) {
        if (matches_glob(to_text(entry.filename()), name + ending)) {
          return true;
        }
      }
    }
  }
  return false;
}

// The published source of an extension is unpacked beside the builds.
bool
is_build_or_its_source(const Path& entry)
{
  static const Pattern k_source_name("^[0-9a-f]{8}$");
  return is_build_folder(entry)
         || (k_source_name.is_in(to_text(entry.filename())) && is_file(entry / "PKG-INFO"));
}

std::vector<KnownPart>
known_cache_parts(const Downloads& downloads)
{
  return {
    {{"wheels", "wheels of PyTorch, its libraries and extensions", false},
     named_like(R"(torch-[\d.]+-cu\d+-cp\d+[\w-]*|extensions-[\d.]+-[0-9a-f]{8}|given-[0-9a-f]{16})"
                "|library-[0-9a-f]{8}")},
    {{"uv", "packages that uv has unpacked", false},
     named_like(R"([a-z-]+-v\d+|CACHEDIR\.TAG|\.gitignore|\.lock|\.tmp\w+)")},
    {{"pip", "packages that pip has downloaded", false},
     named_like(R"(http(-v\d+)?|wheels|selfcheck)")},
    {{"conda", "packages from conda-forge", false},
     named_like(R"(cache|https?|file|conda-forge|urls(\.txt)?|.*\.lock|[\w.-]+-\d[^-]*-[^-]+)")},
    {{"tools", "uv and pip themselves", false}, named_like(R"(uv(\.exe)?|pip-for-[\d.]+)")},
    {{"downloads", "archives of toolchains", false},
     [&](const Path& entry) { return is_toolchain_download(downloads, entry); }},
    {{"logs", "what pip and uv printed", false}, named_like(R"(install\.log)")},
    {{"byte-code", "Python modules, compiled for pip and the checks", false},
     named_like(R"([0-9a-f]{8}-\d)")},
    {{"tmp", "temporary files", false}, is_temporary_entry},
    {{"lowered", "kernels compiled for a 3.0 card", true}, named_like(R"(v\d+|scratch)")},
    {{"toolchain", "toolchains for building", true},
     named_like(R"([a-z]+-[0-9a-f]{6}(\.lock|\.part)?)")},
    {{"build", "source builds", true}, is_build_or_its_source}};
}

Result<std::vector<CachePart>>
find_cache_parts()
{
  TRY_ASSIGN(const Downloads downloads, catching([] { return read_downloads(current_data); }));
  std::vector<CachePart> parts;
  for (auto& [part, is_own] : known_cache_parts(downloads)) {
    const Path folder = cache_directory() / part.name;
    for (const DirectoryEntry& entry : list_directory(folder)) {
      if (is_own(folder / to_path(entry.name))) {
        part.entries.push_back(folder / to_path(entry.name));
      }
    }
    if (!part.entries.empty()) {
      part.bytes = disk_use(part.entries).bytes;
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

// Taken together, since a file may have a name in several.
DiskUse
use_of_parts(const std::vector<CachePart>& parts, bool cleared)
{
  Paths entries;
  for (const CachePart& part : parts) {
    if (part.is_cleared == cleared) {
      append(entries, part.entries);
    }
  }
  return disk_use(entries);
}

// Each kind of work holds a file named "lock" or "NAME.lock", near the top of what it uses.
bool
has_held_lock(const Path& folder, int depth = 1)
{
  return std::ranges::any_of(list_directory(folder), [&](const DirectoryEntry& entry) {
    const Path path = folder / to_path(entry.name);
    if (entry.kind == FileKind::directory) {
      return depth > 0 && has_held_lock(path, depth - 1);
    }
    return (entry.name == "lock" || entry.name.ends_with(".lock")) && is_locked(path);
  });
}

} // namespace

Result<CacheState>
measure_cache()
{
  TRY_ASSIGN(const auto parts, find_cache_parts());
  return CacheState{.parts = parts, .kept = use_of_parts(parts, false)};
}

Result<CacheState>
clear_cache(bool with_work, Progress& progress)
{
  const Path cache = cache_directory();
  if (!is_folder(cache)) {
    return CacheState();
  }
  TRY_ASSIGN(const File lock, wait_for_lock(cache_lock_file(), progress));
  TRY(mark_cache_around(cache / "tmp")); // what told it from the user's folders may go now
  TRY_ASSIGN(auto parts, find_cache_parts());
  // A build takes from several parts, and for hours.
  const bool is_building = has_held_lock(cache / "build") || has_held_lock(cache / "toolchain", 0);
  for (CachePart& part : parts) {
    if (with_work || !part.is_work) {
      part.is_in_use = part.name == "tmp" ? has_held_lock(cache / "tmp", 0)
                                          : is_building || is_locked(cache / (part.name + ".lock"));
      part.is_cleared = !part.is_in_use;
    }
  }
  const DiskUse cleared = use_of_parts(parts, true);
  remove_abandoned_temporary_folders(); // a run may start at any time, so it takes each one's lock
  for (const CachePart& part : parts) {
    if (!part.is_cleared || part.name == "tmp") {
      continue;
    }
    for (const Path& entry : part.entries) {
      TRY(remove_tree(entry));
    }
    if (file_status(cache / part.name, false).kind == FileKind::directory) {
      best_effort(remove_entry(cache / part.name)); // if it is empty
    }
  }
  return CacheState{.parts = parts, .kept = use_of_parts(parts, false), .cleared = cleared};
}

} // namespace oldflame

#include "apply/cache.hpp"

#include "apply/install.hpp"
#include "base/file_lock.hpp"
#include "base/temporary_folder.hpp"

namespace oldflame {
namespace {

std::vector<CachePart>
known_cache_parts()
{
  return {{"wheels", "PyTorch's wheels, as downloaded and as relabelled", false},
          {"uv", "packages that uv has unpacked", false},
          {"pip", "packages that pip has downloaded", false},
          {"conda", "packages from conda-forge", false},
          {"tools", "uv and pip themselves", false},
          {"downloads", "archives of toolchains", false},
          {"logs", "what pip and uv printed", false},
          {"tmp", "temporary files", false},
          {"lowered", "kernels compiled for a 3.0 card", true},
          {"toolchain", "toolchains for building", true},
          {"build", "source builds", true},
          {"sccache", "compiled files", true},
          {"ccache", "compiled files", true}};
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

Result<std::vector<CachePart>>
measure_cache()
{
  std::vector<CachePart> parts;
  for (CachePart& part : known_cache_parts()) {
    if (!is_folder(cache_directory() / part.name)) {
      continue;
    }
    TRY_ASSIGN(const Paths files, files_under(cache_directory() / part.name));
    for (const Path& file : files) {
      part.bytes += file_status(file, false).size;
    }
    if (!files.empty()) {
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

Result<std::vector<CachePart>>
clear_cache(bool with_work, Progress& progress)
{
  TRY_ASSIGN(auto parts, measure_cache());
  if (parts.empty()) {
    return parts;
  }
  TRY_ASSIGN(const File lock, wait_for_lock(cache_lock_file(), progress));
  // A build takes from several parts, and for hours.
  const bool is_building =
    has_held_lock(cache_directory() / "build") || has_held_lock(cache_directory() / "toolchain", 0);
  for (CachePart& part : parts) {
    const Path folder = cache_directory() / part.name;
    if (part.is_work && !with_work) {
      continue;
    }
    if (part.name == "tmp") {
      remove_abandoned_temporary_folders();
      part.is_cleared = true;
      continue;
    }
    part.is_in_use = is_building || is_locked(to_path(to_text(folder) + ".lock"));
    if (!part.is_in_use) {
      TRY(remove_tree(folder));
      part.is_cleared = true;
    }
  }
  return parts;
}

} // namespace oldflame

#include "base/temporary_folder.hpp"

#include "base/pattern.hpp"
#include "base/system.hpp"

#include <atomic>
#include <random>

namespace oldflame {
namespace {

// A folder is held through the lock on the file of its name and this ending.
constexpr std::string_view k_held_ending = ".lock";

Path
lock_beside(const Path& folder)
{
  return to_path(to_text(folder) + std::string(k_held_ending));
}

// If a virus scanner still holds a file of it, the lock stays to show a later run whose it is.
void
remove_held_folder(const Path& folder)
{
  best_effort(remove_tree(folder).and_then([&] { return remove_entry(lock_beside(folder)); }));
}

} // namespace

bool
is_temporary_entry(const Path& entry)
{
  static const Pattern k_name(R"(^(\d+-\d+)(?:\.lock)?$)");
  const std::string name = to_text(entry.filename());
  const std::string_view folder = k_name.group(name);
  // The lock is made before its folder and removed after it. A user's "2024-01" has none.
  return !folder.empty() && is_file(lock_beside(entry.parent_path() / to_path(folder)));
}

void
remove_abandoned_temporary_folders()
{
  const Path parent = cache_directory() / "tmp";
  for (const auto& entry : list_directory(parent)) {
    Path folder = parent / to_path(entry.name);
    if (!entry.name.ends_with(k_held_ending) || !is_temporary_entry(folder)) {
      continue;
    }
    folder.replace_extension();
    auto lock = File::open(lock_beside(folder), File::Mode::update);
    if (lock && lock->try_lock()) {
      remove_held_folder(folder);
    }
  }
}

TemporaryFolder::TemporaryFolder(File lock, Path path)
  : m_lock(std::move(lock)), m_path(std::move(path))
{
}

TemporaryFolder::TemporaryFolder(TemporaryFolder&& other) noexcept
  : m_lock(std::move(other.m_lock)), m_path(std::exchange(other.m_path, {}))
{
}

TemporaryFolder::~TemporaryFolder()
{
  if (!m_path.empty()) {
    remove_held_folder(m_path);
  }
}

Result<TemporaryFolder>
TemporaryFolder::create()
{
  static std::atomic<uint64_t> count = 0;
  remove_abandoned_temporary_folders();
  best_effort(make_directories(cache_directory() / "tmp"));
  while (true) {
    Path folder = cache_directory() / "tmp" / fmt::format("{}-{}", process_id(), ++count);
    if (exists_at(folder)) { // it is someone else's
      continue;
    }
    auto opened = File::open(lock_beside(folder), File::Mode::update);
    if (!opened) { // as in a container whose home folder is read-only
      std::error_code ignored;
      folder = std::filesystem::temp_directory_path(ignored)
               / fmt::format("oldflame-{}-{}", process_id(), std::random_device()());
      opened = File::open(lock_beside(folder), File::Mode::update);
    }
    TRY_ASSIGN(File lock, std::move(opened));
    if (lock.try_lock() && lock.is_at(lock_beside(folder))) {
      TRY(make_directory(folder));
      return TemporaryFolder(std::move(lock), folder);
    }
  }
}

const Path&
TemporaryFolder::path() const
{
  return m_path;
}

} // namespace oldflame

#pragma once

#include "base/files.hpp"
#include "base/progress.hpp"
#include "journal/journal_entry.hpp"

namespace oldflame {

// Whether a change to the environment is under way or was cut off. It changes nothing, and takes
// what it cannot read for such a change.
bool is_interrupted(const Path& root);

// The right to change an environment. The lock is inside it, so it holds for every user and cache.
// Letting go leaves nothing behind, not even a folder that was made only to be locked.
class LockedEnvironment
{
public:
  // Waits for the lock, then takes back or finishes whatever an earlier run left half done.
  static Result<LockedEnvironment> lock(const Path& root, Progress& progress);

  LockedEnvironment(LockedEnvironment&& other) noexcept;
  LockedEnvironment& operator=(LockedEnvironment&&) = delete;
  ~LockedEnvironment();

  const Path& root() const;

  // Where to make files that are to go into the environment. Its maker has to create it; it goes
  // with the lock.
  Path staging_folder() const;

  // The packages of an install, or of its undoing, that lock() found cut off and has taken back.
  const std::optional<Strings>& recovered_install() const;

  // Marks the folder as a new environment that is not finished, and `names` in it as its parts.
  // Until keep_new() they are removed by remove_new(), or else by the next lock().
  Result<> begin_new(const Strings& names);
  Result<> keep_new();
  Result<> remove_new();

private:
  LockedEnvironment(Path root, File lock, uint64_t made_folders);

  Result<> recover(Progress& progress);

  Path m_root;
  std::optional<File> m_lock;
  uint64_t m_made_folders; // the root, and how many above it, that did not exist
  std::optional<Strings> m_recovered_install;
};

// Takes back an entry that was cut off or has failed, sparing what has come since.
Result<> abandon_entry(const Path& root, JournalEntry entry);

} // namespace oldflame

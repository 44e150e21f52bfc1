#pragma once

#include "journal/locked_environment.hpp"

namespace oldflame {

struct FileChange
{
  Path path;
  Path staged = {};         // the file that is moved there; if empty, `path` is removed
  std::string package = {}; // that it comes or goes with
  std::string hash = {};    // of `staged`, if no package's record has it; worked out if need be
};

// A change to an environment that can be taken back. Each step is written into the journal before
// it is made, and what it displaces is moved or linked there, which costs no space. One that is
// neither committed nor rolled back is taken back by the next lock.
class Transaction
{
public:
  // `site_packages` may be empty for a change that adds and removes no package.
  Transaction(LockedEnvironment& environment, ChangeKind kind, const Path& site_packages);

  // Makes the changes, removals first. A file that is replaced is at no time missing, on a disk
  // that has hard links.
  Result<> apply(const std::vector<FileChange>& changes);

  // Before another program changes these packages and may write these files. That program must
  // replace files and never write into them, but for those in `appended_to`.
  Result<> open_for(const Strings& packages, const Paths& files, const Paths& appended_to);

  // After that program has ended well.
  Result<> close();

  // Keeps the changes, and the way back.
  Result<> commit();

  // Keeps the changes alone.
  Result<> commit_for_good();

  Result<> roll_back();

  bool has_changes() const;

  // As LockedEnvironment's.
  const Path& staging_folder() const;

private:
  Result<> note_packages_before();
  Result<> note_packages_after();
  Paths forget_untouched_files();
  // The entry's row for the path, and whether it is new.
  Result<std::pair<size_t, bool>> list_file(const Path& path, const std::string& package);

  Path m_root;
  Path m_staging;
  JournalEntry m_entry;
  std::map<std::string, size_t> m_rows; // by path
  size_t m_saved_count = 0;
  bool m_is_written = false;
};

} // namespace oldflame

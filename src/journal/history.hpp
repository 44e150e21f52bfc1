#pragma once

#include "base/disk_use.hpp"
#include "journal/locked_environment.hpp"

// An environment's journal as its user sees it.

namespace oldflame {

struct VersionChange
{
  std::string name;
  std::optional<std::string> before; // its version, which may be empty; nothing if it was not there
  std::optional<std::string> after;
};

struct PastChange
{
  ChangeKind kind;
  bool is_finished;
  std::optional<int64_t> time;
  std::vector<VersionChange> packages;
  Paths files; // that belong to no package of the change: settings, and retargeted libraries
  DiskUse kept;
};

// Oldest first. It changes nothing.
Result<std::vector<PastChange>> read_history(const Path& root);

// Of the files that are kept in order to undo. It changes nothing.
DiskUse kept_for_undoing(const Path& root);

// Removes those files. The changes stay, and can no longer be undone.
Result<> forget_history(LockedEnvironment& environment);

} // namespace oldflame

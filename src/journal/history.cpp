#include "journal/history.hpp"

#include "journal/later_changes.hpp"

namespace oldflame {
namespace {

Result<std::vector<VersionChange>>
packages_changed_by(const Path& root, const JournalEntry& entry)
{
  std::map<std::string, VersionChange> by_name;
  for (const JournalFile& file : entry.files) {
    if (const auto version = version_in_path(entry, file)) {
      VersionChange& change = by_name[file.package];
      if (!file.saved.empty()) {
        change.before = version;
      }
      if (file.saved.empty() || !file.hash.empty()) {
        change.after = version;
      }
    }
  }
  // Where a record was replaced by one of the same name, an entry of format 2 does not say so.
  TRY_ASSIGN(const PackagesByOrigin packages, sort_by_origin(root, entry));
  for (const InstalledPackage& package : packages.brought) {
    by_name[package.name].after = package.version;
  }
  std::vector<VersionChange> changes;
  for (auto& [name, change] : by_name) {
    change.name = name;
    changes.push_back(std::move(change));
  }
  return changes;
}

} // namespace

Result<std::vector<PastChange>>
read_history(const Path& root)
{
  TRY_ASSIGN(const auto entries, read_journal(root));
  std::vector<PastChange> history;
  for (const JournalEntry& entry : entries) {
    TRY_ASSIGN(auto packages, packages_changed_by(root, entry));
    history.push_back({.kind = entry.kind,
                       .is_finished = entry.state == ChangeState::done,
                       .time = entry.time,
                       .packages = std::move(packages),
                       .files = settings_of(root, entry),
                       .kept = disk_use({entry.folder})});
  }
  return history;
}

DiskUse
kept_for_undoing(const Path& root)
{
  const Path state = root / k_state_folder;
  return disk_use({state / "journal", state / "undo", state / "retarget"}); // the last are 0.1.0's
}

Result<>
forget_history(LockedEnvironment& environment)
{
  TRY_ASSIGN(const auto entries, read_journal(environment.root()));
  // Oldest first, so that what an interruption leaves can still be undone.
  for (const JournalEntry& entry : entries) {
    TRY(discard_entry(entry.folder));
  }
  return {};
}

} // namespace oldflame

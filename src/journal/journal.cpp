#include "journal/journal.hpp"

#include "journal/package_records.hpp"
#include "journal/take_back.hpp"

namespace oldflame {
Result<std::vector<FileChange>>
changes_for(const LockedEnvironment& environment, const std::vector<Replacement>& replacements)
{
  std::vector<FileChange> changes;
  std::vector<HashChange> hashes;
  for (const Replacement& replacement : replacements) {
    FileChange change = {.path = (environment.root() / replacement.path).lexically_normal(),
                         .staged = replacement.staged,
                         .hash = replacement.hash};
    if (change.hash.empty()) {
      TRY_ASSIGN(change.hash, record_hash_of(change.staged));
    }
    if (is_file(change.path)) {
      TRY(copy_permissions(change.path, change.staged));
      hashes.push_back(
        {.file = change.path, .hash = change.hash, .size = file_status(change.staged).size});
    }
    changes.push_back(std::move(change));
  }
  TRY_ASSIGN(const auto records, records_with(environment.root(), hashes));
  for (const auto& [record, text] : records) {
    const Path staged = environment.staging_folder() / fmt::format("RECORD-{}", changes.size());
    TRY(write_file(staged, text));
    TRY(copy_permissions(record, staged));
    changes.push_back({.path = record, .staged = staged});
  }
  return changes;
}

Result<>
replace_files(LockedEnvironment& environment, const std::vector<Replacement>& replacements)
{
  TRY_ASSIGN(const auto changes, changes_for(environment, replacements));
  Transaction transaction(environment, ChangeKind::retarget, {});
  auto done = transaction.apply(changes).and_then([&] { return transaction.commit(); });
  if (!done) {
    best_effort(transaction.roll_back()); // or else the next lock does it
  }
  return done;
}

Result<Strings>
undo_retargeting(const Path& root, std::span<const JournalEntry> entries)
{
  Strings restored;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (entry->kind == ChangeKind::install) {
      continue;
    }
    TRY_ASSIGN(const TakenBack taken, take_back(root, *entry));
    for (const std::string& path : taken.restored_files) {
      if (!path.ends_with("/RECORD")) {
        add_once(restored, path);
      }
    }
  }
  return restored;
}

Result<Strings>
undo_replacements(LockedEnvironment& environment)
{
  TRY_ASSIGN(const auto entries, read_journal(environment.root()));
  return undo_retargeting(environment.root(), entries);
}

} // namespace oldflame

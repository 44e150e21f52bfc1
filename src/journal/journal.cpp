#include "journal/journal.hpp"

#include "journal/package_records.hpp"
#include "journal/take_back.hpp"

namespace oldflame {
namespace {

// Takes back the retargeting among `entries`, newest first.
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

} // namespace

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
undo_replacements(LockedEnvironment& environment)
{
  TRY_ASSIGN(const auto entries, read_journal(environment.root()));
  return undo_retargeting(environment.root(), entries);
}

Result<Undone>
undo_last_install(LockedEnvironment& environment, const UndoRequest& request)
{
  const Path& root = environment.root();
  if (environment.recovered_install()) {
    return Undone{.restored = *environment.recovered_install()};
  }
  TRY_ASSIGN(const auto entries, read_journal(root));
  const auto last =
    std::ranges::find(entries.rbegin(), entries.rend(), ChangeKind::install, &JournalEntry::kind);
  if (last == entries.rend()) {
    return refusal("oldflame has made no install in {} that it could undo", root);
  }
  JournalEntry entry = *last;
  // What was retargeted since is oldflame's own doing, and not a change of the user's.
  JournalEntry as_retargeted = entry;
  for (auto later = last.base(); later != entries.end(); ++later) {
    as_retargeted.records_after.insert(later->records_after.begin(), later->records_after.end());
  }
  TRY_ASSIGN(LaterChanges changes, find_later_changes(root, as_retargeted, request.pytorch_names));
  if (!changes.broken.empty()) {
    TRY_ASSIGN(const bool is_confirmed, request.confirm(changes.broken));
    if (!is_confirmed) {
      return refusal("nothing was undone, because {}", join_prose(changes.broken, "and"));
    }
  }
  TRY(undo_retargeting(root, {last.base(), entries.end()}));
  // Looked at again, now that each RECORD is as the install left it.
  TRY_ASSIGN(changes, find_later_changes(root, entry, request.pytorch_names));

  Undone undone = {.restored = {}};
  if (request.spares_nothing) {
    entry.is_open = true;
  } else {
    undone.changed = changes.changed;
    undone.needed = changes.needed;
  }
  entry.spared = undone.changed;
  for (const auto& [name, user] : undone.needed) {
    entry.spared.push_back(name);
  }
  for (const std::string& name : entry.packages) {
    if (!has(entry.spared, name)) {
      undone.restored.push_back(name);
    }
  }
  TRY_ASSIGN(const TakenBack taken, take_back(root, entry));
  for (const std::string& path : taken.edited_files) {
    undone.edited_files.push_back((root / to_path(path)).lexically_normal());
  }
  return undone;
}

} // namespace oldflame

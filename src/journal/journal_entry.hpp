#pragma once

#include "python/environment.hpp"

#include <set>

// One change to an environment, as its journal keeps it. docs/formats.md describes the format.
// Paths are relative to the environment, so that an application's folder can be moved.

namespace oldflame {

enum class ChangeKind
{
  install,
  retarget
};

enum class ChangeState
{
  changing, // files are being moved, or the result has not passed its checks yet
  done,
  undoing
};

struct JournalFile
{
  std::string path;
  std::string saved = {};   // where the entry keeps what was there; empty if nothing was
  std::string package = {}; // that it came with. It is put back or spared with that package.
  std::string hash = {};    // of what was put there, where no package's record has it
};

struct JournalEntry
{
  Path folder;
  ChangeKind kind = ChangeKind::install;
  ChangeState state = ChangeState::changing;
  std::optional<int64_t> time = {}; // in seconds since 1970; not in format 2
  std::string site_packages = {};
  std::set<std::string> packages = {}; // that were added, replaced or removed

  // Fingerprints of all the packages before the change, and of those that it brought. A package
  // with neither came later.
  std::set<std::string> records_before = {};
  std::set<std::string> records_after = {};

  // Another program is making the change, so whatever bears one of `packages` is taken as its work.
  bool is_open = false;

  Strings spared = {}; // while undoing: the packages that stay
  std::vector<JournalFile> files = {};
  Strings made_folders = {};
};

// Oldest first. It does not see records of format 1; see migrate_journal.
Result<std::vector<JournalEntry>> read_journal(const Path& root);

// For an entry after all the others.
Path next_entry_folder(const Path& root);

Result<> write_entry(const JournalEntry& entry);

// Gives the entry that state by an empty file, which even a full disk has room for.
Result<> mark_as_undoing(const Path& folder);

// The record goes first: without it, what remains of the folder is only litter.
Result<> discard_entry(const Path& folder);

// Turns undo and retarget records of format 1 into entries, and clears litter.
Result<> migrate_journal(const Path& root);

// Changes whenever the package is installed anew as something else.
Result<std::string> fingerprint_of(const InstalledPackage& package);

// The same for all installs of one wheel, whatever notes and scripts each installer has added.
// Empty for a package without a RECORD.
std::string contents_fingerprint_of(const InstalledPackage& package);

// As RECORD spells it.
Result<std::string> record_hash_of(const Path& file);

std::string path_in_journal(const Path& root, const Path& path);

Path place_in(const Path& root, const JournalFile& file);

// The files that oldflame itself has written, and that are part of no package of the entry.
Paths settings_of(const Path& root, const JournalEntry& entry);

// Only settings, such as a launcher or a project's file, may be outside the environment.
bool may_be_journalled(const JournalFile& file);

// The version that the file's path gives its package, if it is one of that package's records.
std::optional<std::string> version_in_path(const JournalEntry& entry, const JournalFile& file);

constexpr const char* k_kept_wheels_folder = "oldflame-wheels";

} // namespace oldflame

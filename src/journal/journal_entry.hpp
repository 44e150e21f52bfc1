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
  std::string hash = {};    // for a file of no package: what was put there, as RECORD spells it
};

struct JournalEntry
{
  Path folder;
  ChangeKind kind = ChangeKind::install;
  ChangeState state = ChangeState::changing;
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

// Oldest first. It reads the entries of this format only; see migrate_journal.
Result<std::vector<JournalEntry>> read_journal(const Path& root);

// For an entry after all the others.
Path next_entry_folder(const Path& root);

Result<> write_entry(const JournalEntry& entry);

// The record goes first: without it, what remains of the folder is only litter.
Result<> discard_entry(const Path& folder);

// Turns undo and retarget records of format 1 into entries, and clears litter.
Result<> migrate_journal(const Path& root);

// Changes whenever the package is installed anew as something else.
Result<std::string> fingerprint_of(const InstalledPackage& package);

// As RECORD spells it.
Result<std::string> record_hash_of(const Path& file);

std::string path_in_journal(const Path& root, const Path& path);

// Whether an entry may name the path. Outside the environment it may name only the two things that
// oldflame writes into a project.
bool may_be_journalled(const std::string& path);

constexpr const char* k_kept_wheels_folder = "oldflame-wheels";

} // namespace oldflame

#pragma once

#include "journal/journal_entry.hpp"

// Undoing one entry of the journal, and sparing what came after it.

namespace oldflame {

struct TakenBack
{
  Strings restored_files; // of no package
  Strings edited_files;   // of no package, and left alone because they have changed since
};

// Puts back all but the packages in `entry.spared` and the files that a later entry has replaced,
// whose earlier files stay in the journal. It marks the entry first, and is safe to repeat after an
// interruption.
Result<TakenBack> take_back(const Path& root, JournalEntry entry);

// Removes those of the folders that hold nothing, and then their parents, up to site-packages.
void remove_empty_folders(const std::set<Path>& folders, const Path& root, const Path& keep);

// Fails if a running program holds one of the files that it could have loaded.
Result<> require_not_loaded(const Path& file);

} // namespace oldflame

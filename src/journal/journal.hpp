#pragma once

#include "journal/transaction.hpp"

// The one journal of an environment: what `install`, `fix` and in-place retargeting have changed,
// newest last, and the files that they displaced.

namespace oldflame {

struct Replacement
{
  Path path;             // in the environment; it is added if nothing is there
  Path staged;           // the new file, in the staging folder
  std::string hash = {}; // of the new file, as RECORD spells it; worked out where empty
};

// The changes that make these replacements, in order, and keep pip's records true.
Result<std::vector<FileChange>> changes_for(const LockedEnvironment& environment,
                                            const std::vector<Replacement>& replacements);

// Makes all of them, as one entry of the kind `retarget`, or none.
Result<> replace_files(LockedEnvironment& environment,
                       const std::vector<Replacement>& replacements);

// Takes those entries back, but for files that have changed since. Returns the paths put back.
Result<Strings> undo_replacements(LockedEnvironment& environment);

// The same for those among `entries`, newest first.
Result<Strings> undo_retargeting(const Path& root, std::span<const JournalEntry> entries);

} // namespace oldflame

#pragma once

#include "cli/command.hpp"
#include "journal/history.hpp"

// Words for what oldflame has changed in an environment, and for the space that things take.

namespace oldflame {

Subcommand history_command();

// How much the environment keeps in order to undo, and the command that frees it. Empty if that is
// next to nothing.
std::string kept_files_text(const Path& root, const DiskUse& kept);

// A row for each, with its two versions.
std::string package_changes_text(const std::vector<VersionChange>& changes);
Json package_changes_json(const std::vector<VersionChange>& changes);

// The names of files that belong to no package of a change. Empty for none.
std::string other_files_text(const Paths& files);

// "Freed 5.8 GB.", and what stays in use under other names.
std::string freed_text(const DiskUse& removed);

// How much of it removing would not free. Empty for none.
std::string shared_text(const DiskUse& use);

} // namespace oldflame

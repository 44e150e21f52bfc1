#pragma once

#include "journal/journal_entry.hpp"

// What has happened in an environment since an entry of its journal was made.

namespace oldflame {

// The installed packages, by where they come from.
struct PackagesByOrigin
{
  std::vector<InstalledPackage> earlier; // as they were before the entry
  std::vector<InstalledPackage> brought; // by the entry, or by an installer again from one wheel
  std::vector<InstalledPackage> later;
};

Result<PackagesByOrigin> sort_by_origin(const Path& root, const JournalEntry& entry);

// The packages that the entry has displaced. Their metadata is the saved copy, if there is one.
std::vector<InstalledPackage> saved_packages(const JournalEntry& entry);

// The files that taking the entry back would remove or write over, and that hold something which
// neither an installer nor oldflame has put there. Each has the packages that list it, if any.
using EditedFiles = std::map<Path, Strings>;
Result<EditedFiles> find_edited_files(const Path& root, const JournalEntry& entry);

// Copies them into a new folder of the environment, and returns that.
Result<Path> set_aside(const Path& root, const Paths& files);

struct UnmetNeed
{
  std::string package;
  std::string needed;
  std::string text; // "flask 3.0 needs jinja2>=3.1"
};

// What the packages that stay ask of those that the entry has brought.
struct LaterNeeds
{
  // Added by the entry, and needed by a package that stays: the name, and that package.
  std::map<std::string, std::string> needed;

  // Where what undoing puts back would not do.
  std::vector<UnmetNeed> broken;
};

// `changed` are the entry's own packages that stay. `never_spared` are those that undoing is about,
// so that a need for one counts as `broken`.
Result<LaterNeeds> find_later_needs(const JournalEntry& entry,
                                    const PackagesByOrigin& packages,
                                    const Strings& changed,
                                    const Strings& never_spared);

} // namespace oldflame

#include "journal/later_changes.hpp"

#include "base/parallel.hpp"
#include "python/conda_record.hpp"
#include "python/requirements.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

constexpr const char* k_set_aside_folder = "oldflame-edited-files";

// What is on record of one file of the environment.
struct KnownFile
{
  Strings packages = {};
  Strings hashes = {}; // of all that has been put there, as RECORD spells them
};

using KnownFiles = std::map<Path, KnownFile>;

Result<>
note_files_of(const InstalledPackage& package, KnownFiles& known)
{
  TRY_ASSIGN(const Paths files, package.files());
  for (const Path& file : files) {
    add_once(known[file].packages, package.name);
  }
  std::vector<RecordRow> rows;
  if (package.from_conda) {
    TRY_ASSIGN(rows, conda_file_hashes(package));
  } else if (package.record.filename() == "RECORD") {
    TRY_ASSIGN(rows, read_file(package.record).map(parse_record));
  }
  for (const RecordRow& row : rows) {
    if (row.hash.starts_with("sha256=")) {
      const Path file = package.record.parent_path().parent_path() / to_path(row.path);
      known[file.lexically_normal()].hashes.push_back(row.hash.substr(0, row.hash.find('=', 7)));
    }
  }
  return {};
}

Result<KnownFiles>
read_known_files(const Path& root, const JournalEntry& entry)
{
  KnownFiles known;
  for (const auto& package : installed_packages(root, root / to_path(entry.site_packages))) {
    TRY(note_files_of(package, known));
  }
  TRY_ASSIGN(const auto entries, read_journal(root));
  for (auto later = entries.rbegin(); later != entries.rend(); ++later) {
    for (const JournalFile& file : later->files) {
      if (!file.hash.empty()) {
        known[place_in(root, file)].hashes.push_back(file.hash);
      }
    }
    if (later->folder == entry.folder) {
      break;
    }
  }
  return known;
}

// Python and the installers write these again as they see fit.
bool
is_made_by_tools(const Path& file)
{
  return file.extension() == ".pyc" || file.parent_path().extension() == ".dist-info"
         || file.parent_path().filename() == "conda-meta";
}

// `saved` is the copy of what was there before, if there is one.
Result<bool>
is_edited(const Path& file, const KnownFile& known, const Path& saved)
{
  TRY_ASSIGN(const std::string hash, record_hash_of(file));
  if (has(known.hashes, hash)) {
    return false;
  }
  if (saved.empty() || file_status(saved).size != file_status(file).size) {
    return true;
  }
  TRY_ASSIGN(const std::string earlier, record_hash_of(saved));
  return hash != earlier;
}

Result<std::vector<Requirement>>
needs_of(const InstalledPackage& package)
{
  return package.from_conda ? conda_requirements(package) : requirements_of(package);
}

} // namespace

Result<PackagesByOrigin>
sort_by_origin(const Path& root, const JournalEntry& entry)
{
  PackagesByOrigin sorted;
  if (entry.kind == ChangeKind::retarget) {
    return sorted;
  }
  const Path site_packages = root / to_path(entry.site_packages);
  TRY(require_readable(root, site_packages));
  std::set<std::string> paths;
  for (const JournalFile& file : entry.files) {
    paths.insert(file.path);
  }
  for (InstalledPackage& package : installed_packages(root, site_packages)) {
    TRY_ASSIGN(const std::string fingerprint, fingerprint_of(package));
    const bool is_named = entry.packages.contains(package.name);
    // A .dist-info folder that is only partly moved shows through its METADATA.
    const bool is_half_moved =
      package.record == package.metadata && paths.contains(path_in_journal(root, package.record));
    const bool is_only_retargeted = !is_named && entry.records_after.contains(fingerprint);
    if (entry.records_before.contains(fingerprint) || is_half_moved || is_only_retargeted) {
      sorted.earlier.push_back(std::move(package));
    } else if (is_named
               && (entry.is_open || entry.records_after.contains(fingerprint)
                   || entry.records_after.contains(contents_fingerprint_of(package)))) {
      sorted.brought.push_back(std::move(package));
    } else {
      sorted.later.push_back(std::move(package));
    }
  }
  return sorted;
}

std::vector<InstalledPackage>
saved_packages(const JournalEntry& entry)
{
  std::map<std::string, InstalledPackage> by_name;
  for (const JournalFile& file : entry.files) {
    const auto version = version_in_path(entry, file);
    if (!version || file.saved.empty()) {
      continue;
    }
    InstalledPackage& package = by_name[file.package];
    package.name = file.package;
    package.version = *version;
    if (file.path.ends_with("/METADATA")) {
      package.metadata = entry.folder / to_path(file.saved);
    }
  }
  std::vector<InstalledPackage> packages;
  packages.reserve(by_name.size());
  for (auto& [name, package] : by_name) {
    packages.push_back(std::move(package));
  }
  return packages;
}

Result<EditedFiles>
find_edited_files(const Path& root, const JournalEntry& entry)
{
  TRY_ASSIGN(KnownFiles known, read_known_files(root, entry));
  std::map<Path, Path> suspects; // each with its saved copy
  for (const auto& [file, facts] : known) {
    const bool goes = std::ranges::any_of(
      facts.packages, [&](const std::string& name) { return entry.packages.contains(name); });
    if (goes && !facts.hashes.empty() && is_within(file, root)) {
      suspects[file] = Path();
    }
  }
  for (const JournalFile& file : entry.files) {
    const Path place = place_in(root, file);
    const Path saved = file.saved.empty() ? Path() : entry.folder / to_path(file.saved);
    const bool is_in_the_way = !saved.empty() && known[place].packages.empty() && file.hash.empty();
    // In a change that was cut off, a file may not have been replaced yet.
    const bool is_unsure = entry.state != ChangeState::done
                           && (!file.hash.empty() || (!saved.empty() && !exists_at(saved)));
    if (is_unsure) {
      suspects.erase(place);
    } else if (suspects.contains(place) || (is_in_the_way && entry.state == ChangeState::done)) {
      suspects[place] = saved;
    }
  }
  std::erase_if(suspects, [](const auto& suspect) {
    return is_made_by_tools(suspect.first) || !is_file(suspect.first);
  });

  const std::vector<std::pair<Path, Path>> list(suspects.begin(), suspects.end());
  std::vector<Result<bool>> verdicts(list.size());
  parallel_for(list.size(), [&](size_t index) {
    const auto& [file, saved] = list[index];
    verdicts[index] = is_edited(file, known.at(file), saved);
  });
  EditedFiles edited;
  for (size_t index = 0; index < list.size(); ++index) {
    TRY_ASSIGN(const bool differs, verdicts[index]);
    if (differs) {
      edited[list[index].first] = known.at(list[index].first).packages;
    }
  }
  return edited;
}

Result<Path>
set_aside(const Path& root, const Paths& files)
{
  Path folder = root / k_set_aside_folder;
  for (int number = 2; exists_at(folder); ++number) {
    folder = root / fmt::format("{}-{}", k_set_aside_folder, number);
  }
  for (const Path& file : files) {
    TRY(duplicate_file(file, folder / file.lexically_relative(root)));
  }
  return folder;
}

Result<LaterNeeds>
find_later_needs(const JournalEntry& entry,
                 const PackagesByOrigin& packages,
                 const Strings& changed,
                 const Strings& never_spared)
{
  std::vector<InstalledPackage> staying;
  std::vector<InstalledPackage> going;
  for (const auto* group : {&packages.brought, &packages.later}) {
    for (const InstalledPackage& package : *group) {
      const bool goes = entry.packages.contains(package.name) && !has(changed, package.name);
      (goes ? going : staying).push_back(package);
    }
  }
  LaterNeeds found;
  const auto saved = saved_packages(entry);
  for (size_t next = 0; next < staying.size(); ++next) {
    const InstalledPackage package = staying[next];
    TRY_ASSIGN(const auto requirements, needs_of(package));
    for (const Requirement& requirement : requirements) {
      const std::string& name = requirement.name;
      if (find_package(going, name) == nullptr || requirement.applies({}) == false
          || found.needed.contains(name)) {
        continue;
      }
      const InstalledPackage* earlier = find_package(saved, name);
      if (earlier == nullptr && !has(never_spared, name)) {
        found.needed[name] = package.name;
        std::ranges::copy_if(going, std::back_inserter(staying), [&](const auto& other) {
          return other.name == name;
        });
      } else if (earlier == nullptr || !requirement.allows(earlier->version)) {
        found.broken.push_back(
          {package.name,
           name,
           fmt::format("{} {} needs {}", package.name, package.version, requirement.text())});
      }
    }
  }
  return found;
}

} // namespace oldflame

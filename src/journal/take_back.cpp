#include "journal/take_back.hpp"

#include "base/system.hpp"
#include "python/requirements.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

// The installed packages, by where they come from.
struct PackagesByOrigin
{
  std::vector<InstalledPackage> earlier; // as they were before the entry
  std::vector<InstalledPackage> brought; // by the entry
  std::vector<InstalledPackage> later;
};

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
    } else if (is_named && (entry.is_open || entry.records_after.contains(fingerprint))) {
      sorted.brought.push_back(std::move(package));
    } else {
      sorted.later.push_back(std::move(package));
    }
  }
  return sorted;
}

// Only a file that is newer than the entry is read. One that a later package has written too is
// not the user's doing.
Result<bool>
was_edited(const InstalledPackage& package, const Path& entry_record, const std::set<Path>& shared)
{
  if (package.record.filename() != "RECORD") {
    return false;
  }
  const uint64_t installed = file_status(entry_record).modified;
  TRY_ASSIGN(const std::string text, read_file(package.record));
  for (const RecordRow& row : parse_record(text)) {
    const Path file = package.record.parent_path().parent_path() / to_path(row.path);
    if (row.hash.starts_with("sha256=") && file.extension() != ".pyc"
        && file_status(file).modified > installed && is_file(file)
        && !shared.contains(file.lexically_normal())) {
      TRY_ASSIGN(const std::string hash, record_hash_of(file));
      if (hash != row.hash) {
        return true;
      }
    }
  }
  return false;
}

// The version of each package that the entry has saved; empty where no .dist-info folder names it.
std::map<std::string, std::string>
saved_versions(const JournalEntry& entry)
{
  std::map<std::string, std::string> versions;
  for (const JournalFile& file : entry.files) {
    if (file.saved.empty() || file.package.empty()) {
      continue;
    }
    const Path info = to_path(file.path).parent_path();
    const std::string stem = to_text(info.stem());
    if (info.extension() == ".dist-info") {
      versions[file.package] = stem.substr(stem.find('-') + 1);
    } else if (info.filename() == "conda-meta" || contains(file.path, ".egg")) {
      versions.emplace(file.package, "");
    }
  }
  return versions;
}

// Undoing a later install brings these back, so an earlier entry has to keep its own for then.
Result<std::set<std::string>>
paths_replaced_later(const Path& root, const JournalEntry& entry)
{
  std::set<std::string> paths;
  if (entry.kind == ChangeKind::install) { // installs are undone newest first
    return paths;
  }
  TRY_ASSIGN(const auto entries, read_journal(root));
  for (auto later = entries.rbegin(); later != entries.rend() && later->folder != entry.folder;
       ++later) {
    for (const JournalFile& file : later->files) {
      paths.insert(file.path);
    }
  }
  return paths;
}

class Reversal
{
public:
  Reversal(Path root, JournalEntry entry) : m_root(std::move(root)), m_entry(std::move(entry))
  {
  }

  // Decides what happens to each file. Nothing is changed yet.
  Result<>
  prepare()
  {
    TRY_ASSIGN(const auto held, paths_replaced_later(m_root, m_entry));
    TRY_ASSIGN(const PackagesByOrigin packages, sort_by_origin(m_root, m_entry));
    std::set<Path> protected_files;
    std::vector<InstalledPackage> leaving;
    for (const auto* group : {&packages.brought, &packages.later}) {
      for (const InstalledPackage& package : *group) {
        if (m_entry.packages.contains(package.name) && !has(m_entry.spared, package.name)) {
          leaving.push_back(package);
        } else {
          TRY_ASSIGN(const Paths files, package.files());
          protected_files.insert(files.begin(), files.end());
        }
      }
    }
    for (const JournalFile& file : m_entry.files) {
      TRY(decide(file, held, protected_files));
    }
    return add_unlisted(leaving, packages.earlier, protected_files);
  }

  Result<TakenBack>
  carry_out()
  {
    // From here on the entry lists only what is to be done, and what stays in it afterwards.
    const JournalEntry afterwards = remainder();
    m_entry.state = ChangeState::undoing;
    m_entry.files = m_to_undo;
    append(m_entry.files, m_staying);
    TRY(write_entry(m_entry));

    TRY(remove_files());
    for (const JournalFile& file : m_to_undo) {
      const Path saved = m_entry.folder / to_path(file.saved);
      if (!file.saved.empty() && exists_at(saved)) {
        TRY(make_directories(place_of(file).parent_path()));
        TRY(move_file(saved, place_of(file)));
        if (file.package.empty()) {
          m_result.restored_files.push_back(file.path);
        }
      }
    }
    if (m_staying.empty()) {
      TRY(discard_entry(m_entry.folder));
    } else {
      TRY(write_entry(afterwards));
    }
    return m_result;
  }

private:
  Path
  place_of(const JournalFile& file) const
  {
    return (m_root / to_path(file.path)).lexically_normal();
  }

  Result<>
  decide(const JournalFile& file,
         const std::set<std::string>& held,
         const std::set<Path>& protected_files)
  {
    const Path place = place_of(file);
    const bool was_done = m_entry.state == ChangeState::done;
    m_listed.insert(place);
    if (held.contains(file.path) || has(m_entry.spared, file.package)) {
      if (!file.saved.empty() || held.contains(file.path)) {
        m_staying.push_back(file);
      }
      return {};
    }
    if (protected_files.contains(place)) {
      return {};
    }
    if (!file.saved.empty() && !exists_at(m_entry.folder / to_path(file.saved))) {
      if (was_done) {
        return failure("the saved copy of {} is missing from {}; nothing was changed",
                       file.path,
                       m_entry.folder);
      }
      m_to_undo.push_back(file); // it has not been moved yet, or is back already
      return {};
    }
    if (!file.hash.empty() && is_file(place)) {
      TRY_ASSIGN(const std::string hash, record_hash_of(place));
      if (hash != file.hash) {
        m_result.edited_files.push_back(file.path);
        return {};
      }
    } else if (!file.hash.empty() && was_done) {
      return {}; // it has been removed since
    }
    TRY(require_not_loaded(place));
    m_to_undo.push_back(file);
    return {};
  }

  // The files of packages that another program installed are known only from their own records.
  Result<>
  add_unlisted(const std::vector<InstalledPackage>& leaving,
               const std::vector<InstalledPackage>& earlier,
               std::set<Path>& protected_files)
  {
    for (const InstalledPackage& package : earlier) {
      if (!leaving.empty() && !m_entry.packages.contains(package.name)) {
        TRY_ASSIGN(const Paths files, package.files());
        protected_files.insert(files.begin(), files.end());
      }
    }
    for (const InstalledPackage& package : leaving) {
      TRY_ASSIGN(const Paths files, package.files());
      for (const Path& file : files) {
        if (is_within(file, m_root) && !protected_files.contains(file)
            && file_status(file, false).kind != FileKind::directory
            && m_listed.insert(file).second) {
          TRY(require_not_loaded(file));
          m_to_undo.push_back({.path = path_in_journal(m_root, file), .package = package.name});
        }
      }
    }
    return {};
  }

  Result<>
  remove_files()
  {
    Paths places;
    Paths unwanted;
    for (const JournalFile& file : m_to_undo) {
      places.push_back(place_of(file));
      if (file.saved.empty()) {
        unwanted.push_back(places.back());
      }
    }
    std::set<Path> folders;
    for (const Path& file : byte_code_of(places)) {
      if (!m_listed.contains(file)) {
        unwanted.push_back(file);
      }
    }
    for (const Path& file : unwanted) {
      if (file_status(file, false).kind != FileKind::directory) {
        TRY(remove_entry(file));
      }
      folders.insert(file.parent_path());
    }
    // Byte code that an earlier try removed has left its folder behind.
    for (const Path& file : places) {
      if (file.extension() == ".py") {
        folders.insert(file.parent_path() / "__pycache__");
      }
    }
    const Path site_packages = (m_root / to_path(m_entry.site_packages)).lexically_normal();
    remove_empty_folders(folders, m_root, site_packages);
    for (auto it = m_entry.made_folders.rbegin(); it != m_entry.made_folders.rend(); ++it) {
      const Path folder = (m_root / to_path(*it)).lexically_normal();
      if (file_status(folder, false).kind == FileKind::directory) {
        best_effort(remove_entry(folder)); // if it is empty
      }
    }
    return {};
  }

  JournalEntry
  remainder() const
  {
    JournalEntry rest = m_entry;
    rest.state = ChangeState::done;
    rest.is_open = false;
    rest.spared.clear();
    rest.files = m_staying;
    rest.packages.clear();
    for (const JournalFile& file : m_staying) {
      if (!file.package.empty()) {
        rest.packages.insert(file.package);
      }
    }
    return rest;
  }

  Path m_root;
  JournalEntry m_entry;
  std::set<Path> m_listed;
  std::vector<JournalFile> m_to_undo;
  std::vector<JournalFile> m_staying;
  TakenBack m_result;
};

} // namespace

Result<LaterChanges>
find_later_changes(const Path& root, const JournalEntry& entry, const Strings& never_spared)
{
  TRY_ASSIGN(const PackagesByOrigin packages, sort_by_origin(root, entry));
  LaterChanges found;
  std::vector<InstalledPackage> staying = packages.later;
  std::set<Path> later_files;
  for (const InstalledPackage& package : packages.later) {
    TRY_ASSIGN(const Paths files, package.files());
    later_files.insert(files.begin(), files.end());
    if (entry.packages.contains(package.name)) {
      add_once(found.changed, package.name);
    }
  }
  for (const InstalledPackage& package : packages.brought) {
    TRY_ASSIGN(const bool is_edited,
               was_edited(package, entry.folder / "record.json", later_files));
    if (is_edited && entry.state == ChangeState::done) {
      add_once(found.changed, package.name);
      staying.push_back(package);
    }
  }
  const auto saved = saved_versions(entry);
  for (size_t next = 0; next < staying.size(); ++next) {
    const InstalledPackage package = staying[next];
    TRY_ASSIGN(const auto requirements, requirements_of(package));
    for (const Requirement& requirement : requirements) {
      const std::string& name = requirement.name;
      const InstalledPackage* brought = find_package(packages.brought, name);
      if (brought == nullptr || requirement.applies({}) == false || has(found.changed, name)
          || found.needed.contains(name)) {
        continue;
      }
      const auto earlier = saved.find(name);
      if (earlier == saved.end() && !has(never_spared, name)) {
        found.needed[name] = package.name;
        staying.push_back(*brought);
      } else if (earlier == saved.end() || !requirement.allows(earlier->second)) {
        add_once(found.broken,
                 fmt::format("{} {} needs {}", package.name, package.version, requirement.text()));
      }
    }
  }
  return found;
}

Result<TakenBack>
take_back(const Path& root, JournalEntry entry)
{
  Reversal reversal(root, std::move(entry));
  TRY(reversal.prepare());
  return reversal.carry_out();
}

void
remove_empty_folders(const std::set<Path>& folders, const Path& root, const Path& keep)
{
  for (auto it = folders.rbegin(); it != folders.rend(); ++it) {
    // Outside site-packages an empty folder may be part of the environment's own layout.
    for (Path folder = *it; is_within(folder, keep) && is_within(folder, root) && folder != keep;
         folder = folder.parent_path()) {
      if (file_status(folder, false).kind == FileKind::link || is_file(folder)
          || !remove_entry(folder)) {
        break;
      }
    }
  }
}

Result<>
require_not_loaded(const Path& file)
{
  const std::string ending = to_lower(to_text(file.extension()));
  if (ending == ".dll" || ending == ".pyd" || ending == ".exe") {
    return require_not_in_use(file);
  }
  return {};
}

} // namespace oldflame

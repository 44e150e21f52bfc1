#include "journal/transaction.hpp"

#include "base/disk_use.hpp"
#include "base/files.hpp"
#include "base/sha256.hpp"
#include "base/system.hpp"
#include "journal/take_back.hpp"

#include <ctime>

namespace oldflame {

Transaction::Transaction(LockedEnvironment& environment, ChangeKind kind, const Path& site_packages)
  : m_root(environment.root()),
    m_staging(environment.staging_folder()), m_entry{.folder = next_entry_folder(m_root),
                                                     .kind = kind,
                                                     .time = std::time(nullptr)}
{
  if (!site_packages.empty()) {
    m_entry.site_packages = path_in_journal(m_root, site_packages);
  }
}

Result<>
Transaction::note_packages_before()
{
  if (m_is_written || m_entry.kind != ChangeKind::install) {
    return {};
  }
  const Path site_packages = m_root / to_path(m_entry.site_packages);
  TRY(require_readable(m_root, site_packages));
  for (const InstalledPackage& package : installed_packages(m_root, site_packages)) {
    TRY_ASSIGN(std::string fingerprint, fingerprint_of(package));
    m_entry.records_before.insert(std::move(fingerprint));
  }
  return {};
}

Result<>
Transaction::note_packages_after()
{
  if (m_entry.kind != ChangeKind::install) {
    return {};
  }
  for (const auto& package : installed_packages(m_root, m_root / to_path(m_entry.site_packages))) {
    if (m_entry.packages.contains(package.name)) {
      TRY_ASSIGN(std::string fingerprint, fingerprint_of(package));
      m_entry.records_after.insert({fingerprint, contents_fingerprint_of(package)});
    }
  }
  m_entry.records_after.erase("");
  return {};
}

Result<std::pair<size_t, bool>>
Transaction::list_file(const Path& path, const std::string& package)
{
  JournalFile file = {.path = path_in_journal(m_root, path), .package = package};
  if (const auto known = m_rows.find(file.path); known != m_rows.end()) {
    return std::pair(known->second, false);
  }
  if (!may_be_journalled(file)) {
    return failure("{} is outside {}, so a change to it could not be undone", path, m_root);
  }
  const FileKind kind = file_status(path, false).kind;
  if (kind != FileKind::missing && kind != FileKind::directory) {
    TRY(require_not_loaded(path));
    file.saved = fmt::format("files/{}", m_saved_count++);
  }
  // Folders in site-packages are removed whenever they are empty, and need no listing.
  if (kind == FileKind::missing && !file.path.starts_with(m_entry.site_packages + "/")) {
    Strings missing;
    for (Path folder = path.parent_path(); !exists_at(folder); folder = folder.parent_path()) {
      missing.push_back(path_in_journal(m_root, folder));
    }
    for (auto folder = missing.rbegin(); folder != missing.rend(); ++folder) {
      add_once(m_entry.made_folders, *folder);
    }
  }
  m_rows[file.path] = m_entry.files.size();
  m_entry.files.push_back(std::move(file));
  return std::pair(m_entry.files.size() - 1, true);
}

Result<>
Transaction::apply(const std::vector<FileChange>& changes)
{
  if (changes.empty()) {
    return {};
  }
  TRY(note_packages_before());
  // A path that one package gives up and another takes is one replacement, listed under the first.
  std::map<size_t, const FileChange*> outcomes;
  std::set<size_t> unsaved;
  for (const bool is_removal : {true, false}) {
    for (const FileChange& change : changes) {
      if (change.staged.empty() != is_removal) {
        continue;
      }
      TRY_ASSIGN(const auto listed, list_file(change.path, change.package));
      JournalFile& file = m_entry.files[listed.first];
      outcomes[listed.first] = &change;
      if (listed.second && !file.saved.empty()) {
        unsaved.insert(listed.first);
      }
      if (!change.package.empty()) {
        m_entry.packages.insert(change.package);
      }
      const bool is_record = change.path.filename() == "RECORD";
      file.hash = change.hash;
      if (!is_removal && file.hash.empty()
          && (change.package.empty() || file.package.empty() || is_record)) {
        TRY_ASSIGN(file.hash, record_hash_of(change.staged));
      }
      if (!is_removal && is_record) {
        TRY_ASSIGN(const Digest digest, sha256_of_file(change.staged));
        m_entry.records_after.insert(to_hex(digest));
      }
    }
  }
  m_is_written = true;
  TRY(write_entry(m_entry));
  TRY(make_directories(m_entry.folder / "files"));

  std::set<Path> emptied;
  for (const auto& [row, change] : outcomes) {
    if (!change->staged.empty() || file_status(change->path, false).kind == FileKind::directory) {
      continue;
    }
    if (unsaved.contains(row)) {
      TRY(move_file(change->path, m_entry.folder / to_path(m_entry.files[row].saved)));
    } else {
      TRY(remove_entry(change->path));
    }
    emptied.insert(change->path.parent_path());
  }
  if (!m_entry.site_packages.empty()) {
    remove_empty_folders(emptied, m_root, m_root / to_path(m_entry.site_packages));
  }
  for (const auto& [row, change] : outcomes) {
    if (change->staged.empty()) {
      continue;
    }
    const Path saved = m_entry.folder / to_path(m_entry.files[row].saved);
    if (unsaved.contains(row) && !hard_link(change->path, saved)) {
      TRY(move_file(change->path, saved));
    }
    TRY(make_directories(change->path.parent_path()));
    TRY(move_file(change->staged, change->path));
  }
  return check_interrupt();
}

Result<>
Transaction::open_for(const Strings& packages, const Paths& files, const Paths& appended_to)
{
  TRY(note_packages_before());
  m_entry.packages.insert(packages.begin(), packages.end());
  m_entry.is_open = true;
  const size_t first_row = m_entry.files.size();
  for (const auto& package : installed_packages(m_root, m_root / to_path(m_entry.site_packages))) {
    if (!has(packages, package.name)) {
      continue;
    }
    TRY_ASSIGN(Paths own, package.files());
    append(own, byte_code_of(own));
    for (const Path& file : own) {
      if (is_within(file, m_root)) {
        TRY(list_file(file, package.name));
      }
    }
  }
  for (const Paths* group : {&files, &appended_to}) {
    for (const Path& file : *group) {
      TRY(list_file(file, ""));
    }
  }
  m_is_written = true;
  TRY(write_entry(m_entry));
  for (size_t row = first_row; row < m_entry.files.size(); ++row) {
    const JournalFile& file = m_entry.files[row];
    const Path path = m_root / to_path(file.path);
    if (file.saved.empty()) {
      continue;
    }
    if (has(appended_to, path)) {
      TRY(duplicate_file(path, m_entry.folder / to_path(file.saved)));
    } else {
      TRY(link_or_copy(path, m_entry.folder / to_path(file.saved)));
    }
  }
  return {};
}

Result<>
Transaction::close()
{
  const Paths spare_copies = forget_untouched_files();
  for (const auto& package : installed_packages(m_root, m_root / to_path(m_entry.site_packages))) {
    TRY_ASSIGN(const std::string fingerprint, fingerprint_of(package));
    if (m_entry.records_before.contains(fingerprint)) {
      continue;
    }
    // A conda package's .dist-info folder may bear another name than the package does.
    m_entry.packages.insert(package.name);
    TRY_ASSIGN(const Paths files, package.files());
    for (const Path& file : files) {
      const std::string path = path_in_journal(m_root, file);
      if (!is_within(file, m_root)) {
        continue;
      }
      const auto [row, is_new] = m_rows.emplace(path, m_entry.files.size());
      if (is_new) {
        m_entry.files.push_back({.path = path});
      }
      if (JournalFile& listed = m_entry.files[row->second];
          listed.saved.empty() && listed.package.empty()) {
        listed.package = package.name;
      }
    }
  }
  TRY(note_packages_after());
  m_entry.is_open = false;
  TRY(write_entry(m_entry));
  for (const Path& copy : spare_copies) {
    TRY(remove_entry(copy));
  }
  return {};
}

// Or else undoing would write over what the user makes of them later. Returns their saved copies.
Paths
Transaction::forget_untouched_files()
{
  Paths copies;
  std::vector<JournalFile> touched;
  m_rows.clear();
  for (JournalFile& file : m_entry.files) {
    const Path place = place_in(m_root, file);
    const Path saved = m_entry.folder / to_path(file.saved);
    if (file.package.empty() && file.saved.empty() && !exists_at(place)) {
      continue;
    }
    if (file.package.empty() && !file.saved.empty()
        && file_identity(place) == file_identity(saved)) {
      copies.push_back(saved);
      continue;
    }
    m_rows[file.path] = touched.size();
    touched.push_back(std::move(file));
  }
  m_entry.files = std::move(touched);
  return copies;
}

Result<>
Transaction::commit()
{
  if (!m_is_written) {
    return {};
  }
  TRY(note_packages_after());
  JournalEntry finished = m_entry;
  finished.state = ChangeState::done;
  return write_entry(finished);
}

Result<>
Transaction::commit_for_good()
{
  return m_is_written ? discard_entry(m_entry.folder) : Result<>();
}

Result<>
Transaction::roll_back()
{
  forget_interrupt();
  TRY_ASSIGN(const auto entries, read_journal(m_root));
  if (entries.empty() || entries.back().folder != m_entry.folder) {
    return remove_tree(m_entry.folder);
  }
  return abandon_entry(m_root, entries.back());
}

const Path&
Transaction::staging_folder() const
{
  return m_staging;
}

bool
Transaction::has_changes() const
{
  return m_is_written;
}

} // namespace oldflame

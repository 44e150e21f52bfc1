#include "journal/take_back.hpp"

#include "base/files.hpp"
#include "base/system.hpp"
#include "journal/conda_history.hpp"
#include "journal/later_changes.hpp"

namespace oldflame {
namespace {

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
    const JournalEntry afterwards = remainder();
    TRY(mark_entry());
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
    if (m_conda_history) {
      TRY(write_file(m_root / to_path(k_conda_history), *m_conda_history));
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
    return place_in(m_root, file);
  }

  // From here on the entry lists only what is to be done, and what stays in it afterwards.
  Result<>
  mark_entry()
  {
    const bool was_done = m_entry.state == ChangeState::done;
    m_entry.state = ChangeState::undoing;
    m_entry.files = m_to_undo;
    append(m_entry.files, m_staying);
    auto written = write_entry(m_entry);
    // On a full disk the record stays as it is. The next run takes back any that is not done, and
    // works out the same steps from it, unless the user's choice of what to spare would be lost.
    if (written || !was_done) {
      return {};
    }
    return m_entry.spared.empty() ? mark_as_undoing(m_entry.folder) : written;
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
    // Outside the environment, only a file that still holds what oldflame wrote is touched.
    const bool is_unproven = !is_within(place, m_root) && file.hash.empty() && exists_at(place);
    if (protected_files.contains(place) || is_unproven) {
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
    if (file.path == k_conda_history && !file.saved.empty() && is_file(place)) {
      TRY_ASSIGN(const std::string before, read_file(m_entry.folder / to_path(file.saved)));
      TRY_ASSIGN(const std::string now, read_file(place));
      if (std::string rest = without_own_conda_history(before, now); rest != before) {
        m_conda_history = std::move(rest);
        return {};
      }
    }
    const bool is_setting = file.package.empty() && !file.hash.empty();
    if (is_setting && is_file(place)) {
      TRY_ASSIGN(const std::string hash, record_hash_of(place));
      if (hash != file.hash) {
        m_result.edited_files.push_back(file.path);
        return {};
      }
    } else if (is_setting && was_done) {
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
    // A package's record goes last, since it may be all that tells a later run of its files.
    std::stable_partition(unwanted.begin(), unwanted.end(), [](const Path& file) {
      return file.filename() != "RECORD" && file.parent_path().filename() != "conda-meta";
    });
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
  std::optional<std::string> m_conda_history; // if it has lines of the user's to keep
  TakenBack m_result;
};

} // namespace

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

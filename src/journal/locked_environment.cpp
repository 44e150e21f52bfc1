#include "journal/locked_environment.hpp"

#include "archive/zip.hpp"
#include "base/file_lock.hpp"
#include "base/json.hpp"
#include "journal/later_changes.hpp"
#include "journal/take_back.hpp"

namespace oldflame {
namespace {

constexpr int k_new_mark_format = 1;

Path
new_mark_in(const Path& root)
{
  return root / k_state_folder / "new.json";
}

struct NewMark
{
  Strings names;
  uint64_t made_folders;
};

Result<NewMark>
read_new_mark(const Path& root)
{
  TRY_ASSIGN(const std::string text, read_file(new_mark_in(root)));
  auto mark = read_json(text, [](const Json& json) {
    if (json.at("format") != k_new_mark_format) {
      malformed("it was written by a newer oldflame than this");
    }
    NewMark read = {.names = json.at("names"), .made_folders = json.at("made_folders")};
    for (const std::string& name : read.names) {
      if (name.empty() || name == "." || !stays_inside(name)) {
        malformed("it names a path outside the environment");
      }
    }
    return read;
  });
  if (!mark) {
    return with_context(to_text(new_mark_in(root)), mark.error());
  }
  return mark;
}

// Whether someone has installed packages into a half-made venv, which makes it theirs.
bool
has_been_used(const Path& root)
{
  Paths folders = {root / "Lib"};
  append(folders, list_folders(root / "lib"));
  return is_file(root / "pyvenv.cfg") && std::ranges::any_of(folders, [&](const Path& folder) {
           return !installed_packages(folder, folder / "site-packages").empty();
         });
}

// An install that was cut off while it was being checked may have been in use for weeks.
Result<>
set_edits_aside(const Path& root, const JournalEntry& entry, Progress& progress)
{
  if (entry.kind != ChangeKind::install || entry.state != ChangeState::changing || entry.is_open) {
    return {};
  }
  TRY_ASSIGN(const PackagesByOrigin packages, sort_by_origin(root, entry));
  TRY_ASSIGN(const EditedFiles edited, find_edited_files(root, entry));
  Paths files;
  for (const auto& [file, owners] : edited) {
    if (std::ranges::any_of(owners, [&](const std::string& name) {
          return find_package(packages.brought, name) != nullptr;
        })) {
      files.push_back(file);
    }
  }
  if (!files.empty()) {
    TRY_ASSIGN(const Path folder, set_aside(root, files));
    progress.say(fmt::format("The files that you have edited since are kept in {}", folder));
  }
  return {};
}

} // namespace

bool
is_interrupted(const Path& root)
{
  if (exists_at(new_mark_in(root)) || exists_at(root / k_state_folder / "pending/record.json")) {
    return true;
  }
  const auto entries = read_journal(root);
  return !entries || std::ranges::any_of(*entries, [](const JournalEntry& entry) {
    return entry.state != ChangeState::done;
  });
}

Result<>
abandon_entry(const Path& root, JournalEntry entry)
{
  TRY_ASSIGN(const PackagesByOrigin packages, sort_by_origin(root, entry));
  for (const InstalledPackage& package : packages.later) {
    if (entry.packages.contains(package.name)) {
      add_once(entry.spared, package.name);
    }
  }
  if (entry.state != ChangeState::undoing) { // an undo has chosen these already
    TRY_ASSIGN(const LaterNeeds needs, find_later_needs(entry, packages, entry.spared, {}));
    for (const auto& [name, user] : needs.needed) {
      add_once(entry.spared, name);
    }
  }
  TRY(take_back(root, std::move(entry)));
  return {};
}

LockedEnvironment::LockedEnvironment(Path root, File lock, uint64_t made_folders)
  : m_root(std::move(root)), m_lock(std::move(lock)), m_made_folders(made_folders)
{
}

LockedEnvironment::LockedEnvironment(LockedEnvironment&& other) noexcept
  : m_root(std::move(other.m_root)), m_lock(std::exchange(other.m_lock, std::nullopt)),
    m_made_folders(other.m_made_folders), m_recovered_install(std::move(other.m_recovered_install))
{
}

LockedEnvironment::~LockedEnvironment()
{
  if (!m_lock) {
    return;
  }
  const Path state = m_root / k_state_folder;
  best_effort(remove_tree(staging_folder()));
  best_effort(remove_entry(state / "lock"));
  m_lock.reset();
  // Each of these goes only if it is empty.
  best_effort(remove_entry(state / "journal"));
  best_effort(remove_entry(state));
  Path folder = m_root;
  for (uint64_t count = 0; count < m_made_folders && is_folder(folder); ++count) {
    if (file_status(folder, false).kind == FileKind::link || !remove_entry(folder)) {
      break;
    }
    folder = folder.parent_path();
  }
}

Result<LockedEnvironment>
LockedEnvironment::lock(const Path& root, Progress& progress)
{
  const Path whole = absolute_path(root);
  uint64_t made_folders = 0;
  for (Path folder = whole; !exists_at(folder) && folder.has_relative_path();
       folder = folder.parent_path()) {
    ++made_folders;
  }
  TRY_ASSIGN(File file, wait_for_lock(whole / k_state_folder / "lock", progress));
  LockedEnvironment environment(whole, std::move(file), made_folders);
  TRY(environment.recover(progress));
  return environment;
}

Result<>
LockedEnvironment::recover(Progress& progress)
{
  TRY(remove_tree(staging_folder()));
  for (const auto& entry : list_directory(m_root / k_state_folder)) {
    if (entry.name.ends_with(".part")) {
      TRY(remove_entry(m_root / k_state_folder / to_path(entry.name)));
    }
  }
  TRY(migrate_journal(m_root));
  TRY_ASSIGN(const auto entries, read_journal(m_root));
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (entry->state == ChangeState::done) {
      continue;
    }
    TRY(set_edits_aside(m_root, *entry, progress));
    TRY(abandon_entry(m_root, *entry));
    if (entry->state == ChangeState::undoing) {
      progress.say("An earlier undo was cut off, and has now been finished");
    } else {
      progress.say("An earlier change was cut off; the environment is now as it was before that");
    }
    if (entry->kind == ChangeKind::install) {
      m_recovered_install = Strings(entry->packages.begin(), entry->packages.end());
    }
  }
  if (exists_at(new_mark_in(m_root))) {
    progress.say("Making this environment was cut off earlier; clearing that away");
    m_recovered_install = m_recovered_install.value_or(Strings());
    TRY(remove_new());
  }
  return {};
}

const Path&
LockedEnvironment::root() const
{
  return m_root;
}

Path
LockedEnvironment::staging_folder() const
{
  return m_root / k_state_folder / "staging";
}

const std::optional<Strings>&
LockedEnvironment::recovered_install() const
{
  return m_recovered_install;
}

Result<>
LockedEnvironment::begin_new(const Strings& names)
{
  Strings own;
  if (exists_at(new_mark_in(m_root))) {
    TRY_ASSIGN(const NewMark mark, read_new_mark(m_root));
    own = mark.names;
  }
  for (const std::string& name : names) {
    if (!exists_at(m_root / to_path(name))) {
      add_once(own, name);
    }
  }
  return write_file(
    new_mark_in(m_root),
    json_text({{"format", k_new_mark_format}, {"names", own}, {"made_folders", m_made_folders}}));
}

Result<>
LockedEnvironment::keep_new()
{
  return remove_entry(new_mark_in(m_root));
}

Result<>
LockedEnvironment::remove_new()
{
  if (!exists_at(new_mark_in(m_root))) {
    return {};
  }
  TRY_ASSIGN(const NewMark mark, read_new_mark(m_root));
  if (!has_been_used(m_root)) {
    m_made_folders = std::max(m_made_folders, mark.made_folders);
    for (const std::string& name : mark.names) {
      TRY(remove_tree(m_root / to_path(name)));
    }
  }
  return remove_entry(new_mark_in(m_root));
}

} // namespace oldflame

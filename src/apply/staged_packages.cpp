#include "apply/staged_packages.hpp"

#include "base/parallel.hpp"
#include "inspect/library_files.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

// Wherever the installer's idea of the layout has put them.
Paths
site_folders_under(const Path& folder, int depth = 4)
{
  if (folder.filename() == "site-packages" || folder.filename() == "dist-packages") {
    return {folder};
  }
  Paths found;
  for (const auto& entry : list_directory(folder)) {
    if (depth > 0 && entry.kind == FileKind::directory) {
      append(found, site_folders_under(folder / to_path(entry.name), depth - 1));
    }
  }
  return found;
}

Result<std::vector<RecordRow>>
record_rows(const InstalledPackage& package)
{
  if (package.record.filename() != "RECORD") {
    return std::vector<RecordRow>();
  }
  return read_file(package.record).map(parse_record);
}

Path
file_of_row(const InstalledPackage& package, const RecordRow& row)
{
  return (package.record.parent_path().parent_path() / to_path(row.path)).lexically_normal();
}

// Some makers change a file after they have written the wheel's RECORD, and an undo would take it
// for one that the user has edited. A large file is read only if its size gives that away.
Result<std::map<Path, std::string>>
corrected_hashes(const InstalledPackage& package)
{
  constexpr uint64_t k_largest_read = uint64_t{1} << 20;
  TRY_ASSIGN(const auto rows, record_rows(package));
  std::vector<Result<std::string>> found(rows.size());
  parallel_for(rows.size(), [&](size_t index) {
    const Path file = file_of_row(package, rows[index]);
    const FileStatus status = file_status(file);
    if (status.kind == FileKind::file
        && (status.size <= k_largest_read || parse_number(rows[index].size) != status.size)) {
      found[index] = record_hash_of(file);
    }
  });
  std::map<Path, std::string> hashes;
  for (size_t index = 0; index < rows.size(); ++index) {
    TRY_ASSIGN(const std::string hash, found[index]);
    if (!hash.empty() && hash != rows[index].hash) {
      hashes[file_of_row(package, rows[index])] = hash;
    }
  }
  return hashes;
}

Result<>
forget_origin(const InstalledPackage& package)
{
  TRY_ASSIGN(auto rows, record_rows(package));
  std::erase_if(rows, [](const RecordRow& row) {
    return row.path.ends_with(".dist-info/direct_url.json")
           || row.path.ends_with(".dist-info/uv_cache.json");
  });
  return write_file(package.record, format_record(rows));
}

} // namespace

StagedPackages::StagedPackages(const Catalog& catalog, Interpreter python)
  : m_catalog(catalog), m_python(std::move(python)),
    m_installed(installed_packages(m_python.prefix, m_python.site_packages))
{
}

Result<>
StagedPackages::add(const Path& folder, const Strings& own_wheels)
{
  const Path way_up = m_python.scheme.data.lexically_relative(m_python.site_packages);
  for (const Path& site : site_folders_under(folder)) {
    // With Debian's own Python, pip goes one folder deeper than it is told to.
    const Path top = absolute_path(site / way_up);
    TRY(require_readable(top, site));
    for (InstalledPackage& package : installed_packages(top, site)) {
      if (m_places.contains(package.name) || has(m_removed, package.name)) {
        continue;
      }
      if (has(own_wheels, package.name)) {
        TRY(forget_origin(package));
      }
      m_places[package.name] = {top, site};
      m_staged.push_back(std::move(package));
    }
  }
  return {};
}

void
StagedPackages::remove(const Strings& names)
{
  for (const std::string& name : names) {
    m_removed.push_back(normal_name(name));
    m_places.erase(m_removed.back());
  }
  std::erase_if(m_staged, [&](const auto& package) { return has(m_removed, package.name); });
}

void
StagedPackages::force(const Strings& names)
{
  std::ranges::transform(names, std::back_inserter(m_forced), normal_name);
}

void
StagedPackages::need(const Strings& names)
{
  std::ranges::transform(names, std::back_inserter(m_needed), normal_name);
}

const std::vector<InstalledPackage>&
StagedPackages::packages() const
{
  return m_staged;
}

Path
StagedPackages::destination_of(const Path& file, const InstalledPackage& package) const
{
  const Place& place = m_places.at(package.name);
  if (file.native().starts_with((place.site_packages / "").native())) {
    return m_python.site_packages / file.lexically_relative(place.site_packages);
  }
  return (m_python.scheme.data / file.lexically_relative(place.top)).lexically_normal();
}

Result<bool>
StagedPackages::is_installed_already(const InstalledPackage& package) const
{
  const InstalledPackage* installed = find_package(m_installed, package.name);
  if (installed == nullptr || installed->version != package.version
      || has(m_forced, package.name)) {
    return false;
  }
  TRY_ASSIGN(const auto rows, record_rows(package));
  for (const RecordRow& row : rows) {
    const Path file = file_of_row(package, row);
    // Each installer has its own notes, and its own way of writing a script.
    if (contains(row.path, ".dist-info/") || row.hash.empty()) {
      continue;
    }
    const Path destination = destination_of(file, package);
    if (!is_file(destination)) {
      return false;
    }
    if (destination.parent_path() != m_python.scripts_folder) {
      TRY_ASSIGN(const std::string hash, record_hash_of(destination));
      if (hash != row.hash) {
        return false;
      }
    }
  }
  return !rows.empty();
}

Result<Strings>
StagedPackages::needed_afterwards() const
{
  std::vector<InstalledPackage> afterwards = m_staged; // first, so that they hide the installed
  append(afterwards, m_installed);
  Strings roots = m_needed;
  for (const InstalledPackage& package : afterwards) {
    if (!m_catalog.packages.is_library(package.name) && !has(m_removed, package.name)) {
      add_once(roots, package.name);
    }
  }
  TRY_ASSIGN(Strings needed, needed_by(afterwards, roots, m_python.markers));
  append(needed, m_needed);
  return needed;
}

Result<Strings>
StagedPackages::damaged_libraries() const
{
  std::map<Path, std::set<std::string>> hashes;
  std::map<std::string, Paths> files;
  for (const InstalledPackage& package : m_installed) {
    if (!m_catalog.packages.is_library(package.name)) {
      continue;
    }
    TRY_ASSIGN(const auto rows, record_rows(package));
    for (const RecordRow& row : rows) {
      if (!row.hash.empty() && is_library_name(row.path)) {
        hashes[file_of_row(package, row)].insert(row.hash);
        files[package.name].push_back(file_of_row(package, row));
      }
    }
  }
  TRY_ASSIGN(const Strings needed, needed_afterwards());
  Strings damaged;
  for (const auto& [name, own] : files) {
    const auto is_doubtful = [&](const Path& file) {
      return hashes[file].size() > 1 || !exists_at(file);
    };
    if (has(needed, name) && !m_places.contains(name) && std::ranges::any_of(own, is_doubtful)) {
      damaged.push_back(name + "==" + find_package(m_installed, name)->version);
    }
  }
  return damaged;
}

// What lies in the new PyTorch's folders where pip was cut off before it wrote its record.
Result<Paths>
StagedPackages::unrecorded_pytorch() const
{
  const InstalledPackage* installed = find_package(m_installed, "torch");
  const InstalledPackage* staged = find_package(m_staged, "torch");
  if (staged == nullptr || (installed != nullptr && installed->record != installed->metadata)) {
    return Paths();
  }
  TRY_ASSIGN(const auto rows, record_rows(*staged));
  std::set<Path> folders;
  for (const RecordRow& row : rows) {
    folders.insert(*to_path(row.path).begin());
  }
  Paths files;
  for (const Path& name : folders) {
    const Path folder = m_python.site_packages / name;
    if (name != ".." && file_status(folder, false).kind == FileKind::directory) {
      TRY_ASSIGN(const Paths inner, files_under(folder));
      append(files, inner);
    }
  }
  return files;
}

Result<Strings>
StagedPackages::leaving(const std::vector<FileChange>& additions) const
{
  Strings names;
  std::set<Path> new_libraries;
  for (const FileChange& addition : additions) {
    if (names.empty() || names.back() != addition.package) {
      names.push_back(addition.package);
    }
    if (addition.path.extension() != ".py") {
      new_libraries.insert(addition.path);
    }
  }
  const bool is_new_pytorch = has(names, "torch");
  append(names, m_removed);
  if (is_new_pytorch) {
    append(names, m_catalog.packages.pytorch);
  }
  TRY_ASSIGN(const Strings needed, needed_afterwards());
  TRY_ASSIGN(const Strings for_old_torch, needed_by(m_installed, {"torch"}, m_python.markers));
  for (const InstalledPackage& package : m_installed) {
    if (!m_catalog.packages.is_library(package.name) || package.from_conda
        || has(needed, package.name)) {
      continue;
    }
    TRY_ASSIGN(const Paths files, package.files());
    const bool clashes =
      std::ranges::any_of(files, [&](const Path& file) { return new_libraries.contains(file); });
    if (clashes || (is_new_pytorch && has(for_old_torch, package.name))) {
      names.push_back(package.name);
    }
  }
  return names;
}

Result<std::vector<FileChange>>
StagedPackages::changes() const
{
  std::vector<FileChange> list;
  std::set<std::string> taken;
  for (const InstalledPackage& package : m_staged) {
    TRY_ASSIGN(const bool is_there, is_installed_already(package));
    if (is_there) {
      continue;
    }
    TRY_ASSIGN(const Paths files, package.files());
    TRY_ASSIGN(auto hashes, corrected_hashes(package));
    for (const Path& file : files) {
      const FileKind kind = file_status(file, false).kind;
      const Path destination = destination_of(file, package);
      if (kind != FileKind::missing && kind != FileKind::directory
          && taken.insert(to_text(destination)).second) {
        list.push_back(
          {.path = destination, .staged = file, .package = package.name, .hash = hashes[file]});
      }
    }
  }
  if (list.empty() && m_removed.empty()) {
    return list;
  }

  TRY_ASSIGN(const Strings names, leaving(list));
  std::map<std::string, Paths> going;
  TRY_ASSIGN(going["torch"], unrecorded_pytorch());
  std::set<std::string> staying;
  for (const InstalledPackage& package : m_installed) {
    TRY_ASSIGN(const Paths files, package.files());
    for (const Path& file : files) {
      if (!has(names, package.name)) {
        staying.insert(to_text(file));
      } else if (is_within(file, m_python.prefix)) {
        going[package.name].push_back(file);
      }
    }
  }
  for (auto& [name, files] : going) {
    std::erase_if(files, [&](const Path& file) { return staying.contains(to_text(file)); });
    append(files, byte_code_of(files));
    for (const Path& file : files) {
      if (exists_at(file)) {
        list.push_back({.path = file, .package = name});
      }
    }
  }
  return list;
}

} // namespace oldflame

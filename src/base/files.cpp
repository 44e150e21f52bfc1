#include "base/files.hpp"

#include "base/cache_place.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace oldflame {
namespace {

constexpr size_t k_copy_block = size_t{1} << 16;
constexpr std::string_view k_aside_mark = ".oldflame-";
constexpr std::string_view k_aside_ending = ".part";

// "NAME.oldflame-PID.part", or "NAME.PID.part" as 0.1.0 wrote it. The second could be anyone's, so
// it counts only for the NAME that is being written again.
bool
is_aside_name(std::string_view name, const std::string& destination)
{
  if (!name.ends_with(k_aside_ending)) {
    return false;
  }
  name.remove_suffix(k_aside_ending.size());
  if (const size_t mark = name.rfind(k_aside_mark); mark != std::string_view::npos) {
    return parse_number(name.substr(mark + k_aside_mark.size())).has_value();
  }
  return name.starts_with(destination + ".") && parse_number(name.substr(destination.size() + 1));
}

// A file that is still being written is locked.
void
remove_abandoned_aside_files(const Path& destination)
{
  const Path folder = absolute_path(destination).parent_path();
  const std::string destination_name = to_text(destination.filename());
  for (const auto& entry : read_directory(folder).value_or(std::vector<DirectoryEntry>())) {
    if (entry.kind != FileKind::file || !is_aside_name(entry.name, destination_name)) {
      continue;
    }
    const Path path = folder / to_path(entry.name);
    if (auto file = File::open(path); file && file->try_lock()) {
      best_effort(remove_entry(path));
    }
  }
}

} // namespace

File::File(intptr_t handle, Path path) : m_handle(handle), m_path(std::move(path))
{
}

File::File(File&& other) noexcept
  : m_handle(std::exchange(other.m_handle, k_closed)), m_path(std::move(other.m_path))
{
}

File&
File::operator=(File&& other) noexcept
{
  std::swap(m_handle, other.m_handle);
  std::swap(m_path, other.m_path);
  return *this;
}

bool
is_file(const Path& path)
{
  return file_status(path).kind == FileKind::file;
}

bool
is_folder(const Path& path)
{
  return file_status(path).kind == FileKind::directory;
}

Path
absolute_path(const Path& path)
{
  const Path whole = (path.is_absolute() ? path : current_directory() / path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

std::vector<DirectoryEntry>
list_directory(const Path& folder)
{
  auto entries = read_directory(folder).value_or(std::vector<DirectoryEntry>{});
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

Paths
list_folders(const Path& folder)
{
  Paths found;
  for (const auto& entry : list_directory(folder)) {
    if (is_folder(folder / to_path(entry.name))) {
      found.push_back(folder / to_path(entry.name));
    }
  }
  return found;
}

Result<std::string>
read_file(const Path& path, uint64_t limit)
{
  TRY_ASSIGN(const File file, File::open(path));
  // Read until the end rather than trust the size, which files under /proc and /sys misreport.
  std::string contents;
  Buffer block(k_copy_block);
  while (true) {
    TRY_ASSIGN(const size_t got, file.read_at(contents.size(), block));
    contents.append(as_text(Bytes(block).first(got)));
    if (contents.size() > limit) {
      return bad_input("{} is over {}, too large for a file of its kind", path, human_size(limit));
    }
    if (got < block.size()) {
      return contents;
    }
  }
}

Result<>
make_directories(const Path& folder)
{
  if (folder.empty() || is_folder(folder)) {
    return {};
  }
  if (folder.parent_path() != folder) {
    TRY(make_directories(folder.parent_path()));
  }
  TRY(mark_cache_around(folder));
  return make_directory(folder);
}

Result<>
remove_tree(const Path& path)
{
  if (file_status(path, false).kind == FileKind::directory) {
    TRY_ASSIGN(const auto entries, read_directory(path));
    for (const auto& entry : entries) {
      TRY(remove_tree(path / to_path(entry.name)));
    }
  }
  return remove_entry(path);
}

Result<>
link_or_copy(const Path& from, const Path& to)
{
  TRY(make_directories(to.parent_path()));
  TRY(remove_entry(to));
  return hard_link(from, to) ? Result<>() : duplicate_file(from, to);
}

Result<>
duplicate_file(const Path& from, const Path& to)
{
  TRY_ASSIGN(const File source, File::open(from));
  TRY_ASSIGN(AsideFile copy, AsideFile::create(to));
  Buffer block(k_copy_block * 16);
  for (uint64_t offset = 0;; offset += block.size()) {
    TRY_ASSIGN(const size_t got, source.read_at(offset, block));
    TRY(copy.file().write_at(offset, Bytes(block).first(got)));
    if (got < block.size()) {
      break;
    }
  }
  TRY(copy.commit());
  return copy_permissions(from, to);
}

Result<>
move_file(const Path& from, const Path& to)
{
  auto renamed = rename_file(from, to);
  if (renamed) {
    return {};
  }
  TRY_ASSIGN(const Volume source, volume_for(from.parent_path()));
  TRY_ASSIGN(const Volume target, volume_for(to.parent_path()));
  if (source.id == target.id) {
    return renamed;
  }
  TRY(duplicate_file(from, to));
  return remove_entry(from);
}

bool
exists_at(const Path& path)
{
  return file_status(path, false).kind != FileKind::missing;
}

Result<Paths>
files_under(const Path& folder)
{
  TRY_ASSIGN(auto entries, read_directory(folder));
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  Paths files;
  for (const auto& entry : entries) {
    if (entry.kind == FileKind::directory) {
      TRY_ASSIGN(const Paths inner, files_under(folder / to_path(entry.name)));
      append(files, inner);
    } else {
      files.push_back(folder / to_path(entry.name));
    }
  }
  return files;
}

Result<Volume>
volume_for(const Path& path)
{
  Path folder = absolute_path(path);
  while (!is_folder(folder) && folder.parent_path() != folder) {
    folder = folder.parent_path();
  }
  return volume_at(folder);
}

AsideFile::AsideFile(File file, Path aside, Path destination)
  : m_file(std::move(file)), m_aside(std::move(aside)), m_destination(std::move(destination))
{
}

AsideFile::AsideFile(AsideFile&& other) noexcept
  : m_file(std::move(other.m_file)), m_aside(std::exchange(other.m_aside, {})),
    m_destination(std::move(other.m_destination))
{
}

AsideFile::~AsideFile()
{
  m_file.reset();
  if (!m_aside.empty()) {
    best_effort(remove_entry(m_aside));
  }
}

Result<AsideFile>
AsideFile::create(const Path& destination)
{
  TRY(make_directories(destination.parent_path()));
  remove_abandoned_aside_files(destination);
  Path aside = destination;
  aside += fmt::format("{}{}{}", k_aside_mark, process_id(), k_aside_ending);
  // Between its making and its locking, another writer can take the file for an abandoned one.
  for (int tries_left = 100;; --tries_left) {
    TRY_ASSIGN(File file, File::open(aside, File::Mode::create));
    if ((file.try_lock() && file.is_at(aside)) || tries_left == 0) {
      return AsideFile(std::move(file), aside, destination);
    }
  }
}

File&
AsideFile::file()
{
  return m_file.value();
}

Result<>
AsideFile::commit()
{
  TRY(file().sync());
  TRY(rename_file(m_aside, m_destination));
  m_file.reset();
  m_aside.clear();
  return {};
}

Result<>
write_file(const Path& path, std::string_view contents)
{
  TRY_ASSIGN(AsideFile aside, AsideFile::create(path));
  TRY(aside.file().write_at(0, as_bytes(contents)));
  return aside.commit();
}

} // namespace oldflame

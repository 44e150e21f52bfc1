#include "archive/unpack.hpp"

#include "archive/archive.hpp"
#include "archive/zip.hpp"

namespace oldflame {
namespace {

// Where an entry goes, relative to the folder. Empty if it is not wanted.
Path
place_for(const std::string& name, const Strings& only)
{
  if (!stays_inside(name)) {
    malformed("its entry '{}' would be written outside its folder", name);
  }
  auto steps = tokens(name, "/");
  std::erase(steps, ".");
  if (only.empty()) {
    return to_path(join({steps.begin(), steps.end()}, "/"));
  }
  for (const std::string& pattern : only) {
    const auto wanted = tokens(pattern, "/");
    if (steps.size() > wanted.size()
        && std::equal(wanted.begin(), wanted.end(), steps.begin(), [](auto glob, auto step) {
             return matches_glob(step, glob);
           })) {
      return to_path(join({steps.begin() + std::ssize(wanted), steps.end()}, "/"));
    }
  }
  return {};
}

void
write_entry(ArchiveReader& reader, const ArchiveEntry& entry, const Path& path)
{
  or_throw(remove_entry(path)); // it may be a hard link to another
  File file = or_throw(File::open(path, File::Mode::create));
  Buffer block(std::clamp<uint64_t>(entry.size, 4096, uint64_t{1} << 20));
  uint64_t written = 0;
  while (const size_t got = reader.read(block)) {
    or_throw(file.write_at(std::exchange(written, written + got), Bytes(block).first(got)));
  }
  if (entry.executable) {
    or_throw(make_executable(path));
  }
}

// One part of an installer can have a link where another has a real folder: CUDA 10's `include`
// leads into `targets`, and cuBLAS's is plain. NVIDIA's installer copies through the link.
void
make_link(const Path& root, const Path& place, const std::string& target)
{
  const Path parent = real_path((root / place).parent_path());
  const Path link = parent / place.filename();
  const Path aim = real_path(parent / to_path(target));
  if (!is_within(parent, root) || !is_within(parent / to_path(target), root)
      || !is_within(aim, root)) {
    malformed("its link '{}' points outside its folder", place);
  }
  const FileKind taken_by = file_status(link, false).kind;
  if (taken_by == FileKind::directory && !is_within(aim, link) && !is_file(aim)) {
    merge_folder(link, aim);
  } else if (taken_by == FileKind::link) {
    or_throw(remove_entry(link));
  } else if (taken_by != FileKind::missing) {
    malformed("its link '{}' has the name of another of its entries", place);
  }
  or_throw(symbolic_link(to_path(target), link));
}

// These come last, so that no file is written through one.
void
make_links(std::vector<std::pair<Path, std::string>> links, const Path& folder)
{
  const Path root = real_path(folder);
  // The deepest go first, so that those in a folder which is merged move along with it.
  std::ranges::stable_sort(links, std::greater(), [](const auto& link) {
    return std::distance(link.first.begin(), link.first.end());
  });
  for (const auto& [place, target] : links) {
    make_link(root, place, target);
  }
  for (const auto& link : links) { // links may lead out through one another
    if (!is_within(real_path(root / link.first), root)) {
      malformed("its link '{}' points outside its folder", link.first);
    }
  }
}

void
unpack_or_throw(const Path& archive, const Strings& only, const Path& folder, Progress& progress)
{
  using Kind = ArchiveEntry::Kind;
  FileSource source(archive);
  ArchiveReader reader(source, find_archive(source));
  const Path root = real_path(folder);
  std::vector<std::pair<Path, std::string>> links;
  while (const auto entry = reader.next()) {
    progress.advance(reader.position(), source.size());
    const Path place = place_for(entry->name, only);
    if (place.empty()) {
      continue;
    }
    or_throw(make_directories((folder / place).parent_path()));
    // The folder may hold the links of an earlier archive.
    if (!is_within(real_path((folder / place).parent_path()), root)) {
      malformed("its entry '{}' would be written outside its folder", entry->name);
    }
    if (entry->kind == Kind::file) {
      write_entry(reader, *entry, folder / place);
    } else if (entry->kind == Kind::symbolic_link) {
      links.emplace_back(place, entry->target);
    } else if (entry->kind == Kind::hard_link) {
      const Path original = place_for(entry->target, only);
      if (!original.empty() && original != place) {
        or_throw(remove_entry(folder / place));
        or_throw(link_or_copy(folder / original, folder / place));
      }
    }
  }
  make_links(std::move(links), folder);
}

} // namespace

void
merge_folder(const Path& from, const Path& into)
{
  or_throw(make_directories(into));
  for (const DirectoryEntry& entry : or_throw(read_directory(from))) {
    const Path name = to_path(entry.name);
    if (file_status(from / name, false).kind != FileKind::directory) {
      or_throw(rename_file(from / name, into / name));
      continue;
    }
    // Windows renames no folder in which a virus scanner has a file open.
    const FileKind taken_by = file_status(into / name, false).kind;
    if (taken_by == FileKind::directory) {
      merge_folder(from / name, into / name);
    } else if (const auto renamed = rename_file(from / name, into / name); !renamed) {
      or_throw(taken_by == FileKind::missing ? Result<>() : renamed);
      merge_folder(from / name, into / name);
    }
  }
  or_throw(remove_entry(from));
}

Result<>
unpack(const Path& archive, const Strings& only, const Path& folder, Progress& progress)
{
  const auto done = catching([&] { unpack_or_throw(archive, only, folder, progress); });
  return done ? done : with_context(to_text(archive), done.error());
}

Result<>
link_inside(const Path& folder, const Path& place, const Path& target)
{
  TRY(make_directories((folder / place).parent_path()));
  const Path root = real_path(folder);
  const Path way = (root / target).lexically_relative(real_path((root / place).parent_path()));
  return catching([&] { make_link(root, place, to_text(way)); });
}

} // namespace oldflame

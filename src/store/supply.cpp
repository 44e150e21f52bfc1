#include "store/supply.hpp"

#include "archive/unpack.hpp"
#include "base/download.hpp"
#include "base/file_lock.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/sha256.hpp"
#include "store/conda_client.hpp"

namespace oldflame {
namespace {

constexpr const char* k_completion_mark = "oldflame-complete";

Path
with_ending(const Path& path, std::string_view ending)
{
  return to_path(to_text(path) + std::string(ending));
}

// The names in `folder` that fit `pattern`.
Result<Paths>
names_like(const Path& folder, const std::string& pattern)
{
  Paths names;
  if (is_folder(folder)) {
    TRY_ASSIGN(const auto entries, read_directory(folder));
    for (const DirectoryEntry& entry : entries) {
      if (matches_glob(entry.name, pattern)) {
        names.push_back(to_path(entry.name));
      }
    }
  }
  return names;
}

// A target with a star stands for every such file, and its place is then a folder.
Result<>
add_links(const Strings& links, const Path& folder)
{
  for (const std::string& link : links) {
    const Path place = to_path(split(link, '=').front());
    const Path target = to_path(split(link, '=').back());
    if (!contains(to_text(target), "*")) {
      TRY(link_inside(folder, place, target));
      continue;
    }
    TRY_ASSIGN(const Paths names,
               names_like(folder / target.parent_path(), to_text(target.filename())));
    for (const Path& name : names) {
      if (file_status(folder / place / name).kind == FileKind::missing) {
        TRY(link_inside(folder, place / name, target.parent_path() / name));
      }
    }
  }
  return {};
}

// Of a folder that may be as large as /usr, only the headers and libraries named after the part.
Result<>
copy_own_files(const Supply& supply, const Path& folder)
{
  for (const char* inner : {"include", "lib"}) {
    TRY(make_directories(folder / inner));
    TRY_ASSIGN(const Paths names, names_like(supply.local / inner, "*" + supply.info.id + "*"));
    for (const Path& name : names) {
      if (is_file(supply.local / inner / name)) {
        TRY(duplicate_file(supply.local / inner / name, folder / inner / name));
      }
    }
  }
  return {};
}

// The user's own copy of a file that has a published hash must have that.
Result<>
check_local_file(const Supply& supply)
{
  for (const RemoteFile& file : supply.source.files) {
    if (file.sha256.empty() || url_file_name(file.url) != to_text(supply.local.filename())) {
      continue;
    }
    TRY_ASSIGN(const Digest actual, sha256_of_file(supply.local));
    if (to_hex(actual) != file.sha256) {
      return bad_input("{} is damaged or incomplete: its SHA-256 is not the published {}",
                       supply.local,
                       file.sha256);
    }
  }
  return {};
}

class PartStorer
{
public:
  PartStorer(const Downloads& downloads, const Supply& supply, Progress& progress)
    : m_downloads(downloads), m_supply(supply), m_folder(supply.folder()), m_progress(progress)
  {
  }

  Result<>
  fill(const PartCheck& check)
  {
    TRY(remove_tree(m_folder));
    TRY(remove_tree(with_ending(m_folder, ".part")));
    TRY(gather());
    const Result<> made = put_together(check);
    best_effort(remove_tree(with_ending(m_folder, ".part")));
    if (!made) {
      // Bad input here is a file that is not what it should be. After a full disk it is kept.
      if (made.error().kind == ErrorKind::bad_input && m_supply.local.empty()) {
        return reject_downloads(made.error());
      }
      return made;
    }
    for (size_t i = 0; i < m_downloaded.size(); ++i) {
      if (m_supply.source.files[i].sha256.empty()) {
        TRY(remember_download(m_downloaded[i]));
      }
      TRY(remove_entry(m_downloaded[i]));
    }
    return write_file(m_folder / k_completion_mark, "format 1\n");
  }

private:
  Result<>
  gather()
  {
    if (!m_supply.local.empty()) {
      return check_local_file(m_supply);
    }
    for (const RemoteFile& remote : m_supply.source.files) {
      const Path file = cache_directory() / "downloads" / to_path(url_file_name(remote.url));
      TRY(download(remote.url, remote.sha256, file, m_progress));
      m_downloaded.push_back(file);
    }
    return {};
  }

  Result<>
  reject_downloads(const Error& error) const
  {
    for (const Path& file : m_downloaded) {
      TRY(forget_download(file));
    }
    return failure("{}. It was deleted, and the same command downloads it again", error.message);
  }

  Result<>
  put_together(const PartCheck& check) const
  {
    if (m_supply.needs_conda()) {
      TRY_ASSIGN(const Path client, find_or_fetch_conda(m_downloads, m_progress));
      m_progress.say(describe(m_supply));
      TRY(install_from_conda_forge(client, m_supply.source, m_folder));
      if (!m_supply.source.also.empty()) {
        TRY(install_from_conda_forge(
          client, {.conda = m_supply.source.also, .alone = true}, m_folder / "also"));
      }
    } else if (is_folder(m_supply.local)) {
      TRY(copy_own_files(m_supply, m_folder));
    } else if (m_supply.source.part == Part::conda) {
      TRY(place_program(m_downloaded.at(0)));
    } else {
      TRY(unpack_archives(m_supply.local.empty() ? m_downloaded : Paths{m_supply.local}));
    }
    if (m_supply.local.empty()) {
      TRY(add_links(m_supply.source.links, m_folder));
    }
    if (check) {
      TRY(check(m_folder));
    }
    return {};
  }

  Result<>
  place_program(const Path& file) const
  {
    const Path program = m_folder / executable_name(m_supply.info.title);
    TRY(make_directories(m_folder));
    TRY(duplicate_file(file, program));
    TRY(make_executable(program));
    if (const auto answer = run_checked({program, {"--version"}}, "it"); !answer) {
      TRY(check_interrupt());
      return bad_input("{} is not a program that runs here: {}", file, answer.error().message);
    }
    return {};
  }

  Result<>
  unpack_archives(const Paths& archives) const
  {
    const Path aside = with_ending(m_folder, ".part");
    const bool has_components = m_supply.source.has_components && m_supply.local.empty();
    TRY(make_directories(aside));
    for (const Path& archive : archives) {
      m_progress.say(fmt::format("Unpacking {}", archive.filename()));
      TRY(unpack(archive, has_components ? Strings{"*"} : m_supply.only, aside, m_progress));
    }
    // Many archives wrap all that they have in one folder.
    const Paths inner = list_folders(aside);
    if (inner.size() == 1 && (is_folder(inner[0] / "include") || is_folder(inner[0] / "lib"))) {
      return rename_file(inner[0], m_folder);
    }
    return rename_file(aside, m_folder);
  }

  const Downloads& m_downloads;
  const Supply& m_supply;
  Path m_folder;
  Paths m_downloaded;
  Progress& m_progress;
};

} // namespace

bool
Supply::needs_conda() const
{
  return local.empty() && !source.conda.empty();
}

Path
Supply::folder() const
{
  Strings urls;
  Strings packages;
  if (local.empty()) {
    std::ranges::transform(source.files, std::back_inserter(urls), &RemoteFile::url);
    packages = source.conda;
  }
  const uint64_t size = local.empty() ? 0 : file_status(local).size;
  const std::string identity =
    fmt::format("{} {} {} {}", local, size, join(urls, " "), join(packages, " "));
  return cache_directory() / "toolchain"
         / fmt::format("{}-{}", info.id, to_hex(sha256_of(as_bytes(identity))).substr(0, 6));
}

std::optional<Supply>
supply_from(const Downloads& downloads, const Download* row, std::string_view detail)
{
  if (row == nullptr) {
    return std::nullopt;
  }
  return Supply{.info = downloads.parts.at(row->part), .source = row->filled_with(detail)};
}

std::string
describe(const Supply& supply, std::string_view place)
{
  const Download& source = supply.source;
  if (!supply.local.empty()) {
    return fmt::format("Take {} from {} {}", supply.info.title, supply.local, place);
  }
  std::string text = "Fetch " + supply.info.title;
  if (!source.version.empty()) {
    text += " " + source.version;
  }
  if (!place.empty()) {
    text += fmt::format(" {}", place);
  }
  if (source.part == Part::cuda) {
    text += ", without its driver";
  }
  if (source.size > 0) {
    text += fmt::format(" (about {})", human_size(source.size));
  }
  if (supply.needs_conda()) {
    return fmt::format("{}: conda-forge's {}", text, join(source.conda, " "));
  }
  if (std::ranges::any_of(source.files, &std::string::empty, &RemoteFile::sha256)) {
    text += " (no hash is known)";
  }
  if (source.files.size() > 1) {
    text += fmt::format(": {} and {} more", source.files[0].url, source.files.size() - 1);
    return text;
  }
  return fmt::format("{}: {}", text, source.files.at(0).url);
}

bool
is_stored(const Path& folder)
{
  return is_file(folder / k_completion_mark);
}

Result<Path>
store(const Downloads& downloads, const Supply& supply, Progress& progress, const PartCheck& check)
{
  const Path folder = supply.folder();
  TRY(make_directories(folder.parent_path()));
  TRY_ASSIGN(const File lock, wait_for_lock(with_ending(folder, ".lock"), progress));
  if (!is_stored(folder) || (check && !check(folder))) {
    if (const auto filled = PartStorer(downloads, supply, progress).fill(check); !filled) {
      best_effort(remove_tree(folder));
      return Unexpected(filled.error());
    }
  }
  return folder;
}

} // namespace oldflame

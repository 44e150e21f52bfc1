#include "compile/packed_state.hpp"

#include "archive/deflate.hpp"
#include "archive/unpack.hpp"
#include "archive/zip_writer.hpp"
#include "base/file_lock.hpp"
#include "base/json.hpp"
#include "base/sha256.hpp"

namespace oldflame {
namespace {

namespace fs = std::filesystem;

constexpr const char* k_state_header = "oldflame-state.json";
constexpr const char* k_state_entries = "entries.json";

struct StateHeader
{
  uint64_t stops = 0;
  Path source;
  Path cache;
};

Path
state_file(const BuildJob& job, const Path& output)
{
  return output
         / fmt::format("{}-{}-python{}-for{}.state.zip",
                       job.beside ? "extensions" : "torch",
                       job.version_of(job.key().torch),
                       job.python_version,
                       replace_all(job.arch_list(), ";", "-"));
}

Path
stops_file(const BuildJob& job)
{
  return job.work_folder() / "stops.txt";
}

uint64_t
stops_here(const BuildJob& job)
{
  return parse_number(trim(read_file(stops_file(job)).value_or(""))).value_or(0);
}

std::string
text_of_member(ZipArchive& archive, const char* name)
{
  const ZipMember* member = archive.find(name);
  if (member == nullptr) {
    malformed("it is not the state of a build");
  }
  return archive.read_text(*member);
}

Result<StateHeader>
read_state_header(const Path& file)
{
  const auto text = catching([&] {
    ZipArchive archive(file);
    return text_of_member(archive, k_state_header);
  });
  auto header = text.and_then([](const std::string& json_text) {
    return read_json(json_text, [](const Json& json) {
      if (json.at("format") != 1) {
        malformed("its format is newer than this oldflame knows");
      }
      return StateHeader{json.at("stops"),
                         to_path(json.at("source").get<std::string>()),
                         to_path(json.at("cache").get<std::string>())};
    });
  });
  if (!header) {
    TRY(check_interrupt());
    return bad_input("{}: {}. Move it away to build without it.", file, header.error().message);
  }
  return header;
}

// Errors are thrown as ThrownError.
class StatePacker
{
public:
  explicit StatePacker(File& file) : m_writer(file)
  {
  }

  // `top` is its name in the archive. A link that leads out of the tree is left out.
  void
  add_tree(const Path& root, const std::string& top, const Paths& left_out, const Path& inside = {})
  {
    const std::string folder = inside.empty() ? top : top + "/" + to_portable_text(inside);
    m_entries[folder] = nullptr; // git needs its empty folders
    for (const DirectoryEntry& entry : or_throw(read_directory(root / inside))) {
      const Path path = root / inside / to_path(entry.name);
      const std::string name = folder + "/" + entry.name;
      if (has(left_out, path)) {
        continue;
      }
      if (entry.kind == FileKind::directory) {
        add_tree(root, top, left_out, inside / to_path(entry.name));
      } else if (entry.kind == FileKind::file) {
        add_file(path, name);
      } else if (file_status(path).kind != FileKind::missing && is_within(real_path(path), root)) {
        m_entries[name] = top + "/" + to_portable_text(real_path(path).lexically_relative(root));
      }
    }
  }

  void
  finish(const Json& header)
  {
    m_writer.add({.name = k_state_header}, json_text(header));
    m_writer.add({.name = k_state_entries},
                 m_entries.dump(-1, ' ', false, Json::error_handler_t::replace));
    m_writer.finish();
  }

private:
  void
  add_file(const Path& path, const std::string& name)
  {
    constexpr uint64_t k_piece = uint64_t{4} << 20;
    std::error_code ignored; // such a file is only compiled again
    m_entries[name] = fs::last_write_time(path, ignored).time_since_epoch().count();
    FileSource source(path);
    m_writer.begin({.name = name,
                    .size = source.size(),
                    .attributes = (file_status(path).executable ? 0100755U : 0100644U) << 16});
    for (uint64_t offset = 0; offset < source.size(); offset += k_piece) {
      const Buffer piece = source.peek(offset, k_piece);
      m_writer.add_piece(piece, deflate_piece(piece));
    }
    m_writer.end();
  }

  ZipWriter m_writer;
  nlohmann::json m_entries = nlohmann::json::object(); // a map, since there are a hundred thousand
};

// Throws ThrownError.
void
unpack_entries(const Path& file, const Path& folder, Progress& progress)
{
  or_throw(unpack(file, {}, folder, progress));
  const auto entries =
    nlohmann::json::parse(or_throw(read_file(folder / k_state_entries)), nullptr, false);
  if (!entries.is_object()) {
    malformed("{}: its list of entries is damaged", file);
  }
  for (const auto& [name, entry] : entries.items()) {
    const Path path = folder / to_path(name);
    if (!stays_inside(name) || !is_within(real_path(path.parent_path()), real_path(folder))) {
      malformed("{}: its entry '{}' lies outside it", file, name);
    }
    std::error_code ignored;
    if (entry.is_number_integer()) {
      const fs::file_time_type::duration since(entry.get<int64_t>());
      fs::last_write_time(path, fs::file_time_type(since), ignored);
    } else if (entry.is_string()) {
      or_throw(link_inside(folder, to_path(name), to_path(entry.get<std::string>())));
    } else {
      or_throw(make_directories(path));
    }
  }
}

// A file that differs is the user's later work, and stays. One that does not gets its old time.
Result<>
merge_into_source(const Path& unpacked, const Path& source)
{
  TRY_ASSIGN(const Paths files, files_under(unpacked));
  for (const Path& file : files) {
    const Path place = source / file.lexically_relative(unpacked);
    std::error_code ignored;
    const auto time = fs::last_write_time(file, ignored);
    if (!exists_at(place)) {
      TRY(make_directories(place.parent_path()));
      TRY(move_file(file, place));
    } else if (file_status(file, false).kind != FileKind::file
               || sha256_of_file(file).value_or(Digest{1})
                    != sha256_of_file(place).value_or(Digest{})) {
      continue;
    }
    if (file_status(place, false).kind == FileKind::file) {
      fs::last_write_time(place, time, ignored);
    }
  }
  return {};
}

} // namespace

Result<Path>
pack_state(const BuildJob& job, const Path& output, Progress& progress)
{
  const Path file = state_file(job, output);
  const Path work = real_path(job.work_folder());
  const uint64_t stops = stops_here(job) + 1;
  TRY(make_directories(output));
  TRY(write_file(stops_file(job), fmt::format("{}\n", stops)));
  progress.say(fmt::format("The time is up; packing the build into {}", file));
  TRY_ASSIGN(AsideFile aside, AsideFile::create(file));
  TRY(catching([&] {
    StatePacker packer(aside.file());
    packer.add_tree(work, "work", {work / "lock", work / "dist", work / job.parts.python->tag});
    if (job.options.source) {
      const Path source = real_path(*job.options.source);
      Paths left_out = {source / ".git", real_path(output), real_path(cache_directory())};
      for (const DirectoryEntry& entry : list_directory(output)) { // which may be the source
        if (contains(entry.name, to_text(file.filename()))) {
          left_out.push_back(real_path(output) / to_path(entry.name));
        }
      }
      packer.add_tree(source, "source", left_out);
    }
    packer.finish({{"format", 1},
                   {"stops", stops},
                   {"source", to_text(job.source_folder())},
                   {"cache", to_text(cache_directory())}});
  }));
  TRY(aside.commit());
  return file;
}

Result<>
unpack_state(const BuildJob& job, const Path& output, Progress& progress)
{
  const Path file = state_file(job, output);
  if (!exists_at(file)) {
    return {};
  }
  TRY_ASSIGN(const StateHeader header, read_state_header(file));
  const Path work = job.work_folder();
  if (header.stops <= stops_here(job) || is_locked(work / "lock")) {
    return {};
  }
  if (header.source != job.source_folder()) {
    return bad_input(
      "{} was compiled in {}, and a build goes on only at the same path. {}, or move "
      "the file away to start afresh.",
      file,
      header.source,
      is_within(header.source, header.cache)
        ? fmt::format("Set OLDFLAME_CACHE to {} and give the same options", header.cache)
        : "Put the source there and name it with --source");
  }
  progress.say(fmt::format("Going on from {}", file));
  const Path aside = to_path(to_text(work) + ".part");
  TRY(remove_tree(aside));
  TRY(make_directories(aside));
  const auto restore = [&]() -> Result<> {
    TRY(catching([&] { unpack_entries(file, aside, progress); }));
    if (job.options.source) {
      TRY(merge_into_source(aside / "source", *job.options.source));
    }
    TRY(remove_tree(work));
    return rename_file(aside / "work", work);
  };
  auto restored = restore();
  best_effort(remove_tree(aside));
  return restored;
}

void
backdate_toolchain(const BuildJob& job, const Path& tools)
{
  if (stops_here(job) == 0) {
    return;
  }
  Paths folders = {tools};
  for (const auto& [part, folder] : job.parts.folders) {
    folders.push_back(folder);
  }
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(24 * 365 * 10);
  for (const Path& folder : folders) {
    const bool is_ours = is_within(folder, job.work_folder())
                         || (is_within(folder, cache_directory()) && is_stored(folder));
    for (const Path& file : is_ours ? files_under(folder).value_or(Paths()) : Paths()) {
      std::error_code ignored;
      if (file_status(file, false).kind == FileKind::file) { // a link may lead out
        fs::last_write_time(file, long_ago, ignored);
      }
    }
  }
}

Result<>
remove_state(const BuildJob& job, const Path& output)
{
  const Path file = state_file(job, output);
  if (exists_at(file) && read_state_header(file)) {
    TRY(remove_entry(file));
  }
  return remove_entry(stops_file(job));
}

} // namespace oldflame

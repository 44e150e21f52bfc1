#include "journal/journal_entry.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

constexpr int k_entry_format = 3;
constexpr const char* k_undoing_mark = "undoing";
constexpr std::array k_change_kinds = {"install", "retarget"};
constexpr std::array k_change_states = {"changing", "done", "undoing"};

template <typename Enum, size_t Size>
Enum
enum_field(const Json& json, const char* field, const std::array<const char*, Size>& ids)
{
  const auto found = std::find(ids.begin(), ids.end(), json.at(field).get<std::string>());
  if (found == ids.end()) {
    malformed("its {} is not one that this oldflame knows", field);
  }
  return static_cast<Enum>(found - ids.begin());
}

JournalEntry
entry_from(const Json& json, const Path& folder)
{
  if (json.at("format") != 2 && json.at("format") != k_entry_format) {
    malformed("it was written by a newer oldflame than this");
  }
  JournalEntry entry = {.folder = folder,
                        .kind = enum_field<ChangeKind>(json, "kind", k_change_kinds),
                        .state = enum_field<ChangeState>(json, "state", k_change_states),
                        .time = optional_field<int64_t>(json, "time"),
                        .site_packages = json.at("site_packages"),
                        .packages = json.at("packages"),
                        .records_before = json.at("records_before"),
                        .records_after = json.at("records_after"),
                        .is_open = json.at("open"),
                        .spared = json.at("spared"),
                        .made_folders = json.at("made_folders")};
  if (exists_at(folder / k_undoing_mark)) {
    entry.state = ChangeState::undoing;
  }
  for (const Json& row : json.at("files")) {
    const JournalFile file = {.path = row.at("path"),
                              .saved = row.value("saved", ""),
                              .package = row.value("package", ""),
                              .hash = row.value("hash", "")};
    if (!may_be_journalled(file)) {
      malformed("it names a path outside the environment");
    }
    entry.files.push_back(file);
  }
  return entry;
}

Result<std::vector<uint64_t>>
entry_numbers(const Path& journal)
{
  std::vector<uint64_t> numbers;
  if (exists_at(journal)) {
    TRY_ASSIGN(const auto entries, read_directory(journal));
    for (const auto& entry : entries) {
      if (const auto number = parse_number(entry.name)) {
        numbers.push_back(*number);
      }
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

Path
journal_folder(const Path& root)
{
  return root / k_state_folder / "journal";
}

} // namespace

Result<std::vector<JournalEntry>>
read_journal(const Path& root)
{
  TRY_ASSIGN(const auto numbers, entry_numbers(journal_folder(root)));
  std::vector<JournalEntry> entries;
  for (const uint64_t number : numbers) {
    const Path folder = journal_folder(root) / std::to_string(number);
    const Path record = folder / "record.json";
    TRY(read_directory(folder));
    if (!exists_at(record)) {
      continue;
    }
    TRY_ASSIGN(const std::string text, read_file(record, uint64_t{1} << 30));
    auto entry = read_json(text, [&](const Json& json) { return entry_from(json, folder); });
    if (!entry) {
      return with_context(to_text(record), entry.error());
    }
    entries.push_back(std::move(*entry));
  }
  return entries;
}

Path
next_entry_folder(const Path& root)
{
  const auto numbers = entry_numbers(journal_folder(root));
  const uint64_t last = numbers && !numbers->empty() ? numbers->back() : 0;
  return journal_folder(root) / std::to_string(last + 1);
}

Result<>
write_entry(const JournalEntry& entry)
{
  Json files = Json::array();
  for (const JournalFile& file : entry.files) {
    Json& row = files.emplace_back();
    row["path"] = file.path;
    for (const auto& [field, value] :
         {std::pair("saved", &file.saved), {"package", &file.package}, {"hash", &file.hash}}) {
      if (!value->empty()) {
        row[field] = *value;
      }
    }
  }
  Json json = {{"format", k_entry_format},
               {"kind", k_change_kinds.at(static_cast<size_t>(entry.kind))},
               {"state", k_change_states.at(static_cast<size_t>(entry.state))},
               {"time", entry.time ? Json(*entry.time) : Json()},
               {"site_packages", entry.site_packages},
               {"packages", entry.packages},
               {"records_before", entry.records_before},
               {"records_after", entry.records_after},
               {"open", entry.is_open},
               {"spared", entry.spared},
               {"made_folders", entry.made_folders}};
  json["files"] = std::move(files);
  try {
    TRY(write_file(entry.folder / "record.json", json.dump() + "\n"));
    return remove_entry(entry.folder / k_undoing_mark);
  } catch (const Json::type_error&) {
    return failure("a file that would change has a name that is not UTF-8, so it could not be "
                   "put back. Use --venv with a new folder.");
  }
}

Result<>
mark_as_undoing(const Path& folder)
{
  TRY(File::open(folder / k_undoing_mark, File::Mode::update));
  return {};
}

Result<>
discard_entry(const Path& folder)
{
  TRY(remove_entry(folder / "record.json"));
  TRY(remove_tree(folder));
  best_effort(remove_entry(folder.parent_path())); // if it is empty
  return {};
}

Result<std::string>
fingerprint_of(const InstalledPackage& package)
{
  return sha256_of_file(package.record).map(to_hex);
}

std::string
contents_fingerprint_of(const InstalledPackage& package)
{
  Strings rows;
  if (package.record.filename() == "RECORD") {
    for (const RecordRow& row : parse_record(read_file(package.record).value_or(""))) {
      const bool is_installers = row.path.starts_with("..") || row.path.ends_with(".pyc")
                                 || contains(row.path, ".dist-info/");
      if (row.path.ends_with(".dist-info/METADATA") || !is_installers) {
        rows.push_back(row.path + "," + row.hash);
      }
    }
  }
  std::ranges::sort(rows);
  return rows.empty() ? "" : to_hex(sha256_of(as_bytes(join(rows, "\n"))));
}

Result<std::string>
record_hash_of(const Path& file)
{
  TRY_ASSIGN(const Digest digest, sha256_of_file(file));
  return RecordRow::of("", digest, 0).hash;
}

std::string
path_in_journal(const Path& root, const Path& path)
{
  const Path relative = path.lexically_relative(root);
  return to_portable_text(relative.empty() ? path : relative); // it may be on another drive
}

Path
place_in(const Path& root, const JournalFile& file)
{
  return (root / to_path(file.path)).lexically_normal();
}

Paths
settings_of(const Path& root, const JournalEntry& entry)
{
  Paths files;
  for (const JournalFile& file : entry.files) {
    if (file.package.empty() && !file.hash.empty() && !file.path.ends_with("/RECORD")) {
      files.push_back(place_in(root, file));
    }
  }
  return files;
}

std::optional<std::string>
version_in_path(const JournalEntry& entry, const JournalFile& file)
{
  static const Pattern k_pip(R"(^[^/-]+(?:-([^/-]+)[^/]*)?\.(?:dist-info|egg[a-z-]*)(?:/|$))");
  static const Pattern k_conda(R"(^conda-meta/.+-([^-]+)-[^-]+\.json$)");
  auto found = k_conda.find(file.path);
  if (file.path.starts_with(entry.site_packages + "/")) {
    found = k_pip.find(std::string_view(file.path).substr(entry.site_packages.size() + 1));
  }
  if (found.empty() || file.package.empty()) {
    return std::nullopt;
  }
  return std::string(found[1]);
}

bool
may_be_journalled(const JournalFile& file)
{
  return !file.path.empty() && (file.package.empty() || stays_inside(file.path))
         && (file.saved.empty() || stays_inside(file.saved));
}

} // namespace oldflame

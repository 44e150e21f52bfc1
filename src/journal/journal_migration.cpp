#include "base/json.hpp"
#include "journal/journal_entry.hpp"
#include "journal/package_records.hpp"
#include "python/wheel.hpp"

// Format 1 had two journals: an install's, in "pending" and then in "undo", and in-place
// retargeting's, in "retarget". Each becomes an entry where it lies, and is then renamed.

namespace oldflame {
namespace {

constexpr size_t k_fingerprint_length = 64;

Result<Json>
read_old_record(const Path& file)
{
  TRY_ASSIGN(const std::string text, read_file(file, uint64_t{1} << 30));
  auto json = read_json(text, [](Json parsed) {
    if (parsed.at("format").get<int>() > 3) {
      malformed("it was written by a newer oldflame than this");
    }
    return parsed;
  });
  if (!json) {
    return with_context(to_text(file), json.error());
  }
  return json;
}

void
require_inside(const std::string& path)
{
  if (path.empty() || !stays_inside(path)) {
    malformed("it names a path outside the environment");
  }
}

// Format 1 does not say whose a saved file is, but the saved records of the packages do.
void
name_owners(const Path& root, JournalEntry& entry)
{
  std::map<std::string, std::string> owners;
  for (const JournalFile& file : entry.files) {
    const Path record = root / to_path(file.path);
    const std::string info = to_text(record.parent_path().filename());
    if (record.filename() != "RECORD" || !info.ends_with(".dist-info")
        || !is_file(entry.folder / to_path(file.saved))) {
      continue;
    }
    for (const auto& row : parse_record(or_throw(read_file(entry.folder / to_path(file.saved))))) {
      const Path path = (record.parent_path().parent_path() / to_path(row.path)).lexically_normal();
      owners[path_in_journal(root, path)] = normal_name(info.substr(0, info.find('-')));
    }
  }
  for (JournalFile& file : entry.files) {
    file.package = owners[file.path];
  }
}

JournalEntry
from_undo_record(const Path& root, const Path& folder, const Json& json)
{
  const bool is_pending = folder.filename() == "pending";
  JournalEntry entry = {.folder = folder,
                        .state = is_pending ? ChangeState::changing : ChangeState::done,
                        .site_packages = json.at("site_packages"),
                        .is_open = is_pending};
  for (const auto& [name, fingerprints] : json.at("packages").items()) {
    entry.packages.insert(name);
    const std::string joined = fingerprints;
    for (size_t start = 0; start < joined.size(); start += k_fingerprint_length) {
      entry.records_before.insert(joined.substr(start, k_fingerprint_length));
    }
  }
  // What is newer than the record came later.
  const uint64_t written = file_status(folder / "record.json").modified;
  for (const auto& package : installed_packages(root, root / to_path(entry.site_packages))) {
    if (file_status(package.record).modified <= written) {
      const std::string fingerprint = or_throw(fingerprint_of(package));
      if (entry.packages.contains(package.name)) {
        entry.records_after.insert(fingerprint);
      } else {
        entry.records_before.insert(fingerprint);
      }
    }
  }
  const Strings saved = json.at("saved");
  for (size_t index = 0; index < saved.size(); ++index) {
    if (!saved[index].empty()) {
      require_inside(saved[index]);
      entry.files.push_back({.path = saved[index], .saved = fmt::format("files/{}", index)});
    }
  }
  name_owners(root, entry);
  for (const std::string& path : json.at("created").get<Strings>()) {
    require_inside(path);
    if (file_status(root / to_path(path), false).kind != FileKind::directory) {
      entry.files.push_back({.path = path});
      continue;
    }
    entry.made_folders.push_back(path);
    for (const Path& file : or_throw(files_under(root / to_path(path)))) {
      entry.files.push_back({.path = path_in_journal(root, file)});
    }
  }
  return entry;
}

JournalEntry
from_retarget_record(const Path& root, const Path& folder, const Json& json)
{
  JournalEntry entry = {.folder = folder, .kind = ChangeKind::retarget, .state = ChangeState::done};
  std::vector<HashChange> reversals;
  for (const Json& row : json.at("files")) {
    const std::string path = row.at("path");
    require_inside(path);
    const std::string saved = to_hex(sha256_of(as_bytes(path))).substr(0, 16) + ".old";
    if (exists_at(folder / saved)) { // or else an undo that was cut off has put it back
      entry.files.push_back({.path = path, .saved = saved, .hash = row.at("hash")});
    }
    if (row.at("original_hash") != "") {
      reversals.push_back({.file = root / to_path(path),
                           .hash = row.at("original_hash"),
                           .only_from = row.at("hash")});
    }
  }
  // Format 1 edited each RECORD and kept no copy, so the copy is made now.
  for (const auto& [record, text] : or_throw(records_with(root, reversals))) {
    const std::string saved = fmt::format("record-{}", entry.files.size());
    or_throw(write_file(folder / saved, text));
    or_throw(copy_permissions(record, folder / saved));
    entry.files.push_back({.path = path_in_journal(root, record),
                           .saved = saved,
                           .hash = or_throw(record_hash_of(record))});
  }
  return entry;
}

Path
old_record_in(const Path& folder)
{
  if (folder.filename() == "retarget" && !exists_at(folder / "record.json")) {
    return folder / "files.json";
  }
  return folder / "record.json";
}

Result<>
convert_record(const Path& root, const Path& folder, const Json& json)
{
  const auto convert = folder.filename() == "retarget" ? from_retarget_record : from_undo_record;
  const auto entry =
    read_json(json.dump(), [&](const Json& checked) { return convert(root, folder, checked); });
  if (!entry) {
    return with_context(to_text(old_record_in(folder)), entry.error());
  }
  return write_entry(*entry);
}

} // namespace

Result<>
migrate_journal(const Path& root)
{
  for (const Path& folder : list_folders(root / k_state_folder / "journal")) {
    TRY(read_directory(folder));
    if (!exists_at(folder / "record.json")) {
      TRY(discard_entry(folder));
    }
  }
  // By age. One that is converted already was the oldest when a migration was cut off.
  std::multimap<uint64_t, std::pair<Path, Json>> waiting;
  for (const char* name : {"retarget", "undo", "pending"}) {
    const Path folder = root / k_state_folder / name;
    if (!exists_at(folder)) {
      continue;
    }
    TRY(read_directory(folder));
    if (!exists_at(old_record_in(folder))) {
      TRY(remove_tree(folder));
      continue;
    }
    TRY_ASSIGN(Json json, read_old_record(old_record_in(folder)));
    const uint64_t age = json.at("format") == 1 ? file_status(old_record_in(folder)).modified : 0;
    waiting.emplace(age, std::pair(folder, std::move(json)));
  }
  for (const auto& [age, old] : waiting) {
    if (old.second.at("format") == 1) {
      TRY(convert_record(root, old.first, old.second));
    }
    const Path folder = next_entry_folder(root);
    TRY(make_directories(folder.parent_path()));
    TRY(rename_file(old.first, folder));
  }
  return {};
}

} // namespace oldflame

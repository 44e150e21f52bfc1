#include "journal/package_records.hpp"

#include "python/wheel.hpp"

namespace oldflame {
namespace {

// A row as RECORD has it, without its line ending.
std::string
row_text(const RecordRow& row)
{
  return std::string(trim(format_record({row})));
}

// The text with the row for `name` changed, or nothing if it has no such row with a hash.
std::optional<std::string>
with_new_hash(const std::string& text, const std::string& name, const HashChange& change)
{
  if (!contains(text, name)) {
    return std::nullopt;
  }
  const auto rows = parse_record(text);
  const auto row = std::ranges::find(rows, name, &RecordRow::path);
  if (row == rows.end() || row->hash.empty()
      || (!change.only_from.empty() && row->hash != change.only_from)) {
    return std::nullopt;
  }
  const std::string size = change.size ? std::to_string(*change.size) : row->size;
  return replace_all(text, row_text(*row), row_text({name, change.hash, size}));
}

} // namespace

Result<std::map<Path, std::string>>
records_with(const Path& root, const std::vector<HashChange>& changes)
{
  std::map<Path, std::string> records;
  for (const HashChange& change : changes) {
    for (Path site = change.file.parent_path(); is_within(site, root) && site.has_relative_path();
         site = site.parent_path()) {
      const std::string name = to_portable_text(change.file.lexically_relative(site));
      for (const auto& entry : list_directory(site)) {
        const Path record = site / to_path(entry.name) / "RECORD";
        if (!entry.name.ends_with(".dist-info") || !exists_at(record)) {
          continue;
        }
        TRY_ASSIGN(const std::string text,
                   records.contains(record) ? records[record] : read_file(record));
        if (auto edited = with_new_hash(text, name, change)) {
          records[record] = std::move(*edited);
        }
      }
    }
  }
  return records;
}

} // namespace oldflame

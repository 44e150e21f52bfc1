#include "catalog/data_files.hpp"

#include "base/embedded.hpp"
#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/system.hpp"
#include "catalog/table.hpp"

#include <map>
#include <mutex>

namespace oldflame {
namespace {

constexpr std::string_view k_format_file = "catalog.toml";
constexpr uint32_t k_data_format = 2;
constexpr uint64_t k_largest_data_file = uint64_t{4} << 20;

std::mutex g_ignored_mutex;
std::map<std::string, Strings, std::less<>> g_ignored; // by file

Overlay
read_overlay(const Path& file, bool is_whole)
{
  auto text = decode_text(or_throw(read_file(file, k_largest_data_file)));
  if (!text) {
    malformed("{}: {}", file, text.error().message);
  }
  return {.name = fmt::format("{}", file), .text = std::move(*text), .is_whole = is_whole};
}

// Whether the folder's files hold whole tables, as a copy of data/ does.
bool
has_whole_tables(const Path& folder)
{
  DataFile format_file("");
  format_file.overlay = read_overlay(folder / to_path(k_format_file), true);
  bool is_whole = false;
  Row::read(k_format_file, format_file, [&](Row& file) {
    const uint32_t format = file.number("format");
    if (format < k_data_format) {
      file.reject(fmt::format("'format' must be {}", k_data_format));
    }
    if (format > k_data_format) {
      file.reject(fmt::format("format {} is that of a later oldflame; update this one, or take the "
                              "folder away",
                              format));
    }
    is_whole = file.flag("whole");
  });
  return is_whole;
}

DataFiles
chosen_data()
{
  const auto folder = data_folder();
  if (!folder) {
    return built_in_data;
  }
  if (!is_folder(*folder)) {
    malformed("OLDFLAME_DATA names {}, which is not a folder", *folder);
  }
  if (environment_variable("OLDFLAME_DATA").empty() && !is_file(*folder / to_path(k_format_file))) {
    malformed(
      "{} needs a file {} with the line: format = {}", *folder, k_format_file, k_data_format);
  }
  return data_amended_by(*folder);
}

} // namespace

std::string
built_in_data(std::string_view name)
{
  return std::string(embedded_file(fmt::format("data/{}", name)));
}

DataFiles
data_amended_by(const Path& folder)
{
  // Folders for oldflame 0.1 state no format, and have whole tables.
  const bool is_versioned = is_file(folder / to_path(k_format_file));
  const bool is_whole = !is_versioned || has_whole_tables(folder);
  for (const DirectoryEntry& entry : or_throw(read_directory(folder))) {
    const bool is_table = entry.name.ends_with(".toml") || entry.name.ends_with(".tsv");
    // Notepad adds .txt to the name of a file that it saves.
    const bool is_misnamed = entry.name.ends_with(".toml.txt") || entry.name.ends_with(".tsv.txt");
    if (is_misnamed || (is_table && embedded_file("data/" + entry.name).empty())) {
      note_ignored_data(fmt::format("{}", folder), "the file " + entry.name);
    }
  }
  return [=](std::string_view name) {
    DataFile file(built_in_data(name));
    file.is_amended = true;
    if (const Path path = folder / to_path(name); is_file(path)) {
      file.overlay = read_overlay(path, is_whole);
    }
    return file;
  };
}

std::optional<Path>
data_folder()
{
  if (const std::string named = environment_variable("OLDFLAME_DATA"); !named.empty()) {
    return user_path(named);
  }
  const Path beside = own_executable().parent_path() / "oldflame-data";
  return is_folder(beside) ? std::optional(beside) : std::nullopt;
}

DataFile
current_data(std::string_view name)
{
  static const DataFiles k_files = chosen_data();
  return k_files(name);
}

void
note_ignored_data(std::string_view file_name, std::string_view what)
{
  constexpr size_t k_most_named = 8;
  const std::lock_guard lock(g_ignored_mutex);
  Strings& ignored = g_ignored[std::string(file_name)];
  if (!has(ignored, what)) {
    add_once(ignored, std::string(ignored.size() < k_most_named ? what : "more"));
  }
}

Strings
ignored_data_notes()
{
  const std::lock_guard lock(g_ignored_mutex);
  Strings notes;
  for (const auto& [file_name, ignored] : g_ignored) {
    notes.push_back(fmt::format(
      "In {}, oldflame ignored {}, which may be misspelt.", file_name, join_prose(ignored, "and")));
  }
  return notes;
}

} // namespace oldflame

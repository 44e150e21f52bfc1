#include "python/wheel.hpp"

#include "base/pattern.hpp"

namespace oldflame {
namespace {

std::string
csv_field(std::string_view text)
{
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) {
    return std::string(text);
  }
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

} // namespace

std::optional<WheelName>
WheelName::parse(std::string_view file_name)
{
  if (!file_name.ends_with(".whl")) {
    return std::nullopt;
  }
  const auto fields = split(file_name.substr(0, file_name.size() - 4), '-');
  const bool has_build = fields.size() == 6;
  if ((fields.size() != 5 && !has_build) || has(fields, "")
      || (has_build && !is_digit(fields[2][0]))) {
    return std::nullopt;
  }
  WheelName name = {std::string(fields[0]),
                    std::string(fields[1]),
                    std::string(has_build ? fields[2] : ""),
                    join(Strings(fields.end() - 3, fields.end()), "-")};
  // Some downloaders keep the URL's spelling of the plus sign, which pip then refuses.
  if (const size_t at = to_lower(name.version).find("%2b"); at != std::string::npos) {
    name.version.replace(at, 3, "+");
  }
  // A browser's second download ends in " (1)", which no installer takes.
  static const Pattern k_copy_number(R"( ?\(\d+\)$)");
  if (const auto found = k_copy_number.find(name.tags); !found.empty()) {
    name.tags.resize(name.tags.size() - found[0].size());
  }
  const auto suits_a_tag = [](char c) { return is_alnum(c) || c == '.' || c == '_' || c == '-'; };
  if (!std::ranges::all_of(name.tags, suits_a_tag)) {
    return std::nullopt;
  }
  return name;
}

std::string
WheelName::file_name() const
{
  return fmt::format("{}-{}-{}{}{}.whl", package, version, build, build.empty() ? "" : "-", tags);
}

std::optional<Version>
WheelName::python() const
{
  const auto tag = split(tags, '-').front();
  return tag.starts_with("cp") && tag.size() > 3
           ? Version::parse(fmt::format("{}.{}", tag[2], tag.substr(3)))
           : std::nullopt;
}

std::optional<Os>
WheelName::os() const
{
  if (contains(tags, "win_amd64")) {
    return Os::windows;
  }
  if (contains(tags, "linux")) {
    return Os::gnu_linux;
  }
  return std::nullopt;
}

std::optional<Os>
os_of_wheel(const Path& file)
{
  const auto name = WheelName::parse(to_text(file.filename()));
  return name ? name->os() : std::nullopt;
}

std::string
normal_name(std::string_view package)
{
  const auto words = tokens(package, "-_.");
  return to_lower(join(Strings(words.begin(), words.end()), "-"));
}

std::string
dist_info_of(const ZipArchive& wheel)
{
  Strings folders;
  for (const ZipMember& member : wheel.members()) {
    const auto parts = split(member.name, '/');
    if (parts.size() == 2 && parts[0].ends_with(".dist-info") && parts[1] == "WHEEL") {
      folders.push_back(std::string(parts[0]) + "/");
    }
  }
  if (folders.size() != 1 || wheel.find(folders[0] + "RECORD") == nullptr) {
    malformed("it is not a wheel, which has one .dist-info folder with WHEEL and RECORD in it");
  }
  return folders[0];
}

RecordRow
RecordRow::of(std::string path, const Digest& digest, uint64_t size)
{
  return {std::move(path), "sha256=" + to_base64url(digest), std::to_string(size)};
}

std::vector<RecordRow>
parse_record(std::string_view text)
{
  std::vector<RecordRow> rows;
  Strings fields(1);
  bool quoted = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : '\n';
    if (c == '"' && quoted && text.substr(i + 1, 1) == "\"") {
      fields.back() += text[++i];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (quoted || (c != ',' && c != '\n' && c != '\r')) {
      fields.back() += c;
    } else if (c == ',') {
      fields.emplace_back();
    } else {
      fields.resize(3);
      if (!fields[0].empty()) {
        rows.push_back({fields[0], fields[1], fields[2]});
      }
      fields.assign(1, "");
    }
  }
  return rows;
}

std::vector<RecordRow>
read_record(ZipArchive& wheel)
{
  return parse_record(wheel.read_text(*wheel.find(dist_info_of(wheel) + "RECORD")));
}

bool
is_payload(std::string_view member)
{
  const std::string_view top = member.substr(0, member.find('/') + 1);
  return !member.ends_with('/') && !top.ends_with(".dist-info/") && !top.ends_with(".data/");
}

std::string
metadata_field(std::string_view metadata, std::string_view name)
{
  for (const auto line : split(metadata, '\n')) {
    if (trim(line).empty()) {
      break;
    }
    if (to_lower(line).starts_with(fmt::format("{}:", name))) {
      return std::string(trim(line.substr(name.size() + 1)));
    }
  }
  return "";
}

std::string
format_record(const std::vector<RecordRow>& rows)
{
  std::string text;
  for (const RecordRow& row : rows) {
    text +=
      fmt::format("{},{},{}\n", csv_field(row.path), csv_field(row.hash), csv_field(row.size));
  }
  return text;
}

std::string
with_build_tag(std::string_view wheel_file, std::string_view tag)
{
  std::string text;
  for (const auto line : lines(wheel_file)) {
    if (!to_lower(line).starts_with("build:")) {
      text.append(line).append("\n");
    }
  }
  return fmt::format("{}Build: {}\n", text, tag);
}

} // namespace oldflame

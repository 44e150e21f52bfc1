#include "index/index_list.hpp"

#include "base/url.hpp"

namespace oldflame {
namespace {

std::optional<Version>
version_field(const Json& row, const char* name)
{
  return Version::parse(optional_field<std::string>(row, name).value_or(""));
}

IndexedWheel
wheel_from_json(const Json& row)
{
  IndexedWheel wheel;
  wheel.path = row.at("path");
  const auto name = WheelName::parse(base_name(wheel.path));
  if (!stays_inside(wheel.path) || !wheel.path.ends_with(".whl")) {
    malformed("'{}' is not the name of a wheel inside it", wheel.path);
  }
  wheel.name = name.value_or(WheelName()); // 0.1.0 listed names that pip does not take
  wheel.url = optional_field<std::string>(row, "url").value_or("");
  if (!wheel.url.empty()
      && (!is_web_address(wheel.url) || url_file_name(wheel.url) != base_name(wheel.path))) {
    malformed("'{}' is not an address of {}", without_passwords(wheel.url), wheel.path);
  }
  wheel.size = row.at("size");
  wheel.modified = parse_number(row.at("modified").get<std::string>()).value_or(0);
  wheel.sha256 = row.at("sha256");
  if (wheel.sha256.size() != 64 || !std::ranges::all_of(wheel.sha256, is_alnum)) {
    malformed("the hash of {} is not a SHA-256", wheel.path);
  }
  wheel.metadata_sha256 = row.at("metadata_sha256");
  wheel.requires_python = optional_field<std::string>(row, "requires_python").value_or("");
  if (const auto os = optional_field<std::string>(row, "os")) {
    wheel.os = *os == os_id(Os::windows) ? Os::windows : Os::gnu_linux;
  }
  wheel.cuda = version_field(row, "cuda");
  wheel.compiler_driver = version_field(row, "compiler_driver");
  wheel.glibc = version_field(row, "min_glibc");
  wheel.glibcxx = version_field(row, "libstdcxx");
  for (const Json& entry : row.at("code")) {
    const std::string text = entry.at("name");
    const char suffix = text.empty() || is_digit(text.back()) ? '\0' : text.back();
    if (const auto arch = Arch::parse(text.substr(0, text.size() - (suffix == 0 ? 0 : 1)))) {
      wheel.code.push_back(
        {.kind = text.starts_with("sm_") ? CodeKind::cubin : CodeKind::ptx,
         .arch = *arch,
         .suffix = suffix,
         .compression = entry.at("zstd").get<bool>() ? Compression::zstd : Compression::none,
         .cuda = std::max(entry.value("made_by", 0), wheel.cuda ? in_tenths(*wheel.cuda) : 0),
         .ptx_isa = entry.at("ptx_isa")});
    }
  }
  wheel.lacks = row.at("lacks").get<Strings>();
  wheel.verified = row.at("verified");
  return wheel;
}

} // namespace

std::string
format_index_list(const std::vector<IndexedWheel>& wheels)
{
  Json rows = Json::array();
  for (const IndexedWheel& wheel : wheels) {
    Json code = Json::array();
    for (const Code& entry : wheel.code) {
      code.push_back({{"name", entry.name()},
                      {"made_by", entry.cuda},
                      {"ptx_isa", entry.ptx_isa},
                      {"zstd", entry.compression == Compression::zstd}});
    }
    rows.push_back({{"path", wheel.path},
                    {"url", or_null(wheel.url)},
                    {"size", wheel.size},
                    {"modified", std::to_string(wheel.modified)},
                    {"sha256", wheel.sha256},
                    {"metadata_sha256", wheel.metadata_sha256},
                    {"requires_python", or_null(wheel.requires_python)},
                    {"os", wheel.os ? Json(os_id(*wheel.os)) : Json()},
                    {"cuda", or_null(wheel.cuda)},
                    {"compiler_driver", or_null(wheel.compiler_driver)},
                    {"min_glibc", or_null(wheel.glibc)},
                    {"libstdcxx", or_null(wheel.glibcxx)},
                    {"code", code},
                    {"lacks", wheel.lacks},
                    {"verified", wheel.verified}});
  }
  return json_text({{"format", 1}, {"wheels", rows}});
}

Result<std::vector<IndexedWheel>>
parse_index_list(std::string_view text)
{
  return read_json(text, [](const Json& json) {
    if (json.at("format") != 1) {
      malformed("its format is newer than this oldflame knows");
    }
    std::vector<IndexedWheel> wheels;
    std::ranges::transform(json.at("wheels"), std::back_inserter(wheels), wheel_from_json);
    return wheels;
  });
}

} // namespace oldflame

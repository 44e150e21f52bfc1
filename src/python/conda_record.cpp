#include "python/conda_record.hpp"

#include "base/json.hpp"

namespace oldflame {
namespace {

template <typename Read>
auto
read_conda_record(const InstalledPackage& package, const Read& read)
  -> Result<decltype(read(Json()))>
{
  TRY_ASSIGN(const std::string text, read_file(package.record));
  auto result = read_json(text, read);
  if (!result) {
    return failure("{} is damaged: {}", package.record, result.error().message);
  }
  return result;
}

RecordRow
row_with_hex_hash(const std::string& path, std::string_view hex)
{
  Digest digest = {};
  for (size_t index = 0; index < digest.size() && 2 * index < hex.size(); ++index) {
    digest[index] = static_cast<uint8_t>(parse_number(hex.substr(2 * index, 2), 16).value_or(0));
  }
  return {path, RecordRow::of(path, digest, 0).hash, ""};
}

} // namespace

Result<std::vector<RecordRow>>
conda_file_hashes(const InstalledPackage& package)
{
  return read_conda_record(package, [](const Json& json) {
    std::vector<RecordRow> rows;
    const Json data = optional_field<Json>(json, "paths_data").value_or(Json::object());
    for (const Json& row : optional_field<Json>(data, "paths").value_or(Json::array())) {
      // conda writes the environment's path into some files, so the package's own hash won't do.
      const auto hash = optional_field<std::string>(row, "sha256_in_prefix");
      if (hash && row.value("path_type", "") == "hardlink") {
        rows.push_back(row_with_hex_hash(row.at("_path"), *hash));
      }
    }
    return rows;
  });
}

Result<std::vector<Requirement>>
conda_requirements(const InstalledPackage& package)
{
  return read_conda_record(package, [](const Json& json) {
    std::vector<Requirement> requirements;
    for (const std::string& spec : optional_field<Strings>(json, "depends").value_or(Strings())) {
      const auto words = tokens(spec); // the name, then a version and a build
      if (words.empty()) {
        continue;
      }
      Requirement requirement = {.name = normal_name(words[0])};
      if (words.size() > 1 && words[1] != "*" && !contains(words[1], "|")) {
        requirement.specifier = (is_digit(words[1][0]) ? "==" : "") + std::string(words[1]);
      }
      requirements.push_back(std::move(requirement));
    }
    return requirements;
  });
}

} // namespace oldflame

#include "apply/amended_wheel.hpp"

#include "archive/zip_writer.hpp"
#include "python/requirements.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

std::string
amended_metadata(const std::string& text, const Amendment& amendment, const std::string& version)
{
  constexpr std::string_view k_requires = "Requires-Dist:";
  Strings amended;
  bool is_in_fields = true;
  for (const auto line : split(text, '\n')) {
    is_in_fields = is_in_fields && !trim(line).empty();
    const auto requirement = is_in_fields && line.starts_with(k_requires)
                               ? Requirement::parse(line.substr(k_requires.size()))
                               : std::nullopt;
    if (is_in_fields && line.starts_with("Version:")) {
      amended.push_back("Version: " + version);
    } else if (requirement && requirement->name == amendment.taken) {
      amended.push_back(fmt::format("{} {}=={}{}",
                                    k_requires,
                                    amendment.taken,
                                    amendment.taken_version,
                                    requirement->marker.empty() ? "" : "; " + requirement->marker));
    } else {
      amended.emplace_back(line);
    }
  }
  return join(amended, "\n");
}

// Throws ThrownError.
void
copy_amended(ZipArchive& archive,
             const Amendment& amendment,
             const std::string& version,
             File& file)
{
  const std::string info = dist_info_of(archive);
  const std::string stem = info.substr(0, info.rfind(".dist-info"));
  const auto renamed = [&](const std::string& name) {
    return name.starts_with(stem + ".")
             ? fmt::format("{}{}{}", stem, k_amended_label, name.substr(stem.size()))
             : name;
  };
  const ZipMember* original = archive.find(info + "METADATA");
  if (original == nullptr) {
    malformed("it has no METADATA");
  }
  const std::string metadata = amended_metadata(archive.read_text(*original), amendment, version);
  std::vector<RecordRow> record = read_record(archive);
  for (RecordRow& row : record) {
    if (row.path == original->name) {
      row = RecordRow::of(row.path, sha256_of(as_bytes(metadata)), metadata.size());
    }
    row.path = renamed(row.path);
  }
  ZipWriter writer(file);
  for (const ZipMember& member : archive.members()) {
    ZipMember like = member;
    like.name = renamed(member.name);
    if (like.name == member.name) {
      writer.copy(archive, member);
    } else if (member.name == original->name) {
      writer.add(like, metadata);
    } else if (member.name == info + "RECORD") {
      writer.add(like, format_record(record));
    } else if (!member.name.ends_with('/')) {
      writer.add(like, archive.read_text(member));
    }
  }
  writer.finish();
}

} // namespace

Result<>
write_amended_wheel(const Path& wheel, const Amendment& amendment, const Path& folder)
{
  auto name = WheelName::parse(to_text(wheel.filename()));
  if (!name) {
    return failure("{} is not named like a wheel", wheel.filename());
  }
  name->version += k_amended_label;
  TRY_ASSIGN(AsideFile output, AsideFile::create(folder / to_path(name->file_name())));
  const auto written = catching([&] {
    ZipArchive archive(wheel);
    copy_amended(archive, amendment, name->version, output.file());
  });
  if (!written) {
    return with_context(to_text(wheel.filename()), written.error());
  }
  return output.commit();
}

} // namespace oldflame

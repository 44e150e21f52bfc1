#include "installer/split_wheel.hpp"

#include "archive/unpack.hpp"
#include "archive/zip_writer.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

struct WheelPart
{
  std::vector<const ZipMember*> members;
  std::vector<RecordRow> rows;
};

struct WheelParts
{
  WheelPart shell; // without RECORD itself
  WheelPart payload;
};

WheelParts
parts_of(ZipArchive& wheel)
{
  const std::string dist_info = dist_info_of(wheel);
  std::map<std::string, RecordRow> rows;
  for (const RecordRow& row : read_record(wheel)) {
    rows[row.path] = row;
  }
  WheelParts parts;
  for (const ZipMember& member : wheel.members()) {
    if (member.name.ends_with('/') || member.name == dist_info + "RECORD") {
      continue;
    }
    WheelPart& part = is_payload(member.name) ? parts.payload : parts.shell;
    part.members.push_back(&member);
    part.rows.push_back(
      rows.try_emplace(member.name, RecordRow{member.name, "", ""}).first->second);
  }
  return parts;
}

void
write_shell(ZipArchive& wheel, WheelPart shell, const Path& path)
{
  File file = or_throw(File::open(path, File::Mode::create));
  ZipWriter writer(file);
  for (const ZipMember* member : shell.members) {
    writer.copy(wheel, *member);
  }
  const std::string record = dist_info_of(wheel) + "RECORD";
  shell.rows.push_back({record, "", ""});
  writer.add({.name = record}, format_record(shell.rows));
  writer.finish();
}

} // namespace

Result<Path>
split_wheel(const Path& wheel, const Path& payload, const Path& folder)
{
  const Path shell = folder / wheel.filename();
  TRY(catching([&] {
    run_with_context(to_text(wheel.filename()), [&] {
      ZipArchive archive(wheel);
      const WheelParts parts = parts_of(archive);
      archive.unpack(parts.payload.members, payload);
      write_shell(archive, parts.shell, shell);
    });
  }));
  return shell;
}

Result<>
join_wheel(const Path& wheel, const Path& payload, const InstalledPackage& shell)
{
  TRY_ASSIGN(auto rows, read_file(shell.record).map(parse_record));
  TRY(catching([&] {
    ZipArchive archive(wheel);
    append(rows, parts_of(archive).payload.rows);
    merge_folder(payload, shell.record.parent_path().parent_path());
  }));
  return write_file(shell.record, format_record(rows));
}

} // namespace oldflame

#include "archive/zip.hpp"

#include "archive/deflate.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

#include <set>

namespace oldflame {
namespace {

constexpr uint64_t k_local_header = 30;
constexpr uint64_t k_central_header = 46;

[[noreturn]] void
explain_missing_directory(ByteSource& file)
{
  const Buffer start = file.peek(0, 512);
  const std::string text = to_lower(as_text(start));
  if (is_zip(start)) {
    malformed("it is cut short at {}, as by a download that did not finish",
              human_size(file.size()));
  }
  if (contains(text, "<html") || contains(text, "<!doctype html") || text.starts_with("<?xml")) {
    malformed("it is a web page saved under that name; download the file itself");
  }
  malformed("{}", start.empty() ? "it is empty" : "it is not a ZIP archive, as wheels are");
}

// The table of members.
Buffer
read_member_table(ByteSource& file)
{
  constexpr uint64_t k_end_record = 22;
  constexpr uint64_t k_locator = 20;
  const uint64_t tail_size = std::min(file.size(), k_locator + k_end_record + 0xffff);
  const Buffer tail = file.read(file.size() - tail_size, tail_size);
  const size_t end = tail.size() < k_end_record
                       ? std::string_view::npos
                       : as_text(tail).rfind("PK\5\6", tail.size() - k_end_record);
  // The four bytes also occur by chance in compressed data; a real record ends with the file.
  if (end == std::string_view::npos
      || end + k_end_record + load<uint16_t>(tail, end + 20) != tail.size()) {
    explain_missing_directory(file);
  }
  if (end >= k_locator && as_text(tail).substr(end - k_locator).starts_with("PK\6\7")) {
    const Buffer record = file.read(load<uint64_t>(tail, end - k_locator + 8), 56);
    return file.read(load<uint64_t>(record, 48), load<uint64_t>(record, 40));
  }
  return file.read(load<uint32_t>(tail, end + 16), load<uint32_t>(tail, end + 12));
}

void
apply_zip64(Bytes extra, ZipMember& member)
{
  for (uint64_t at = 0; at + 4 <= extra.size(); at += 4U + load<uint16_t>(extra, at + 2)) {
    if (load<uint16_t>(extra, at) != 1) {
      continue;
    }
    const Bytes values = slice(extra, at + 4, load<uint16_t>(extra, at + 2));
    uint64_t next = 0;
    for (uint64_t* field : {&member.size, &member.packed_size, &member.header_offset}) {
      if (*field == k_see_zip64) {
        *field = load<uint64_t>(values, std::exchange(next, next + 8));
      }
    }
  }
}

std::vector<ZipMember>
parse_members(Bytes directory)
{
  std::vector<ZipMember> members;
  for (uint64_t at = 0; at < directory.size();) {
    const Bytes header = slice(directory, at, k_central_header);
    if (!as_text(header).starts_with("PK\1\2")) {
      malformed("its table of members is damaged");
    }
    const Bytes name = slice(directory, at + k_central_header, load<uint16_t>(header, 28));
    const Bytes extra =
      slice(directory, at + k_central_header + name.size(), load<uint16_t>(header, 30));
    const auto method = load<uint16_t>(header, 10);
    ZipMember member = {std::string(as_text(name)),
                        method == 8,
                        load<uint32_t>(header, 16),
                        load<uint32_t>(header, 24),
                        load<uint32_t>(header, 20),
                        load<uint32_t>(header, 42),
                        load<uint32_t>(header, 12),
                        header[5],
                        load<uint32_t>(header, 38)};
    apply_zip64(extra, member);
    if ((header[8] & 1) != 0 || (method != 0 && method != 8)) {
      malformed("its member {} is encrypted, or packed by a method other than deflate",
                member.name);
    }
    members.push_back(std::move(member));
    at += k_central_header + name.size() + extra.size() + load<uint16_t>(header, 32);
  }
  return members;
}

void
check_members(const std::vector<ZipMember>& members, uint64_t file_size)
{
  constexpr uint64_t k_max_unpacked = uint64_t{64} << 30;
  std::set<std::string_view> names;
  std::vector<const ZipMember*> by_offset;
  uint64_t unpacked = 0;
  for (const ZipMember& member : members) {
    if (!stays_inside(member.name)) {
      malformed("its member {} would be unpacked outside its folder", member.name);
    }
    if (!names.insert(member.name).second) {
      malformed("it has two members named {}", member.name);
    }
    if (!member.deflated && member.size != member.packed_size) {
      malformed("its member {} is stored, yet has two different sizes", member.name);
    }
    // Real packages unpack to a few times their size.
    unpacked += std::min(member.size, k_max_unpacked + 1);
    if (unpacked > std::min(k_max_unpacked, (uint64_t{1} << 30) + 100 * file_size)) {
      malformed("it claims to unpack to far more than any package of its size");
    }
    by_offset.push_back(&member);
  }
  std::ranges::sort(by_offset, {}, &ZipMember::header_offset);
  uint64_t end = 0;
  for (const ZipMember* member : by_offset) {
    if (member->header_offset < end
        || !fits(member->header_offset, member->packed_size, file_size)) {
      malformed("its member {} overlaps another, or the end of the file", member->name);
    }
    end = member->header_offset + k_local_header + member->packed_size;
  }
}

} // namespace

bool
is_zip(Bytes start)
{
  return as_text(start).starts_with("PK\3\4");
}

bool
stays_inside(std::string_view name)
{
  return !name.empty() && name[0] != '/' && name[0] != '\\' && name.substr(1, 1) != ":"
         && !has(name, '\0') && !has(tokens(name, "/\\"), "..");
}

ZipArchive::ZipArchive(const Path& path)
  : m_file(path), m_members(parse_members(read_member_table(m_file)))
{
  check_members(m_members, m_file.size());
}

const std::vector<ZipMember>&
ZipArchive::members() const
{
  return m_members;
}

const ZipMember*
ZipArchive::find(std::string_view name) const
{
  const auto found = std::ranges::find(m_members, name, &ZipMember::name);
  return found == m_members.end() ? nullptr : &*found;
}

std::unique_ptr<ByteSource>
ZipArchive::open_packed(const ZipMember& member)
{
  const Buffer header = m_file.read(member.header_offset, k_local_header);
  if (!is_zip(header)) {
    malformed("the header of its member {} is damaged", member.name);
  }
  const uint64_t start =
    member.header_offset + k_local_header + load<uint16_t>(header, 26) + load<uint16_t>(header, 28);
  return std::make_unique<SourceWindow>(m_file, start, member.packed_size);
}

std::unique_ptr<ByteSource>
ZipArchive::open(const ZipMember& member)
{
  if (!m_unpacked.empty() && is_file(m_unpacked / to_path(member.name))) {
    return std::make_unique<FileSource>(m_unpacked / to_path(member.name));
  }
  auto packed = open_packed(member);
  return member.deflated ? inflating(std::move(packed), member.size, member.crc)
                         : checksummed(std::move(packed), member.crc);
}

void
ZipArchive::unpack(std::vector<const ZipMember*> members, const Path& folder)
{
  constexpr uint64_t k_step = uint64_t{1} << 18;
  constexpr uint32_t k_executable = 0111U << 16;
  std::set<Path> folders = {folder};
  for (const ZipMember* member : members) {
    folders.insert((folder / to_path(member->name)).parent_path());
  }
  for (const Path& each : folders) {
    or_throw(make_directories(each));
  }
  std::ranges::stable_sort(members, std::greater(), &ZipMember::size);
  parallel_for(members.size(), [&](size_t index) {
    const ZipMember& member = *members[index];
    const Path path = folder / to_path(member.name);
    if (exists_at(path)) {
      return;
    }
    const auto source = open(member);
    File file = or_throw(File::open(path, File::Mode::create));
    Buffer block;
    for (uint64_t offset = 0; offset < member.size; offset += k_step) {
      block.resize(std::min(k_step, member.size - offset));
      run_with_context(member.name, [&] { source->read_into(offset, block); });
      or_throw(file.write_at(offset, block));
    }
    if ((member.attributes & k_executable) != 0) {
      or_throw(make_executable(path));
    }
  });
  m_unpacked = folder;
}

std::string
ZipArchive::read_text(const ZipMember& member)
{
  if (member.size > uint64_t{64} << 20) {
    malformed("its member {} is too large for a file of its kind", member.name);
  }
  return std::string(as_text(open(member)->read(0, member.size)));
}

void
check_contents(ZipArchive& archive)
{
  parallel_for(archive.members().size(), [&](size_t index) {
    constexpr uint64_t k_step = uint64_t{1} << 20;
    const ZipMember& member = archive.members()[index];
    run_with_context(member.name, [&] {
      const auto source = archive.open(member);
      for (uint64_t offset = 0; offset < source->size(); offset += k_step) {
        source->peek(offset, k_step);
      }
    });
  });
}

} // namespace oldflame

#include "archive/zip_writer.hpp"

#include "archive/deflate.hpp"

#include <algorithm>

namespace oldflame {
namespace {

constexpr uint64_t k_block = uint64_t{1} << 20;

// Decided by the plain size, which is known first, with room for data that grows when packed.
bool
has_wide_sizes(const ZipMember& member)
{
  return member.size >= 0xf0000000;
}

void
put_bytes(Buffer& buffer, Bytes bytes)
{
  buffer.insert(buffer.end(), bytes.begin(), bytes.end());
}

Buffer
header_for(const ZipMember& member, bool central)
{
  constexpr uint16_t k_utf8_names = 0x800;
  const bool wide = has_wide_sizes(member);
  const bool far = central && member.header_offset >= k_see_zip64;
  const uint8_t version = wide || far ? 45 : 20;

  Buffer extra;
  if (wide || far) {
    put<uint16_t>(extra, 1);
    put<uint16_t>(extra, (wide ? 16U : 0U) + (far ? 8U : 0U));
  }
  if (wide) {
    put<uint64_t>(extra, member.size);
    put<uint64_t>(extra, member.packed_size);
  }
  if (far) {
    put<uint64_t>(extra, member.header_offset);
  }

  Buffer header;
  put_bytes(header, as_bytes(central ? "PK\1\2" : "PK\3\4"));
  if (central) {
    put<uint8_t>(header, version);
    put<uint8_t>(header, member.made_on);
  }
  put<uint16_t>(header, version);
  put<uint16_t>(header, k_utf8_names);
  put<uint16_t>(header, member.deflated ? 8 : 0);
  put<uint32_t>(header, member.modified);
  put<uint32_t>(header, member.crc);
  put<uint32_t>(header, wide ? k_see_zip64 : member.packed_size);
  put<uint32_t>(header, wide ? k_see_zip64 : member.size);
  put<uint16_t>(header, member.name.size());
  put<uint16_t>(header, extra.size());
  if (central) {
    header.resize(header.size() + 6); // comment length, disk, internal attributes
    put<uint32_t>(header, member.attributes);
    put<uint32_t>(header, std::min(member.header_offset, k_see_zip64));
  }
  put_bytes(header, as_bytes(member.name));
  put_bytes(header, extra);
  return header;
}

Buffer
end_records(uint64_t count, uint64_t directory, uint64_t end)
{
  Buffer records;
  if (count >= 0xffff || end >= k_see_zip64) {
    put_bytes(records, as_bytes("PK\6\6"));
    put<uint64_t>(records, 44);
    put<uint16_t>(records, 45);
    put<uint16_t>(records, 45);
    for (const uint64_t value : {uint64_t{0}, count, count, end - directory, directory}) {
      put<uint64_t>(records, value);
    }
    put_bytes(records, as_bytes("PK\6\7"));
    put<uint32_t>(records, 0);
    put<uint64_t>(records, end);
    put<uint32_t>(records, 1);
  }
  put_bytes(records, as_bytes("PK\5\6"));
  put<uint32_t>(records, 0);
  put<uint16_t>(records, std::min<uint64_t>(count, 0xffff));
  put<uint16_t>(records, std::min<uint64_t>(count, 0xffff));
  put<uint32_t>(records, std::min(end - directory, k_see_zip64));
  put<uint32_t>(records, std::min(directory, k_see_zip64));
  put<uint16_t>(records, 0);
  return records;
}

} // namespace

ZipWriter::ZipWriter(File& file) : m_file(file)
{
}

void
ZipWriter::flush()
{
  or_throw(m_file.write_at(m_offset - m_pending.size(), m_pending));
  m_pending.clear();
}

void
ZipWriter::write(Bytes bytes)
{
  if (m_pending.size() + bytes.size() > k_block) {
    flush();
  }
  if (bytes.size() >= k_block) {
    or_throw(m_file.write_at(m_offset, bytes));
  } else {
    put_bytes(m_pending, bytes);
  }
  m_offset += bytes.size();
}

void
ZipWriter::start_member(ZipMember member)
{
  member.header_offset = m_offset;
  write(header_for(member, false));
  m_members.push_back(std::move(member));
}

void
ZipWriter::copy(ZipArchive& archive, const ZipMember& member)
{
  const auto packed = archive.open_packed(member);
  start_member(member);
  for (uint64_t offset = 0; offset < packed->size(); offset += k_block) {
    write(packed->peek(offset, k_block));
  }
}

void
ZipWriter::add(ZipMember like, std::string_view contents)
{
  like.size = contents.size();
  begin(std::move(like));
  add_piece(as_bytes(contents), deflate_piece(as_bytes(contents)));
  end();
}

void
ZipWriter::add_stored(ZipMember like, std::string_view contents)
{
  like.deflated = false;
  like.size = like.packed_size = contents.size();
  like.crc = update_crc32(0, as_bytes(contents));
  start_member(std::move(like));
  write(as_bytes(contents));
}

void
ZipWriter::begin(ZipMember like)
{
  like.deflated = true;
  like.crc = 0;
  like.packed_size = 0;
  start_member(std::move(like));
}

void
ZipWriter::add_piece(Bytes piece, Bytes deflated)
{
  m_members.back().crc = update_crc32(m_members.back().crc, piece);
  m_members.back().packed_size += deflated.size();
  write(deflated);
}

void
ZipWriter::end()
{
  add_piece({}, deflate_end());
  flush();
  or_throw(m_file.write_at(m_members.back().header_offset, header_for(m_members.back(), false)));
}

void
ZipWriter::finish()
{
  const uint64_t directory = m_offset;
  for (const ZipMember& member : m_members) {
    write(header_for(member, true));
  }
  write(end_records(m_members.size(), directory, m_offset));
  flush();
}

} // namespace oldflame

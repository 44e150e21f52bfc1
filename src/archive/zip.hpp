#pragma once

#include "base/source.hpp"

#include <memory>

// ZIP archives, ZIP64 included. General libraries cannot seek within a member, read several at
// once and copy one without recompressing it, and the speed of `inspect` and `retarget` comes from
// those three. Errors are thrown as ThrownError.

namespace oldflame {

// In a 32-bit field: the real value is in the ZIP64 record.
constexpr uint64_t k_see_zip64 = 0xffffffff;

struct ZipMember
{
  std::string name;
  bool deflated = true;
  uint32_t crc = 0;
  uint64_t size = 0;
  uint64_t packed_size = 0;
  uint64_t header_offset = 0;
  uint32_t modified = 0x00210000; // MS-DOS time and date: 1980-01-01
  uint8_t made_on = 3;            // Unix, which gives `attributes` a file mode in its upper half
  uint32_t attributes = 0100644U << 16;
};

bool is_zip(Bytes start);

// Whether a relative name, with either kind of slash, stays inside the folder it is unpacked in.
bool stays_inside(std::string_view name);

class ZipArchive
{
public:
  // Refuses an archive whose members overlap, repeat a name, or would land outside their folder.
  explicit ZipArchive(const Path& path);

  const std::vector<ZipMember>& members() const;
  const ZipMember* find(std::string_view name) const;

  // A member's contents. Its checksum is verified when a read reaches its end. Several members may
  // be open on several threads, and none may outlive the archive.
  std::unique_ptr<ByteSource> open(const ZipMember& member);

  // Writes these members into the folder, on all cores, but for those that are there already. From
  // then on, open() reads what is in that folder.
  void unpack(std::vector<const ZipMember*> members, const Path& folder);

  // A member's bytes as they are stored.
  std::unique_ptr<ByteSource> open_packed(const ZipMember& member);

  // All of a member that is expected to be small.
  std::string read_text(const ZipMember& member);

private:
  FileSource m_file;
  std::vector<ZipMember> m_members;
  Path m_unpacked;
};

// Reads every member, and so verifies its checksum.
void check_contents(ZipArchive& archive);

} // namespace oldflame

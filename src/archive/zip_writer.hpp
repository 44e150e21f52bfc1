#pragma once

#include "archive/zip.hpp"

namespace oldflame {

// Writes an archive from start to end. The same calls give the same bytes. Errors are thrown as
// ThrownError.
class ZipWriter
{
public:
  explicit ZipWriter(File& file);

  // Copies a member without recompressing it.
  void copy(ZipArchive& archive, const ZipMember& member);

  // Adds a small member with the name, time and mode of `like`.
  void add(ZipMember like, std::string_view contents);

  // The same, not compressed.
  void add_stored(ZipMember like, std::string_view contents);

  // Adds a large member piece by piece; `like` also gives its size. Each piece comes with its
  // deflate_piece().
  void begin(ZipMember like);
  void add_piece(Bytes piece, Bytes deflated);
  void end();

  void finish();

private:
  void start_member(ZipMember member);
  void write(Bytes bytes);
  void flush();

  File& m_file;
  Buffer m_pending;
  uint64_t m_offset = 0; // includes m_pending
  std::vector<ZipMember> m_members;
};

} // namespace oldflame

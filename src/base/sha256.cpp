#include "base/sha256.hpp"

#include "base/files.hpp"

#include <fmt/ranges.h>

namespace oldflame {

Digest
sha256_of(Bytes bytes)
{
  Sha256 hash;
  hash.update(bytes);
  return hash.finish();
}

Result<Digest>
sha256_of_file(const Path& path)
{
  TRY_ASSIGN(const File file, File::open(path));
  Sha256 hash;
  Buffer block(size_t{1} << 20);
  for (uint64_t offset = 0;; offset += block.size()) {
    TRY_ASSIGN(const size_t got, file.read_at(offset, block));
    hash.update(Bytes(block).first(got));
    if (got < block.size()) {
      return hash.finish();
    }
  }
}

std::string
to_hex(const Digest& digest)
{
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string
to_base64url(const Digest& digest)
{
  constexpr std::string_view k_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string text;
  for (size_t bit = 0; bit < digest.size() * 8; bit += 6) {
    const size_t at = bit / 8;
    const size_t pair =
      size_t{digest.at(at)} << 8 | (at + 1 < digest.size() ? digest.at(at + 1) : 0U);
    text += k_digits[pair >> (10 - bit % 8) & 63];
  }
  return text;
}

std::string
short_hash(std::string_view text)
{
  return to_hex(sha256_of(as_bytes(text))).substr(0, 8);
}

} // namespace oldflame

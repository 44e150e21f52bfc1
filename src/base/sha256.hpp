#pragma once

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/path.hpp"

#include <array>

namespace oldflame {

using Digest = std::array<uint8_t, 32>;

// SHA-256 from the system's cryptography library, which uses the processor's SHA instructions.
class Sha256
{
public:
  Sha256();
  Sha256(const Sha256&) = delete;
  Sha256& operator=(const Sha256&) = delete;
  ~Sha256();

  void update(Bytes bytes);
  Digest finish();

private:
  void* m_state = nullptr;
};

Digest sha256_of(Bytes bytes);
Result<Digest> sha256_of_file(const Path& path);
std::string to_hex(const Digest& digest);

// URL-safe base 64 without padding, as a wheel's RECORD wants it.
std::string to_base64url(const Digest& digest);

// Eight digits of it, to name a folder by.
std::string short_hash(std::string_view text);

} // namespace oldflame

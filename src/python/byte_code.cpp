#include "python/byte_code.hpp"

#include "base/embedded.hpp"
#include "base/system.hpp"

namespace oldflame {

void
offer_byte_code_cache(Command& command)
{
  command.environment["OLDFLAME_PRELUDE"] = embedded_file("src/python/byte_code.py");
  command.environment["OLDFLAME_BYTE_CODE"] = to_text(cache_directory() / "byte-code");
}

} // namespace oldflame

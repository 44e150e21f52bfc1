#pragma once

#include "base/process.hpp"

namespace oldflame {

// Gives a Python command byte_code.py, which its own code starts with
//     exec(os.environ.pop("OLDFLAME_PRELUDE", ""), {})
void offer_byte_code_cache(Command& command);

} // namespace oldflame

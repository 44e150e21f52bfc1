#pragma once

#include "verify/verify.hpp"

namespace oldflame {

// Whether a check raised an error or crashed with hardly any of the card's memory free. NVIDIA's
// libraries then report an internal error, or that no algorithm fits, and not that they lack room.
bool has_failed_for_room(const Check& check, std::optional<uint64_t> free_bytes);

// Decides by data/failures.toml what a failed check means: its layer, whether the machine is at
// fault, and whether programs can do without. All that it printed is read with `explain`'s rules.
Result<> assign_blame(Check& check, std::string_view printed, std::optional<uint64_t> free_bytes);

} // namespace oldflame

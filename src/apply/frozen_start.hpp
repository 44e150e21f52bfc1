#pragma once

#include "journal/journal.hpp"

// The start-up hook in a frozen program; frozen_start.py says how it gets there.

namespace oldflame {

// `home` is the folder that holds the program's packages. True for PyInstaller's.
bool can_take_hook(const Path& home);

// The files that give it these switches, beside those that it has.
Result<std::vector<Replacement>> stage_frozen_start(const LockedEnvironment& home,
                                                    const Strings& switches);

} // namespace oldflame

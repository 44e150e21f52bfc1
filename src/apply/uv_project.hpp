#pragma once

#include "installer/installer_settings.hpp"
#include "journal/transaction.hpp"
#include "python/requirements.hpp"
#include "python/uv_pins.hpp"

// A project whose environment uv keeps in step with its pyproject.toml and uv.lock.

namespace oldflame {

// The packages that a repair has moved to other versions, or holds there.
using MovedPackages = std::map<std::string, std::string>;

// "numpy==1.26.4" for each of them that the project itself rules out, so that no constraint could
// hold it.
Strings overrides_for(const Path& project, const MovedPackages& moved, const Markers& markers);

// Has uv bring the project's uv.lock, if it has one, into line with its pins and with what has
// moved, as `uv run --frozen` installs whatever that file says. Returns what the user has to be
// told.
Result<Strings> renew_uv_lock(const Path& project,
                              const MovedPackages& moved,
                              const Interpreter& python,
                              const InstallerSettings& settings,
                              const Path& staging,
                              Transaction& transaction);

} // namespace oldflame

#pragma once

#include "python/environment.hpp"

// Installing a large wheel in two parts. pip or uv gets a shell with the metadata and the scripts.
// The payload, which is all else, goes straight from the wheel into the environment's staging
// folder: uv would write it into its cache and copy it from there, and pip has one core.

namespace oldflame {

// Unpacks the payload into `payload`, where part of it may lie already, and writes the shell into
// `folder` under the wheel's own name. Returns the shell.
Result<Path> split_wheel(const Path& wheel, const Path& payload, const Path& folder);

// Moves the payload beside the shell that has been installed from `wheel`, and adds it to RECORD.
Result<> join_wheel(const Path& wheel, const Path& payload, const InstalledPackage& shell);

} // namespace oldflame

#pragma once

#include "base/error.hpp"
#include "base/path.hpp"

#include <optional>

// Sizes that stay true where one file has several names.

namespace oldflame {

struct FileIdentity
{
  uint64_t volume;
  uint64_t number;
  uint64_t names;

  auto
  operator<=>(const FileIdentity&) const = default; // NOLINT(modernize-use-nullptr): no pointer
};

// Of a link itself, and not of what it points to. Implemented once for each system.
std::optional<FileIdentity> file_identity(const Path& path);

struct DiskUse
{
  uint64_t bytes = 0;       // with each file counted once
  uint64_t freed_bytes = 0; // by removing them all: those of files that have no name elsewhere
};

// Of these files and folders. What is missing or cannot be read counts for nothing.
DiskUse disk_use(const Paths& paths);

} // namespace oldflame

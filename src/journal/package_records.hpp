#pragma once

#include "base/error.hpp"
#include "base/path.hpp"

#include <map>
#include <optional>

// Keeping pip's RECORD files true when installed files are replaced.

namespace oldflame {

struct HashChange
{
  Path file;
  std::string hash;
  std::optional<uint64_t> size = {}; // if that changes too
  std::string only_from = {};        // if not empty, a row with another hash is left alone
};

// The new text of each RECORD under `root` that lists one of the files. No other byte changes.
Result<std::map<Path, std::string>> records_with(const Path& root,
                                                 const std::vector<HashChange>& changes);

} // namespace oldflame

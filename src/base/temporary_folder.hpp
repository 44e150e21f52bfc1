#pragma once

#include "base/files.hpp"

namespace oldflame {

// A folder in the cache that goes when this object does. The system's own temporary folder is often
// too small for wheels of several gigabytes. Making one removes those that killed runs left.
class TemporaryFolder
{
public:
  static Result<TemporaryFolder> create();

  TemporaryFolder(TemporaryFolder&& other) noexcept;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  const Path& path() const;

private:
  TemporaryFolder(File lock, Path path);

  std::optional<File> m_lock;
  Path m_path;
};

// Whether this entry of the cache's "tmp" is such a folder, or its lock.
bool is_temporary_entry(const Path& entry);

// Removes the temporary folders that no running oldflame holds.
void remove_abandoned_temporary_folders();

} // namespace oldflame

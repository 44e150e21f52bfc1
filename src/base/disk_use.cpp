#include "base/disk_use.hpp"

#include "base/files.hpp"

#include <map>

namespace oldflame {
namespace {

void
add_disk_use(const Path& path, std::map<FileIdentity, uint64_t>& names_seen, DiskUse& use)
{
  const FileStatus status = file_status(path, false);
  if (status.kind == FileKind::directory) {
    for (const DirectoryEntry& entry : list_directory(path)) {
      add_disk_use(path / to_path(entry.name), names_seen, use);
    }
    return;
  }
  const auto identity = file_identity(path);
  const bool is_linked = identity && identity->names > 1;
  const uint64_t seen = is_linked ? ++names_seen[*identity] : 1;
  if (seen == 1) {
    use.bytes += status.size;
  }
  if (!is_linked || seen == identity->names) {
    use.freed_bytes += status.size;
  }
}

} // namespace

DiskUse
disk_use(const Paths& paths)
{
  DiskUse use;
  std::map<FileIdentity, uint64_t> names_seen;
  for (const Path& path : paths) {
    add_disk_use(path, names_seen, use);
  }
  return use;
}

} // namespace oldflame

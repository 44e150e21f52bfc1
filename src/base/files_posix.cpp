#include "base/files.hpp"

#include "base/disk_use.hpp"
#include "base/system.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace oldflame {
namespace {

Unexpected
system_failure(std::string_view operation, const Path& path, ErrorKind kind = ErrorKind::failed)
{
  const std::string reason = std::generic_category().message(errno);
  return Unexpected(Error{kind, fmt::format("cannot {} {}: {}", operation, path, reason)});
}

int
descriptor(intptr_t handle)
{
  return static_cast<int>(handle);
}

FileKind
kind_of(mode_t mode)
{
  if (S_ISREG(mode)) {
    return FileKind::file;
  }
  if (S_ISDIR(mode)) {
    return FileKind::directory;
  }
  return S_ISLNK(mode) ? FileKind::link : FileKind::other;
}

} // namespace

Path
to_path(std::string_view utf8)
{
  return {utf8};
}

std::string
to_text(const Path& path)
{
  return path.native();
}

File::~File()
{
  if (m_handle != k_closed) {
    close(descriptor(m_handle));
  }
}

Result<File>
File::open(const Path& path, Mode mode)
{
  // O_NONBLOCK keeps a named pipe with no writer from stopping the program here.
  int access = O_RDONLY | O_NONBLOCK;
  if (mode == Mode::create) {
    access = O_WRONLY | O_CREAT | O_TRUNC;
  } else if (mode == Mode::update) {
    access = O_RDWR | O_CREAT;
  }
  const int opened = ::open(path.c_str(), access | O_CLOEXEC, 0666);
  if (opened < 0) {
    return mode == Mode::read ? system_failure("open", path, ErrorKind::bad_input)
                              : system_failure("write", path);
  }
  return File(opened, path);
}

Result<size_t>
File::read_at(uint64_t offset, MutableBytes into) const
{
  size_t done = 0;
  while (done < into.size()) {
    TRY(check_interrupt());
    const ssize_t got = pread(descriptor(m_handle),
                              into.data() + done,
                              into.size() - done,
                              static_cast<off_t>(offset + done));
    if (got == 0) {
      break;
    }
    if (got < 0 && errno != EINTR) {
      const bool wrong_kind = errno == EISDIR || errno == ESPIPE;
      return system_failure("read", m_path, wrong_kind ? ErrorKind::bad_input : ErrorKind::failed);
    }
    done += got < 0 ? 0 : static_cast<size_t>(got);
  }
  return done;
}

Result<File>
File::standard_input()
{
  const int copy = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  return copy < 0 ? bad_input("standard input is closed")
                  : Result<File>(File(copy, "standard input"));
}

Result<size_t>
File::read_next(MutableBytes into)
{
  size_t done = 0;
  while (done < into.size()) {
    TRY(check_interrupt());
    pollfd ready = {descriptor(m_handle), POLLIN, 0};
    if (poll(&ready, 1, 100) <= 0) {
      continue;
    }
    const ssize_t got = read(ready.fd, into.data() + done, into.size() - done);
    if (got == 0) {
      break;
    }
    if (got < 0 && errno != EINTR && errno != EAGAIN) {
      return system_failure("read", m_path);
    }
    done += got < 0 ? 0 : static_cast<size_t>(got);
  }
  return done;
}

Result<>
File::write_at(uint64_t offset, Bytes bytes)
{
  while (!bytes.empty()) {
    const ssize_t put =
      pwrite(descriptor(m_handle), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (put < 0 && errno != EINTR) {
      return system_failure("write", m_path);
    }
    const size_t done = put < 0 ? 0 : static_cast<size_t>(put);
    bytes = bytes.subspan(done);
    offset += done;
  }
  return {};
}

Result<uint64_t>
File::size() const
{
  struct stat status = {};
  if (fstat(descriptor(m_handle), &status) != 0) {
    return system_failure("examine", m_path);
  }
  return static_cast<uint64_t>(status.st_size);
}

void
File::start_sync()
{
#ifdef __linux__
  sync_file_range(descriptor(m_handle), 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
}

Result<>
File::sync()
{
  if (fsync(descriptor(m_handle)) != 0 && errno != EINVAL) {
    return system_failure("write", m_path);
  }
  return {};
}

bool
File::try_lock()
{
  // A file system without locks must not keep the user from working.
  return flock(descriptor(m_handle), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool
File::is_at(const Path& path) const
{
  struct stat own = {};
  struct stat named = {};
  return fstat(descriptor(m_handle), &own) == 0 && stat(path.c_str(), &named) == 0
         && own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

FileStatus
file_status(const Path& path, bool follow_links)
{
  struct stat status = {};
  if ((follow_links ? stat(path.c_str(), &status) : lstat(path.c_str(), &status)) != 0) {
    return {};
  }
  return {kind_of(status.st_mode),
          static_cast<uint64_t>(status.st_size),
          (status.st_mode & 0111) != 0,
          static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000
            + static_cast<uint64_t>(status.st_mtim.tv_nsec)};
}

std::optional<FileIdentity>
file_identity(const Path& path)
{
  struct stat status = {};
  if (lstat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  return FileIdentity{status.st_dev, status.st_ino, status.st_nlink};
}

Result<std::vector<DirectoryEntry>>
read_directory(const Path& folder)
{
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream) {
    return system_failure("list", folder);
  }
  std::vector<DirectoryEntry> entries;
  while (const dirent* entry = readdir(stream.get())) {
    const std::string name = entry->d_name;
    if (name != "." && name != "..") {
      entries.push_back({name,
                         entry->d_type == DT_UNKNOWN
                           ? file_status(folder / name, false).kind
                           : kind_of(static_cast<mode_t>(DTTOIF(entry->d_type)))});
    }
  }
  return entries;
}

Result<>
make_directory(const Path& folder)
{
  if (mkdir(folder.c_str(), 0777) != 0 && !(errno == EEXIST && is_folder(folder))) {
    return system_failure("make the folder", folder);
  }
  return {};
}

Result<>
remove_entry(const Path& path)
{
  if (std::remove(path.c_str()) != 0 && errno != ENOENT && errno != ENOTDIR) {
    return system_failure("remove", path);
  }
  return {};
}

Result<>
rename_file(const Path& from, const Path& to)
{
  if (std::rename(from.c_str(), to.c_str()) != 0) {
    return system_failure("replace", to);
  }
  return {};
}

Result<>
hard_link(const Path& existing, const Path& link)
{
  if (linkat(AT_FDCWD, existing.c_str(), AT_FDCWD, link.c_str(), 0) != 0) {
    return system_failure("link", link);
  }
  return {};
}

Result<>
symbolic_link(const Path& target, const Path& link)
{
  return symlink(target.c_str(), link.c_str()) == 0 ? Result<>() : system_failure("make", link);
}

Result<>
make_executable(const Path& path)
{
  return chmod(path.c_str(), 0755) == 0 ? Result<>()
                                        : system_failure("set the permissions of", path);
}

Result<>
copy_permissions(const Path& from, const Path& to)
{
  struct stat status = {};
  if (stat(from.c_str(), &status) != 0 || chmod(to.c_str(), status.st_mode & 0777) != 0) {
    return system_failure("set the permissions of", to);
  }
  return {};
}

Result<>
require_not_in_use(const Path& /*path*/)
{
  return {};
}

Result<Volume>
volume_at(const Path& folder)
{
  struct stat status = {};
  struct statvfs volume = {};
  if (stat(folder.c_str(), &status) != 0 || statvfs(folder.c_str(), &volume) != 0) {
    return system_failure("find the free space in", folder);
  }
  return Volume{status.st_dev, volume.f_bavail * volume.f_frsize};
}

Path
current_directory()
{
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

Path
real_path(const Path& path)
{
  std::error_code error;
  const Path resolved = std::filesystem::weakly_canonical(absolute_path(path), error);
  return error ? absolute_path(path) : resolved;
}

} // namespace oldflame

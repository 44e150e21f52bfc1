#include "base/files.hpp"

#include "base/disk_use.hpp"
#include "base/system.hpp"
#include "base/windows_api.hpp"

namespace oldflame {
namespace {

constexpr DWORD k_share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr size_t k_largest_transfer = size_t{16} << 20; // network shares refuse much more

HANDLE
handle_of(intptr_t stored)
{
  return reinterpret_cast<HANDLE>(stored); // NOLINT(performance-no-int-to-ptr)
}

HANDLE
open_handle(const Path& path, DWORD access, DWORD disposition = OPEN_EXISTING, DWORD flags = 0)
{
  return CreateFileW(
    extended_path(path).c_str(), access, k_share_all, nullptr, disposition, flags, nullptr);
}

// A handle that only asks about a file or folder.
Handle
open_for_facts(const Path& path)
{
  return own_handle(open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS));
}

Unexpected
system_failure(std::string_view operation, const Path& path, ErrorKind kind = ErrorKind::failed)
{
  const DWORD code = GetLastError();
  // Removing a loaded DLL is merely "denied", which would send the user looking for rights.
  if (code == ERROR_ACCESS_DENIED || code == ERROR_SHARING_VIOLATION
      || code == ERROR_USER_MAPPED_FILE) {
    if (const auto idle = require_not_in_use(path); !idle) {
      return Unexpected(idle.error());
    }
  }
  return Unexpected(
    Error{kind, fmt::format("cannot {} {}: {}", operation, path, windows_message(code))});
}

OVERLAPPED
at_offset(uint64_t offset)
{
  OVERLAPPED place = {};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

// Of the kinds of reparse point, only these two stand for another path. Files in OneDrive, say,
// are reparse points too.
FileKind
kind_of(DWORD attributes, DWORD reparse_tag)
{
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0
      && (reparse_tag == IO_REPARSE_TAG_SYMLINK || reparse_tag == IO_REPARSE_TAG_MOUNT_POINT)) {
    return FileKind::link;
  }
  return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileKind::directory : FileKind::file;
}

FileKind
own_kind(const std::wstring& path, DWORD attributes)
{
  WIN32_FIND_DATAW entry = {};
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
    FindClose(FindFirstFileW(path.c_str(), &entry));
  }
  return kind_of(attributes, entry.dwReserved0);
}

// A virus scanner holds a new file open for a moment.
template <typename Operation>
bool
with_retries(const Operation& operation)
{
  for (DWORD pause = 10; operation() == 0; pause *= 2) {
    const DWORD code = GetLastError();
    if (pause > 640 || (code != ERROR_SHARING_VIOLATION && code != ERROR_ACCESS_DENIED)) {
      return false;
    }
    Sleep(pause);
  }
  return true;
}

} // namespace

Path
to_path(std::string_view utf8)
{
  return Path(widen(utf8)).make_preferred();
}

std::string
to_text(const Path& path)
{
  return narrow(Path(path).make_preferred().native());
}

File::~File()
{
  if (m_handle != k_closed) {
    CloseHandle(handle_of(m_handle));
  }
}

Result<File>
File::open(const Path& path, Mode mode)
{
  HANDLE opened = mode == Mode::read
                    ? open_handle(path, GENERIC_READ)
                    : open_handle(path,
                                  GENERIC_READ | GENERIC_WRITE,
                                  mode == Mode::create ? CREATE_ALWAYS : OPEN_ALWAYS);
  if (opened == INVALID_HANDLE_VALUE) {
    return mode == Mode::read ? system_failure("open", path, ErrorKind::bad_input)
                              : system_failure("write", path);
  }
  return File(reinterpret_cast<intptr_t>(opened), path);
}

Result<size_t>
File::read_at(uint64_t offset, MutableBytes into) const
{
  size_t done = 0;
  for (DWORD got = 1; done < into.size() && got > 0; done += got) {
    TRY(check_interrupt());
    OVERLAPPED place = at_offset(offset + done);
    const auto wanted = static_cast<DWORD>(std::min(into.size() - done, k_largest_transfer));
    if (ReadFile(handle_of(m_handle), into.data() + done, wanted, &got, &place) == 0) {
      if (GetLastError() != ERROR_HANDLE_EOF) {
        return system_failure("read", m_path);
      }
      break;
    }
  }
  return done;
}

Result<File>
File::standard_input()
{
  HANDLE copy = nullptr;
  HANDLE self = GetCurrentProcess();
  if (DuplicateHandle(
        self, GetStdHandle(STD_INPUT_HANDLE), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS)
      == 0) {
    return bad_input("standard input is closed");
  }
  return File(reinterpret_cast<intptr_t>(copy), "standard input");
}

Result<size_t>
File::read_next(MutableBytes into)
{
  size_t done = 0;
  for (DWORD got = 1; done < into.size() && got > 0; done += got) {
    TRY(check_interrupt());
    const auto wanted =
      static_cast<DWORD>(std::min<size_t>(into.size() - done, 16384)); // a console takes no more
    if (ReadFile(handle_of(m_handle), into.data() + done, wanted, &got, nullptr) == 0) {
      if (GetLastError() != ERROR_BROKEN_PIPE) {
        return system_failure("read", m_path);
      }
      break;
    }
  }
  return done;
}

Result<>
File::write_at(uint64_t offset, Bytes bytes)
{
  while (!bytes.empty()) {
    OVERLAPPED place = at_offset(offset);
    DWORD put = 0;
    const auto wanted = static_cast<DWORD>(std::min(bytes.size(), k_largest_transfer));
    if (WriteFile(handle_of(m_handle), bytes.data(), wanted, &put, &place) == 0) {
      return system_failure("write", m_path);
    }
    bytes = bytes.subspan(put);
    offset += put;
  }
  return {};
}

Result<uint64_t>
File::size() const
{
  LARGE_INTEGER size = {};
  if (GetFileSizeEx(handle_of(m_handle), &size) == 0) {
    return system_failure("examine", m_path);
  }
  return static_cast<uint64_t>(size.QuadPart);
}

void
File::start_sync() // NOLINT(readability-convert-member-functions-to-static)
{
  // Windows has no such call, and its lazy writer starts within a second.
}

Result<>
File::sync()
{
  if (FlushFileBuffers(handle_of(m_handle)) == 0) {
    return system_failure("write", m_path);
  }
  return {};
}

bool
File::try_lock()
{
  OVERLAPPED place = {};
  return LockFileEx(handle_of(m_handle),
                    LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY,
                    0,
                    1,
                    0,
                    &place)
           != 0
         || GetLastError() != ERROR_LOCK_VIOLATION;
}

bool
File::is_at(const Path& path) const
{
  BY_HANDLE_FILE_INFORMATION own = {};
  BY_HANDLE_FILE_INFORMATION named = {};
  return GetFileInformationByHandle(handle_of(m_handle), &own) != 0
         && GetFileInformationByHandle(open_for_facts(path).get(), &named) != 0
         && own.nFileIndexHigh == named.nFileIndexHigh && own.nFileIndexLow == named.nFileIndexLow;
}

FileStatus
file_status(const Path& path, bool follow_links)
{
  const std::wstring full = extended_path(path);
  const auto ticks = [](FILETIME time) {
    return uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime;
  };
  WIN32_FILE_ATTRIBUTE_DATA own = {};
  if (GetFileAttributesExW(full.c_str(), GetFileExInfoStandard, &own) == 0) {
    return {};
  }
  const FileKind kind = own_kind(full, own.dwFileAttributes);
  if (kind != FileKind::link || !follow_links) {
    return {
      kind, uint64_t{own.nFileSizeHigh} << 32 | own.nFileSizeLow, true, ticks(own.ftLastWriteTime)};
  }
  BY_HANDLE_FILE_INFORMATION target = {};
  if (GetFileInformationByHandle(open_for_facts(path).get(), &target) == 0) {
    return {};
  }
  return {kind_of(target.dwFileAttributes, 0),
          uint64_t{target.nFileSizeHigh} << 32 | target.nFileSizeLow,
          true,
          ticks(target.ftLastWriteTime)};
}

std::optional<FileIdentity>
file_identity(const Path& path)
{
  const Handle handle = own_handle(
    open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT));
  BY_HANDLE_FILE_INFORMATION facts = {};
  if (!handle || GetFileInformationByHandle(handle.get(), &facts) == 0) {
    return std::nullopt;
  }
  return FileIdentity{facts.dwVolumeSerialNumber,
                      uint64_t{facts.nFileIndexHigh} << 32 | facts.nFileIndexLow,
                      facts.nNumberOfLinks};
}

Result<std::vector<DirectoryEntry>>
read_directory(const Path& folder)
{
  WIN32_FIND_DATAW entry = {};
  std::wstring pattern = extended_path(folder);
  pattern += pattern.ends_with(L'\\') ? L"*" : L"\\*";
  HANDLE search = FindFirstFileW(pattern.c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) {
    return system_failure("list", folder);
  }
  std::vector<DirectoryEntry> entries;
  do {
    if (const std::string name = narrow(entry.cFileName); name != "." && name != "..") {
      entries.push_back({name, kind_of(entry.dwFileAttributes, entry.dwReserved0)});
    }
  } while (FindNextFileW(search, &entry) != 0);
  FindClose(search);
  return entries;
}

Result<>
make_directory(const Path& folder)
{
  if (CreateDirectoryW(extended_path(folder).c_str(), nullptr) == 0) {
    auto error = system_failure("make the folder", folder);
    return is_folder(folder) ? Result<>() : error;
  }
  return {};
}

Result<>
remove_entry(const Path& path)
{
  const std::wstring full = extended_path(path);
  const DWORD attributes = GetFileAttributesW(full.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) {
    return {};
  }
  if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) {
    SetFileAttributesW(full.c_str(), FILE_ATTRIBUTE_NORMAL);
  }
  const bool is_directory = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  if (!with_retries([&] {
        return is_directory ? RemoveDirectoryW(full.c_str()) : DeleteFileW(full.c_str());
      })) {
    return system_failure("remove", path);
  }
  return {};
}

Result<>
rename_file(const Path& from, const Path& to)
{
  const std::wstring source = extended_path(from);
  const std::wstring target = extended_path(to);
  const DWORD flags = MOVEFILE_WRITE_THROUGH | (is_folder(from) ? 0U : MOVEFILE_REPLACE_EXISTING);
  if (!with_retries([&] { return MoveFileExW(source.c_str(), target.c_str(), flags); })) {
    return system_failure("replace", to);
  }
  return {};
}

Result<>
hard_link(const Path& existing, const Path& link)
{
  if (CreateHardLinkW(extended_path(link).c_str(), extended_path(existing).c_str(), nullptr) == 0) {
    return system_failure("link", link);
  }
  return {};
}

Result<>
symbolic_link(const Path& target, const Path& link)
{
  return link_or_copy(link.parent_path() / target, link); // a real one needs an administrator
}

Result<>
make_executable(const Path& /*path*/)
{
  return {};
}

Result<>
copy_permissions(const Path& /*from*/, const Path& /*to*/)
{
  return {}; // a new file inherits them from its folder
}

Result<>
require_not_in_use(const Path& path)
{
  if (!own_handle(open_handle(path, GENERIC_WRITE)) && GetLastError() == ERROR_SHARING_VIOLATION) {
    return failure(
      "{} is in use. Close every program that uses it, such as Python, then try again.", path);
  }
  return {};
}

Result<Volume>
volume_at(const Path& folder)
{
  ULARGE_INTEGER free_bytes = {};
  BY_HANDLE_FILE_INFORMATION facts = {};
  if (GetDiskFreeSpaceExW(extended_path(folder / "").c_str(), &free_bytes, nullptr, nullptr) == 0) {
    return system_failure("find the free space in", folder);
  }
  GetFileInformationByHandle(open_for_facts(folder).get(), &facts);
  return Volume{facts.dwVolumeSerialNumber, free_bytes.QuadPart};
}

Path
current_directory()
{
  return fetch_text([](wchar_t* buffer, DWORD size) { return GetCurrentDirectoryW(size, buffer); });
}

Path
real_path(const Path& path)
{
  const Handle handle = open_for_facts(path);
  const std::wstring full = fetch_text([&](wchar_t* buffer, DWORD size) {
    return handle ? GetFinalPathNameByHandleW(handle.get(), buffer, size, 0) : 0;
  });
  if (full.starts_with(LR"(\\?\UNC\)")) {
    return L"\\" + full.substr(7);
  }
  return full.starts_with(LR"(\\?\)") ? Path(full.substr(4)) : absolute_path(path);
}

} // namespace oldflame

// Preloaded into the program, this makes the Nth call that changes a file fail. FAULT_AT is N.
// FAULT is "kill", "full" for a disk that is full from then on, or "no data" for one that still has
// room for names. The programs that it starts, such as pip, are left alone.

#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

template <typename... Arguments>
ssize_t
call_or_fail(const char* name, bool needs_room, Arguments... arguments)
{
  static std::atomic<long> calls = 0;
  static const bool is_target = std::string_view(program_invocation_short_name) == "oldflame";
  if (is_target && ++calls >= std::strtol(std::getenv("FAULT_AT"), nullptr, 10)) {
    const std::string_view fault = std::getenv("FAULT");
    if (fault == "kill") {
      static_cast<void>(std::raise(SIGKILL));
    }
    if (fault == "full" ? needs_room : std::string_view(name) == "pwrite") {
      errno = ENOSPC;
      return -1;
    }
  }
  return reinterpret_cast<ssize_t (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

} // namespace

// Named apart from the C library's declarations, whose signatures differ between its versions.
extern "C" ssize_t
faulty_pwrite(int file, const void* bytes, size_t size, off_t offset) __asm__("pwrite");
extern "C" int faulty_rename(const char* from, const char* to) __asm__("rename");
extern "C" int faulty_linkat(
  int from_folder, const char* from, int to_folder, const char* to, int flags) __asm__("linkat");
extern "C" int faulty_remove(const char* path) __asm__("remove");

ssize_t
faulty_pwrite(int file, const void* bytes, size_t size, off_t offset)
{
  return call_or_fail("pwrite", true, file, bytes, size, offset);
}

int
faulty_rename(const char* from, const char* to)
{
  return static_cast<int>(call_or_fail("rename", true, from, to));
}

int
faulty_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags)
{
  return static_cast<int>(call_or_fail("linkat", true, from_folder, from, to_folder, to, flags));
}

int
faulty_remove(const char* path)
{
  return static_cast<int>(call_or_fail("remove", false, path));
}

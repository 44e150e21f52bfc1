// The C library's functions, taken over so that NVIDIA's device files seem to exist.

#include "state.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string>

#define NEXT(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

using namespace mock;

namespace {

bool
starts_with(const char* path, const char* prefix)
{
  return path && strncmp(path, prefix, strlen(prefix)) == 0;
}

// Run as root, the driver makes the device files that it misses, with a folder and links for them.
bool
is_device_file(const char* path)
{
  return starts_with(path, "/dev/nvidia") || starts_with(path, "/dev/char");
}

int
refused()
{
  errno = EPERM;
  return -1;
}

Node
node_at(const char* path)
{
  if (!starts_with(path, "/dev/nvidia") || !has_card()) {
    return Node::none;
  }
  const std::string rest = path + 11;
  return rest == "ctl"                            ? Node::control
         : rest == "0"                            ? Node::gpu
         : rest == "-uvm" || rest == "-uvm-tools" ? Node::uvm
                                                  : Node::none;
}

int
open_node(Node node)
{
  make_state();
  const int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  const std::lock_guard lock(state().mutex);
  state().files[descriptor] = {node};
  return descriptor;
}

// What a loaded module would show under /proc. Empty for any other path.
std::string
text_at(const char* path)
{
  if (!starts_with(path, "/proc/") || !has_card()) {
    return {};
  }
  const std::string name = path + 6;
  if (name == "modules") {
    return "nvidia_uvm 1 0 - Live 0x0\nnvidia 1 1 nvidia_uvm, Live 0x0\n";
  }
  if (name == "devices") {
    return "Character devices:\n195 nvidia-frontend\n240 nvidia-uvm\n\nBlock devices:\n";
  }
  if (name == "driver/nvidia/params") {
    return "ModifyDeviceFiles: 0\nDeviceFileUID: 0\nDeviceFileGID: 0\nDeviceFileMode: 438\n";
  }
  if (name == "driver/nvidia/version") {
    return std::string("NVRM version: NVIDIA UNIX x86_64 Kernel Module  ") + driver_version()
           + "  Thu May  2 14:37:44 UTC 2024\n";
  }
  return {};
}

// A descriptor for one of the mock's paths, or -1 for any other.
int
open_mocked(const char* path)
{
  if (const Node node = node_at(path); node != Node::none) {
    return open_node(node);
  }
  const std::string text = text_at(path);
  if (text.empty()) {
    return -1;
  }
  const int descriptor = memfd_create("mock-card-text", MFD_CLOEXEC);
  return pwrite(descriptor, text.data(), text.size(), 0) < 0 ? -1 : descriptor;
}

bool
describe_node(const char* path, struct stat* out)
{
  const Node node = node_at(path);
  if (node != Node::none) {
    *out = {};
    out->st_mode = S_IFCHR | 0666;
    out->st_rdev = node == Node::uvm ? makedev(240, strstr(path, "tools") ? 1 : 0)
                                     : makedev(195, node == Node::control ? 255 : 0);
  }
  return node != Node::none;
}

// Calls `use` under the lock if the descriptor is one of the mock's.
template <typename Use>
bool
with_file(int descriptor, Use use)
{
  if (descriptor < 0 || !has_state()) {
    return false;
  }
  const std::lock_guard lock(state().mutex);
  const auto found = state().files.find(descriptor);
  if (found == state().files.end()) {
    return false;
  }
  use(found->second);
  return true;
}

} // namespace

extern "C"
{

  // The host's pointer to the bytes at a device address, or null. Waits for nothing: synchronise
  // first.
  void*
  mock_card_host_pointer(u64 address)
  {
    if (!has_state()) {
      return nullptr;
    }
    const std::lock_guard lock(state().mutex);
    return resolve(address).bytes;
  }

  // How many launches have reached the card, the driver's own included.
  u64
  mock_card_launches()
  {
    return has_state() ? state().launches : 0;
  }

  int
  open(const char* path, int flags, ...)
  {
    static const auto next = NEXT(open);
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    const int descriptor = open_mocked(path);
    return descriptor >= 0 ? descriptor : next(path, flags, mode);
  }

  FILE*
  fopen(const char* path, const char* mode)
  {
    static const auto next = NEXT(fopen);
    const int descriptor = open_mocked(path);
    return descriptor >= 0 ? fdopen(descriptor, "r") : next(path, mode);
  }

  int
  close(int descriptor)
  {
    static const auto next = NEXT(close);
    with_file(descriptor, [&](File&) { state().files.erase(descriptor); });
    return next(descriptor);
  }

  int
  stat(const char* path, struct stat* out)
  {
    return describe_node(path, out) ? 0 : fstatat(AT_FDCWD, path, out, 0);
  }

  int
  __xstat(int, const char* path, struct stat* out) // NOLINT: the C library names it
  {
    return stat(path, out);
  }

  int
  mknod(const char* path, mode_t mode, dev_t device)
  {
    return is_device_file(path) ? refused() : mknodat(AT_FDCWD, path, mode, device);
  }

  int
  __xmknod(int, const char* path, mode_t mode, dev_t* device) // NOLINT: the C library names it
  {
    return mknod(path, mode, *device);
  }

  int
  mkdir(const char* path, mode_t mode)
  {
    return is_device_file(path) ? refused() : mkdirat(AT_FDCWD, path, mode);
  }

  int
  symlink(const char* target, const char* path)
  {
    return is_device_file(path) ? refused() : symlinkat(target, AT_FDCWD, path);
  }

  int
  ioctl(int descriptor, unsigned long request, ...)
  {
    va_list arguments;
    va_start(arguments, request);
    const Fields p{va_arg(arguments, u8*)};
    va_end(arguments);
    const bool mocked = with_file(descriptor, [&](File& file) {
      if (file.node == Node::uvm) {
        uvm_request(request, p);
      } else {
        resource_request(descriptor, _IOC_NR(request), p, _IOC_SIZE(request));
      }
    });
    return mocked ? 0 : static_cast<int>(syscall(SYS_ioctl, descriptor, request, p.base));
  }

  void*
  mmap(void* address, size_t size, int protection, int flags, int descriptor, off_t offset)
  {
    bool managed = false;
    with_file(descriptor, [&](File& file) {
      trace(1, "mmap of %#zx bytes at %p", size, address);
      managed = file.node == Node::uvm;
      flags |= managed ? MAP_ANONYMOUS : 0;
      descriptor = managed ? -1 : state().store_file;
      offset = managed ? 0 : file.to_map ? (file.to_map - state().store) & ~4095 : offset;
    });
    const long place =
      syscall(SYS_mmap, address, size, long{protection}, long{flags}, long{descriptor}, offset);
    void* result = reinterpret_cast<void*>(place); // NOLINT(performance-no-int-to-ptr)
    if (managed && result != MAP_FAILED) {
      const std::lock_guard lock(state().mutex);
      state().mapped[reinterpret_cast<u64>(result)] = {size, static_cast<u8*>(result)};
    }
    return result;
  }

  // The real module clears an event when a poll reports it.
  int
  poll(pollfd* waits, nfds_t count, int timeout)
  {
    static const auto next = NEXT(poll);
    const int ready = next(waits, count, timeout);
    for (nfds_t i = 0; ready > 0 && i < count; ++i) {
      if (waits[i].revents & POLLIN) {
        with_file(waits[i].fd, [&](File&) {
          eventfd_t ignored;
          eventfd_read(waits[i].fd, &ignored);
          waits[i].revents |= POLLPRI;
        });
      }
    }
    return ready;
  }

  int open64(const char*, int, ...) __attribute__((alias("open")));
  FILE* fopen64(const char*, const char*) __attribute__((alias("fopen")));
  void* mmap64(void*, size_t, int, int, int, off_t) noexcept __attribute__((alias("mmap")));
}

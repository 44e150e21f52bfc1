#include "base/system.hpp"

#include "base/code_page.hpp"
#include "base/files.hpp"

#include <dlfcn.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace oldflame {
namespace {

void
on_interrupt(int signal_number)
{
  if (!note_interrupt()) {
    _exit(128 + signal_number);
  }
}

} // namespace

Os
host_os()
{
  return Os::gnu_linux;
}

std::optional<Version>
host_os_version()
{
  std::array<char, 64> answer{}; // "glibc 2.36"
  confstr(_CS_GNU_LIBC_VERSION, answer.data(), answer.size());
  const auto words = tokens(answer.data());
  return words.size() == 2 ? Version::parse_prefix(words[1]) : std::nullopt;
}

Strings
host_cpu_features()
{
  Strings features;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt")) {
    features.emplace_back("sse4.2");
  }
  if (__builtin_cpu_supports("avx")) {
    features.emplace_back("avx");
  }
  if (__builtin_cpu_supports("avx2")) {
    features.emplace_back("avx2");
  }
#endif
  return features;
}

uint64_t
available_memory()
{
  const std::string listed = read_file("/proc/meminfo").value_or("");
  const auto words = tokens(listed);
  const auto field = std::ranges::find(words, "MemAvailable:");
  const auto number_in = [](const char* file) {
    return parse_number(trim(read_file(file).value_or("")));
  };
  const uint64_t machine =
    words.end() - field > 1
      ? parse_number(field[1]).value_or(0) * 1024
      : static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(machine,
                  number_in("/sys/fs/cgroup/memory.max").value_or(machine)); // a container's
}

std::string
environment_variable(const std::string& name)
{
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

bool
is_variable_set(const std::string& name)
{
  return std::getenv(name.c_str()) != nullptr;
}

std::string
from_console_code_page(std::string_view bytes)
{
  return std::string(bytes);
}

uint64_t
process_id()
{
  return static_cast<uint64_t>(getpid());
}

Path
own_executable()
{
  return real_path("/proc/self/exe");
}

Path
home_directory()
{
  if (const auto home = environment_variable("HOME"); !home.empty()) {
    return home;
  }
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_dir : "/";
}

void
catch_interrupts()
{
  // Without SA_RESTART, so that a wait for the user's answer ends too.
  struct sigaction action = {};
  action.sa_handler = on_interrupt;
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited = {};
    sigaction(signal_number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) { // as under nohup
      sigaction(signal_number, &action, nullptr);
    }
  }
}

Result<SharedLibrary>
SharedLibrary::load(const Path& name)
{
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    return failure("{}", dlerror());
  }
  return SharedLibrary(handle);
}

SharedLibrary::AnyFunction
SharedLibrary::address_of(const char* name) const
{
  return reinterpret_cast<AnyFunction>(dlsym(m_handle, name));
}

} // namespace oldflame

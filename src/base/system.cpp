#include "base/system.hpp"

#include "base/cache_place.hpp"
#include "base/files.hpp"

#include <atomic>

namespace oldflame {
namespace {

std::atomic<bool> g_interrupted = false;

} // namespace

bool
note_interrupt()
{
  return !g_interrupted.exchange(true);
}

Result<>
check_interrupt()
{
  if (g_interrupted) {
    return failure("interrupted");
  }
  return {};
}

void
forget_interrupt()
{
  g_interrupted = false;
}

std::string_view
os_id(Os os)
{
  return os == Os::windows ? "windows" : "linux";
}

std::string_view
os_title(Os os)
{
  return os == Os::windows ? "Windows" : "Linux";
}

Path
cache_directory()
{
  if (const auto chosen = environment_variable("OLDFLAME_CACHE"); !chosen.empty()) {
    return cache_in(absolute_path(user_path(chosen)));
  }
  const auto usual =
    environment_variable(host_os() == Os::windows ? "LOCALAPPDATA" : "XDG_CACHE_HOME");
  return (usual.empty() ? home_directory() / ".cache" : to_path(usual)) / "oldflame";
}

Path
executable_name(std::string_view program)
{
  return to_path(fmt::format("{}{}", program, host_os() == Os::windows ? ".exe" : ""));
}

Paths
search_path()
{
  const std::string list = environment_variable("PATH");
  Paths folders;
  for (const auto entry : tokens(list, host_os() == Os::windows ? ";\"" : ":")) {
    if (Path folder = to_path(entry); folder.is_absolute()) {
      add_once(folders, std::move(folder));
    }
  }
  return folders;
}

Paths
find_programs(std::string_view program)
{
  Paths found;
  for (const Path& folder : search_path()) {
    const Path path = folder / executable_name(program);
    if (const auto status = file_status(path); status.kind == FileKind::file && status.executable) {
      found.push_back(path);
    }
  }
  return found;
}

Path
user_path(std::string_view text)
{
  const Path path = to_path(text);
  if (path.empty() || *path.begin() != "~") {
    return path;
  }
  return (home_directory() / path.lexically_relative("~")).lexically_normal();
}

} // namespace oldflame

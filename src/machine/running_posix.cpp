#include "machine/running.hpp"

#include "base/files.hpp"
#include "base/system.hpp"

#include <unistd.h>

namespace oldflame {
namespace {

// A venv's Python is a link, so only the command says which environment it belongs to.
Path
folder_started_from(const Path& process, std::string_view command)
{
  if (contains(command, "/")) {
    return real_path((real_path(process / "cwd") / command).parent_path());
  }
  const std::string variables = read_file(process / "environ").value_or("");
  for (const auto variable : split(variables, '\0')) {
    if (!variable.starts_with("PATH=")) {
      continue;
    }
    for (const auto folder : tokens(variable.substr(5), ":")) {
      if (is_file(Path(folder) / command)) {
        return real_path(folder);
      }
    }
  }
  return {};
}

} // namespace

std::vector<RunningProgram>
running_from(const Paths& programs, const Path& libraries)
{
  const std::string mapped = fmt::format(" {}/", real_path(libraries));
  std::vector<RunningProgram> found;
  for (const DirectoryEntry& entry : list_directory("/proc")) {
    const auto id = parse_number(entry.name);
    if (!id || *id == process_id() || *id == static_cast<uint64_t>(getppid())) {
      continue;
    }
    const Path process = Path("/proc") / entry.name;
    const std::string command = read_file(process / "cmdline").value_or("");
    const auto words = split(command, '\0');
    const Path folder = command.empty() ? Path() : folder_started_from(process, words[0]);
    if (std::ranges::any_of(programs, [&](const Path& own) { return real_path(own) == folder; })
        || contains(read_file(process / "maps").value_or(""), mapped)) {
      // Of its arguments only a script is shown, since the others may hold a password.
      const auto script =
        std::ranges::find_if(words, [](std::string_view word) { return word.ends_with(".py"); });
      found.push_back({*id, std::string(base_name(script != words.end() ? *script : words[0]))});
    }
  }
  return found;
}

} // namespace oldflame

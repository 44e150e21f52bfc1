#include "installer/conda.hpp"

#include "base/files.hpp"
#include "base/system.hpp"

namespace oldflame {

std::optional<Path>
find_conda()
{
  for (const char* variable : {"MAMBA_EXE", "CONDA_EXE"}) {
    if (const Path path = to_path(environment_variable(variable)); is_file(path)) {
      return path;
    }
  }
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (const Paths found = find_programs(name); !found.empty()) {
      return found.front();
    }
  }
  return std::nullopt;
}

Command
conda_forge_command(const Path& conda, const char* verb, const Path& prefix, const Strings& specs)
{
  Command command = {
    conda,
    {verb, "--yes", "--prefix", to_text(prefix), "--override-channels", "--channel", "conda-forge"},
    {{"CONDA_PKGS_DIRS", to_text(cache_directory() / "conda")}}};
  // With links, an edit in one environment would show in the cache and in all others.
  for (const std::string client : {"CONDA", "MAMBA"}) {
    command.environment[client + "_ALWAYS_COPY"] = "true";
    command.environment[client + "_ALWAYS_SOFTLINK"] = "false";
  }
  append(command.arguments, specs);
  return command;
}

} // namespace oldflame

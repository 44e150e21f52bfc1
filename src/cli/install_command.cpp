#include "cli/install_run.hpp"
#include "journal/locked_environment.hpp"

namespace oldflame {
namespace {

Result<Answer>
run_install_undo(const Invocation& invocation, const InstallRequest& asked)
{
  // An environment whose making was cut off may have no Python to ask.
  Path folder = absolute_path(asked.venv.value_or("."));
  if (!asked.venv || !is_interrupted(folder)) {
    TRY_ASSIGN(const Interpreter python, choose_environment(asked.venv, asked.described));
    folder = python.prefix;
  }
  return answer_undo(
    invocation, folder, {"oldflame", "install", "--undo", "--venv", to_text(folder)});
}

// The application whose environment the target is, or else the project in the current folder,
// whose pins count but which is never edited.
Result<Application>
application_around(const InstallRequest& asked)
{
  std::optional<Path> target = asked.venv ? asked.venv : active_environment();
  if (!asked.venv && asked.described.interpreter) {
    target = asked.described.interpreter->prefix;
  }
  if (target && python_in(*target)) {
    TRY_ASSIGN(const auto owners, find_applications(absolute_path(*target)));
    if (owners.size() == 1 && !owners[0].name.empty()) {
      return owners[0];
    }
  }
  TRY_ASSIGN(const auto here, find_applications(current_directory()));
  if (here.size() != 1 || !here[0].python.empty()) {
    return Application();
  }
  const bool is_its_venv = target && absolute_path(*target) == here[0].folder / ".venv";
  return Application{.folder = here[0].folder,
                     .requirements = here[0].requirements,
                     .is_uv_project = here[0].is_uv_project && is_its_venv};
}

Result<Answer>
run_install(const Invocation& invocation)
{
  TRY_ASSIGN(InstallRequest asked, read_install_request(invocation));
  asked.venv = invocation.path("--venv");
  if (invocation.has_option("--undo")) {
    return run_install_undo(invocation, asked);
  }
  for (const std::string& package : invocation.all("PACKAGE")) {
    TRY(asked.packages.add(package));
    asked.request.packages.push_back(package);
  }
  for (const Path& file : invocation.paths("--requirement")) {
    TRY(asked.packages.add_file(file));
    asked.request.packages.push_back(fmt::format("what {} lists", file));
  }
  TRY_ASSIGN(asked.application, application_around(asked));
  return answer_install(invocation, asked);
}

} // namespace

Subcommand
install_command()
{
  using enum Option::Takes;
  return {"install",
          "Install a PyTorch that suits the card, with the packages that you name",
          R"(oldflame install openai-whisper --gpu "GTX 780" --venv torch-env --dry-run)",
          with_install_options(
            {{.name = "PACKAGE",
              .takes = many,
              .placeholder = "",
              .help = "Packages to install with it, as you would name them to pip",
              .optional = true},
             {.name = "--requirement",
              .takes = many,
              .placeholder = "FILE",
              .help = "Also install what this requirements.txt or pyproject.toml lists",
              .alias = "-r"},
             {"--venv", one, "DIR", "Install into this environment, making it if need be"}}),
          run_install};
}

} // namespace oldflame

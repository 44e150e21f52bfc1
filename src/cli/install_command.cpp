#include "cli/install_run.hpp"

namespace oldflame {
namespace {

Result<Answer>
run_install(const Invocation& invocation)
{
  TRY_ASSIGN(InstallRequest asked, read_install_request(invocation));
  asked.is_repair = false;
  for (const std::string& package : invocation.all("PACKAGE")) {
    TRY(asked.packages.add(package));
    asked.request.packages.push_back(package);
  }
  for (const Path& file : invocation.paths("--requirement")) {
    TRY(asked.packages.add_file(file));
    asked.request.packages.push_back(fmt::format("what {} lists", file));
  }
  return answer_install(invocation,
                        {.named = invocation.path("--venv"),
                         .may_be_new = true,
                         .command = {"oldflame", "install", "--venv"}},
                        asked);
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

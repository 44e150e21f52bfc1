#include "cli/install_run.hpp"

namespace oldflame {
namespace {

Result<Answer>
run_fix(const Invocation& invocation)
{
  TRY_ASSIGN(const InstallRequest asked, read_install_request(invocation));
  return answer_install(
    invocation, {.named = invocation.path("PATH"), .command = {"oldflame", "fix"}}, asked);
}

} // namespace

Subcommand
fix_command()
{
  return {
    "fix",
    "Repair whatever keeps an application from the card, in place",
    "oldflame fix ComfyUI_windows_portable",
    with_install_options(
      {{.name = "PATH",
        .takes = Option::Takes::one,
        .placeholder = "",
        .help = "The application's folder, an environment or a Python; else "
                "the current folder, then the active environment",
        .optional = true},
       {"--log", Option::Takes::one, "FILE", "Also repair what this saved error message shows"}}),
    run_fix};
}

} // namespace oldflame

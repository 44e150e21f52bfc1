#include "base/url.hpp"
#include "cli/install_run.hpp"
#include "index/given_wheels.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

// The wheels of PyTorch and its companions that the list names by their place, if PyTorch's is one.
// An address in a file stands only for its release, as applications name the official wheel so.
Strings
given_wheels(const Catalog& catalog, RequirementList list, bool takes_addresses)
{
  Strings names = {"torch"};
  append(names, catalog.packages.companions);
  Strings places;
  bool has_pytorch = false;
  for (const Requirement& requirement : list.take(names, {})) {
    if (names_a_wheel(requirement.url) && (takes_addresses || !is_web_address(requirement.url))) {
      places.push_back(requirement.url);
      has_pytorch = has_pytorch || requirement.name == "torch";
    }
  }
  return has_pytorch ? places : Strings();
}

Result<Answer>
run_install(const Invocation& invocation)
{
  TRY_ASSIGN(InstallRequest asked, read_install_request(invocation));
  asked.is_repair = false;
  TRY(add_named_packages(invocation, asked));
  Strings wheels = given_wheels(invocation.catalog, asked.packages, true);
  for (const Path& file : invocation.paths("--requirement")) {
    TRY(asked.packages.add_file(file));
    asked.request.packages.push_back(fmt::format("what {} lists", file));
  }
  if (wheels.empty()) {
    wheels = given_wheels(invocation.catalog, asked.packages, false);
  }
  const Whereabouts whereabouts = {.named = invocation.path("--venv"),
                                   .may_be_new = true,
                                   .command = {"oldflame", "install", "--venv"}};
  if (wheels.empty() || invocation.has_option("--undo")) {
    return answer_install(invocation, whereabouts, asked);
  }
  TRY_ASSIGN(const Catalog catalog,
             with_given_wheels(invocation.catalog, wheels, invocation.progress));
  asked.request.kind = RouteKind::index;
  std::erase_if(asked.request.packages, [](const std::string& package) {
    const auto name = WheelName::parse(base_name(package));
    return name && name->package == "torch";
  });
  return answer_install({catalog, invocation.progress, invocation.values}, whereabouts, asked);
}

} // namespace

Subcommand
install_command()
{
  using enum Option::Takes;
  return {
    "install",
    "Install a PyTorch that suits the card, with the packages that you name",
    R"(oldflame install openai-whisper --gpu "GTX 780" --venv torch-env --dry-run)",
    with_install_options(
      {{.name = "PACKAGE",
        .takes = many,
        .placeholder = "",
        .help = "Packages to install with it, as you would name them to pip; or a wheel of PyTorch",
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

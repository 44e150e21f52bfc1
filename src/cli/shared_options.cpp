#include "cli/shared_options.hpp"

#include "base/download.hpp"
#include "index/given_wheels.hpp"
#include "index/index.hpp"

namespace oldflame {

using enum Option::Takes;

Options
with_machine_options(Options own)
{
  append(
    own,
    {{"--gpu",
      many,
      "GPU",
      "A card, by name, as 3.5 or sm_35, or as 10de:128b; repeat for several"},
     {"--driver", one, "VERSION", "The NVIDIA driver, like 470.256.02"},
     {"--os", one, "OS", "linux, windows or windows7"},
     {"--python", one, "PYTHON", "A version, like 3.11, or an interpreter"},
     {"--machine",
      one,
      "FILE",
      "Saved by doctor --json, or pasted from nvidia-smi, collect_env, deviceQuery or lspci"}});
  return own;
}

Description
description_of(const Invocation& invocation)
{
  return {invocation.all("--gpu"),
          invocation.text("--driver"),
          invocation.text("--os"),
          invocation.text("--python"),
          invocation.text("--machine")};
}

Result<Described>
read_machine(const Invocation& invocation)
{
  auto described = resolve_description(invocation.catalog, description_of(invocation));
  // The rest of a card's name may have been taken for packages.
  if (!described && invocation.has_option("--gpu") && invocation.has_option("PACKAGE")) {
    described.error().message += "\n  A name with spaces in it needs quotes, as in \"GT 710\".";
  }
  return described;
}

Whereabouts
whereabouts_to_read(const Invocation& invocation,
                    const std::string& command,
                    const Machine& machine)
{
  const auto venv = invocation.path("--venv");
  // `verify` runs here whatever is described, and for the others a described card is not this one.
  const bool is_here = command == "verify";
  return {.named = venv ? venv : invocation.path("--app"),
          .is_elsewhere =
            !is_here && (invocation.has_option("--machine") || machine.os != host_os()),
          .last_resort = is_here || !machine.described ? Whereabouts::LastResort::search
                                                       : Whereabouts::LastResort::none,
          .command = {"oldflame", command, "--venv"}};
}

Options
with_request_options(Options own)
{
  append(
    own,
    {{"--torch", one, "SPEC", "The PyTorch wanted: 2.0.1, 1.13 or a specifier like \">=1.10\""},
     {"--cuda", one, "VERSION", "Only this CUDA toolkit, like 11.8, or 11 for any 11.x"},
     {"--route",
      one,
      "KIND",
      "Only official, conda-forge, retarget, lower, build, forced-build, community or index"},
     {"--with", many, "PACKAGES", "Matching companions: torchvision,torchaudio"},
     {"--force", nothing, "", "Also consider a build past a release's CUDA version check"}});
  return with_machine_options(std::move(own));
}

Option
index_option()
{
  return {"--index",
          many,
          "URL|DIR",
          "Also offer this wheel, or those of an index from `oldflame index`"};
}

Option
torch_index_option()
{
  return {"--torch-index", one, "URL", "A mirror of PyTorch's own index, with folders like cu118"};
}

Option
extension_index_option()
{
  return {"--extension-index",
          one,
          "URL|DIR",
          "Take ready wheels of extensions from here, not from their makers' pages"};
}

Result<Catalog>
with_indexes(Catalog catalog, const Strings& locations, Progress& progress)
{
  Strings wheels_by_themselves;
  for (std::string location : locations) {
    if (names_a_wheel(location)) {
      wheels_by_themselves.push_back(location);
      continue;
    }
    if (const auto folder = path_of_file_url(location)) { // as the index's front page has it
      location = to_portable_text(*folder);
    }
    if (location.ends_with("/index.html")) {
      location.erase(location.rfind('/'));
    }
    location = is_web_address(location) ? location.substr(0, location.find_last_not_of('/') + 1)
                                        : to_text(absolute_path(user_path(location)));
    TRY_ASSIGN(const auto wheels, read_index(location));
    catalog = with_index(std::move(catalog), location, wheels);
  }
  if (wheels_by_themselves.empty()) {
    return catalog;
  }
  return with_given_wheels(std::move(catalog), wheels_by_themselves, progress);
}

Result<Request>
read_request(const Invocation& invocation)
{
  TRY_ASSIGN(Request request,
             make_request(invocation.catalog,
                          invocation.text("--torch"),
                          invocation.text("--cuda"),
                          invocation.text("--route"),
                          invocation.all("--with")));
  request.torch_index = invocation.text("--torch-index");
  request.force = invocation.has_option("--force");
  for (const Option& option : with_machine_options({})) {
    for (const std::string& value : invocation.all(option.name)) {
      append(request.machine_options, {option.name, value});
    }
  }
  return request;
}

} // namespace oldflame

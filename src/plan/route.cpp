#include "plan/route.hpp"

#include "base/quoting.hpp"
#include "plan/caveats.hpp"

namespace oldflame {
namespace {

std::string
summary_of(const Candidate& candidate)
{
  switch (candidate.kind) {
  case RouteKind::official:
    return "install the official wheel";
  case RouteKind::conda_forge:
    return "install conda-forge's package";
  case RouteKind::retarget:
    return "relabel the official wheel, and install that";
  case RouteKind::lower:
    return "have the driver compile its kernels for this card, which takes minutes and no build "
           "tools";
  case RouteKind::build:
    return "compile it, which takes hours";
  case RouteKind::forced_build:
    return "compile it past its CUDA version check, which takes hours and may fail";
  case RouteKind::index:
    return "install the wheel from " + candidate.binary->link;
  case RouteKind::community:
    break;
  }
  return fmt::format(
    "{} publishes a build at {}", candidate.binary->publisher, candidate.binary->link);
}

std::string
command_for(const Machine& machine, const Request& request, const Candidate& candidate)
{
  if (!candidate.can_lead()) {
    return "";
  }
  Strings words = {"oldflame", compiles(candidate.kind) ? "build" : "install"};
  append(words, request.machine_options);
  Strings options = route_options(request, candidate);
  if (candidate.kind == RouteKind::build) { // which the command says already
    options.resize(options.size() - 2);
  }
  append(words, options);
  if (!compiles(candidate.kind)) {
    append(words, {"--venv", "torch-env"});
  }
  return shell_command(machine.os, words);
}

} // namespace

Strings
route_options(const Request& request, const Candidate& candidate)
{
  Strings words;
  if (candidate.kind == RouteKind::index) {
    append(words, {"--index", candidate.binary->link});
  } else if (!request.torch_index.empty() && !compiles(candidate.kind)) {
    append(words, {"--torch-index", request.torch_index});
  }
  append(words, {"--torch", candidate.release->torch.text()});
  if (request.cuda) {
    append(words, {"--cuda", request.cuda->text()});
  }
  if (!request.companions.empty()) {
    append(words, {"--with", join(request.companions, ",")});
  }
  if (candidate.kind == RouteKind::forced_build) {
    words.emplace_back("--force");
  } else {
    append(words, {"--route", std::string(route_id(candidate.kind))});
  }
  return words;
}

Route
describe_route(const Catalog& catalog,
               const Machine& machine,
               const Request& request,
               const Candidate& candidate)
{
  Provenance provenance =
    candidate.binary != nullptr ? candidate.binary->provenance : candidate.source->provenance;
  if (!candidate.transforms.empty() || !candidate.confirmed) {
    provenance.evidence = Evidence::inferred;
  } else if (compiles(candidate.kind)) {
    provenance.evidence = Evidence::reported;
  }
  const Recipe recipe = make_recipe(catalog, machine, request, candidate);
  Reasons caveats = caveats_of(catalog, machine, candidate);
  if (compiles(candidate.kind)) {
    caveats.push_back(
      {"hosted-build",
       "GitHub's computers can compile it instead, with nothing installed here: "
       "run the workflow \"wheels\" in your own fork of oldflame (docs/build.md)."});
  }
  return {.candidate = candidate,
          .recipe = recipe,
          .evidence = provenance.evidence,
          .source = provenance.source,
          .summary = summary_of(candidate),
          .caveats = caveats,
          .steps = recipe.steps(),
          .command = command_for(machine, request, candidate)};
}

} // namespace oldflame

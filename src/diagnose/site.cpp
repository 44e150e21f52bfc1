#include "diagnose/site.hpp"

#include "base/quoting.hpp"
#include "base/system.hpp"
#include "machine/applications.hpp"

namespace oldflame {
namespace {

// For a route that pip can take by itself.
std::string
wheels_command(const Site& site, Recipe recipe)
{
  for (const auto& companion : recipe.requirements.matching) {
    add_once(recipe.requirements.companions, companion.first);
  }
  // Without the first option pip would keep another CUDA's build of the same release.
  Strings arguments = {"--force-reinstall"};
  append(arguments, recipe.wheels());
  if (const auto* source = recipe.from<WheelSource>();
      source != nullptr && !source->index.empty()) {
    append(arguments, {"--index-url", source->index});
  }
  return pip_command(site, "install", arguments);
}

std::string
whose_python(const Site& site)
{
  if (site.application.empty()) {
    return "the environment that the program runs in";
  }
  return site.application + "'s own Python";
}

// Whether an official wheel gets there by a pip command, and so without the start-up hook.
bool
is_left_to_pip(const Site& site)
{
  return !site.is_here && site.kind != Site::Kind::environment && site.kind != Site::Kind::unknown;
}

Advice
install_there(const Site& site, const Route* route, const Request& request)
{
  std::string command = fix_command(site, request);
  const bool is_plain = route != nullptr && route->candidate.kind == RouteKind::official;
  if (is_plain && is_left_to_pip(site)) {
    command = wheels_command(site, route->recipe);
  }
  switch (site.kind) {
  case Site::Kind::environment:
    return {fmt::format("This replaces PyTorch in place, in {}:", whose_python(site)), command};
  case Site::Kind::system:
    return {
      "The program uses the system's Python, so this replaces PyTorch in place there. In a "
      "notebook, put ! before it and then restart the session; for a container, it belongs in "
      "the Dockerfile.",
      command};
  case Site::Kind::notebook:
    return {"Run this in a cell of the notebook, then restart its session:",
            is_plain ? command : "!" + command + " --yes"};
  case Site::Kind::container:
    if (!is_plain) {
      return {"It is the container's image that has to change. On the host, this prints the lines "
              "for its Dockerfile:",
              "oldflame plan --print docker"};
    }
    return {"It is the container's image that has to change: add this to its Dockerfile, and build "
            "it again.",
            command};
  case Site::Kind::unknown:
  case Site::Kind::packaged:
  case Site::Kind::jetson:
    break;
  }
  return {fmt::format("To replace PyTorch in place, run this in {} folder, or with its environment "
                      "active:",
                      site.application.empty() ? "the program's" : site.application + "'s"),
          command};
}

} // namespace

std::string_view
site_id(Site::Kind kind)
{
  constexpr std::array k_ids = {
    "unknown", "environment", "system", "container", "notebook", "packaged", "jetson"};
  return k_ids.at(static_cast<size_t>(kind));
}

Site
site_of(const Interpreter& python)
{
  return {.kind = python.belongs_to_system ? Site::Kind::system : Site::Kind::environment,
          .folder = to_text(python.prefix),
          .python = to_text(python.executable),
          .has_pip = python.has_pip,
          .is_here = true};
}

std::string
pip_command(const Site& site, const std::string& action, const Strings& arguments)
{
  std::string lead;
  Strings words = {"python", "-m", "pip", action};
  if (site.kind == Site::Kind::container) {
    lead = "RUN ";
    words = {"pip", action};
  } else if (site.kind == Site::Kind::notebook) {
    lead = "%";
    words = {"pip", action};
  } else if (!site.has_pip) {
    words = {"uv", "pip", action, "--python", site.python};
  } else if (!site.python.empty()) {
    words[0] = site.python;
  }
  if (action == "uninstall" && site.has_pip) {
    words.emplace_back("-y");
  }
  append(words, arguments);
  return lead + shell_command(site.os, words);
}

std::string
fix_command(const Site& site, const Request& request)
{
  Strings words = {"oldflame", "fix"};
  if (site.kind == Site::Kind::environment) {
    words.push_back(site.folder);
  } else if (site.kind != Site::Kind::unknown) {
    if (!site.python.empty()) {
      words.push_back(site.python);
    }
    words.emplace_back("--system");
  }
  // Elsewhere the command is run on the machine itself, which needs no describing.
  const Strings& options = request.machine_options;
  for (size_t index = 0; site.is_here && index + 1 < options.size(); index += 2) {
    if (options[index] != "--python") {
      append(words, {options[index], options[index + 1]});
    }
  }
  return shell_command(site.os, words);
}

Result<Plan>
plan_in_place(const Catalog& catalog,
              const Machine& machine,
              const Site& site,
              const Request& request,
              std::string_view torch)
{
  TRY_ASSIGN(Plan plan, make_plan(catalog, machine, request));
  const auto installed = Version::parse_prefix(torch);
  if (!installed) {
    return plan;
  }
  std::vector<Candidate> wheels = plan.candidates;
  std::erase_if(wheels, [&](const Candidate& candidate) {
    return !candidate.can_lead() || compiles(candidate.kind)
           || candidate.kind == RouteKind::conda_forge
           || (candidate.cudnn_state == CudnnState::off && is_left_to_pip(site));
  });
  if (wheels.empty()) {
    return plan;
  }
  const Candidate nearest = std::ranges::min(wheels, {}, [&](const Candidate& candidate) {
    return catalog.releases_apart(candidate.release->torch, *installed);
  });
  TRY_ASSIGN(Route route,
             catching([&] { return describe_route(catalog, plan.machine, request, nearest); }));
  plan.routes.insert(plan.routes.begin(), std::move(route));
  if (nearest.release->torch == *installed) {
    plan.hints.clear();
  }
  return plan;
}

std::string
build_title(const Route& route)
{
  return fmt::format(
    "{} ({})", route.candidate.title(), cuda_label(route.candidate.toolkit->series));
}

Advice
replace_pytorch(const Site& site, const Plan* plan, const Request& request)
{
  if (site.kind == Site::Kind::jetson) {
    return {"This is a Jetson board, and no x86 wheel is for it. Use NVIDIA's build of PyTorch, or "
            "the container image, that is made for its JetPack version."};
  }
  if (plan != nullptr && plan->routes.empty()) {
    return {fmt::format("There is no route as things stand: {}.", join(plan->blockers, ", "))};
  }
  const Route* route = plan == nullptr ? nullptr : plan->routes.data();
  Advice remedy = install_there(site, route, request);
  if (site.kind == Site::Kind::packaged) {
    remedy = {"PyTorch is packed into this program, where it cannot be replaced. Install the "
              "program from its Python source instead, and run this in that folder:",
              "oldflame fix"};
  }
  if (route == nullptr) {
    return remedy;
  }
  if (route->candidate.kind == RouteKind::official) {
    remedy.text = fmt::format("{} suits this card. {}", build_title(*route), remedy.text);
  } else if (!compiles(route->candidate.kind)) {
    remedy.text =
      fmt::format("No official build suits this card as it is. The best route is {}: {}. {}",
                  build_title(*route),
                  route->summary,
                  remedy.text);
  } else {
    remedy = {fmt::format("No download suits this card. The best route is {}: {}. Install the "
                          "wheel that this makes in {}.",
                          build_title(*route),
                          route->summary,
                          whose_python(site)),
              route->command};
  }
  return remedy;
}

Result<std::optional<Path>>
current_python()
{
  // conda's base environment is active in every window of those who have conda.
  const auto active = active_environment();
  if (environment_variable("VIRTUAL_ENV").empty()) {
    TRY_ASSIGN(const auto applications, find_applications(current_directory()));
    if (applications.size() == 1 && !applications[0].python.empty()) {
      return applications[0].python;
    }
  }
  return active ? python_in(*active) : std::nullopt;
}

} // namespace oldflame

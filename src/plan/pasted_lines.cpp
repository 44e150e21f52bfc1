#include "plan/pasted_lines.hpp"

#include "base/quoting.hpp"

namespace oldflame {
namespace {

constexpr std::array k_tool_ids = {"pip", "uv", "conda", "docker"};

bool
is_from_conda(const Candidate& candidate)
{
  return candidate.binary != nullptr && candidate.binary->channel == Channel::conda_forge;
}

const Candidate*
candidate_for(const Plan& plan, LinesFor tool)
{
  const Candidate* best = nullptr;
  for (const Candidate& candidate : plan.candidates) {
    if (!candidate.can_lead() || (is_from_conda(candidate) && tool != LinesFor::conda)) {
      continue;
    }
    if (best == nullptr) {
      best = &candidate;
    }
    if (tool == LinesFor::conda && !best->transforms.empty() && is_from_conda(candidate)
        && candidate.transforms.empty()) {
      return &candidate; // it spares the relabelling, and so oldflame
    }
  }
  return best;
}

// Installing the files is not enough where they must be changed, or their cuDNN kept off.
bool
needs_oldflame(const Recipe& recipe)
{
  return !recipe.transforms.empty() || has(recipe.requirements.switches, "cudnn");
}

// The words of each command, for the Python that `python` starts.
std::vector<Strings>
installing(const Route& route, const Machine& machine, const Request& request, LinesFor tool)
{
  const Recipe& recipe = route.recipe;
  const auto* source = recipe.from<WheelSource>();
  if (source == nullptr || needs_oldflame(recipe)) {
    Strings words = {"oldflame", "install", "--python", "python", "--system", "--yes"};
    for (const Gpu& gpu : machine.gpus) { // an image is built without its card
      append(words, {"--gpu", gpu.arch->text()});
    }
    append(words, {"--driver", machine.driver->text()});
    append(words, route_options(request, route.candidate));
    return {words};
  }
  Strings start = {"python", "-m", "pip", "install"};
  if (tool == LinesFor::uv) {
    start = {"uv", "pip", "install"};
  } else if (tool == LinesFor::docker) {
    start.emplace_back("--no-cache-dir");
  }
  Strings first = start;
  append(first, recipe.wheels());
  if (source->index.empty()) {
    append(first, recipe.requirements.extras);
    return {first};
  }
  append(first, {"--index-url", source->index});
  Strings second = start;
  append(second, recipe.requirements.extras);
  return {first, second};
}

} // namespace

Result<LinesFor>
parse_lines_for(std::string_view text)
{
  const auto* found = std::find(k_tool_ids.begin(), k_tool_ids.end(), to_lower(text));
  if (found == k_tool_ids.end()) {
    return bad_input("--print takes pip, uv, conda or docker, not '{}'", text);
  }
  return static_cast<LinesFor>(found - k_tool_ids.begin());
}

Result<std::pair<Route, Strings>>
pasted_lines(const Catalog& catalog, const Plan& plan, const Request& request, LinesFor tool)
{
  const Machine& machine = plan.machine;
  if (tool == LinesFor::docker && machine.os != Os::gnu_linux) {
    return bad_input("a container that uses the card runs Linux, so add --os linux");
  }
  const Candidate* candidate = candidate_for(plan, tool);
  if (candidate == nullptr) {
    return refusal("only conda-forge has such a PyTorch, so use --print conda");
  }
  const Route route = describe_route(catalog, machine, request, *candidate);
  const std::string python = machine.python.value_or(usual_python(candidate->pythons)).text();
  Strings lines;
  std::vector<Strings> commands;
  if (tool == LinesFor::docker) {
    lines.push_back(fmt::format("FROM python:{}-slim", python));
  }
  if (tool == LinesFor::conda) {
    commands.push_back({"conda", "create", "--yes", "--name", "torch-env", "--override-channels"});
    append(commands.back(), {"--channel", "conda-forge", "python=" + python, "pip"});
    if (route.recipe.from<CondaSource>() != nullptr) {
      append(commands.back(), route.recipe.conda_specs());
    }
    commands.push_back({"conda", "activate", "torch-env"});
  }
  if (route.recipe.from<CondaSource>() == nullptr || needs_oldflame(route.recipe)) {
    append(commands, installing(route, machine, request, tool));
  }
  for (const Strings& words : commands) {
    if (words.front() == "oldflame" && has(route.recipe.requirements.switches, "cudnn")) {
      lines.push_back(fmt::format("{} This sets torch.backends.cudnn.enabled = False in every "
                                  "program, as its cuDNN has no code for the card.",
                                  machine.os == Os::windows ? "rem" : "#"));
    }
    if (tool == LinesFor::docker && words.front() == "oldflame") {
      lines.emplace_back("COPY oldflame /usr/local/bin/");
    }
    lines.push_back((tool == LinesFor::docker ? "RUN " : "") + shell_command(machine.os, words));
  }
  return std::pair(route, lines);
}

} // namespace oldflame

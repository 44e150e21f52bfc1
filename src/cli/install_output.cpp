#include "cli/install_output.hpp"

#include "base/quoting.hpp"
#include "cli/plan_output.hpp"
#include "cli/terminal.hpp"
#include "cli/verify_output.hpp"
#include "hook/hook.hpp"

namespace oldflame {
namespace {

std::string
target_text(const Target& target, const Route& route)
{
  if (target.existing) {
    return "which exists";
  }
  if (route.recipe.from<CondaSource>() != nullptr) {
    return "a new conda environment";
  }
  if (const Interpreter* python = target.python_for(route.candidate)) {
    return "a new environment with Python " + python->version.text();
  }
  return "a new environment with a Python of its own";
}

std::string
cost_text(const RouteCost& cost)
{
  if (cost.download == 0) {
    return "";
  }
  return fmt::format("  {} downloads about {}, and takes about {} once installed.\n",
                     cost.is_guess ? "As a rule it" : "It",
                     human_size(cost.download),
                     human_size(cost.disk));
}

// The packages themselves are named, and their libraries only counted.
std::string
replaced_text(const Strings& replaces)
{
  constexpr size_t k_most_named = 5;
  if (replaces.size() <= k_most_named) {
    return join_prose(replaces, "and");
  }
  Strings named;
  std::ranges::copy_if(replaces, std::back_inserter(named), [](const std::string& package) {
    return contains(package, "torch");
  });
  named.push_back(fmt::format("{} of its libraries", replaces.size() - named.size()));
  return join_prose(named, "and");
}

std::string
command_line(const Strings& words)
{
  return fmt::format("    {}\n", shell_command(host_os(), words));
}

std::string
keeping_text(const InstallPlan& plan, const Route& route, const Installed& installed)
{
  const Safeguards& safeguards = installed.safeguards;
  std::string text = wrap("",
                          fmt::format("pip now keeps to this PyTorch there, by {}. Give uv that "
                                      "file with -c.",
                                      safeguards.constraints));
  Strings switched;
  std::ranges::transform(
    route.recipe.requirements.switches, std::back_inserter(switched), describe_hook_switch);
  if (!switched.empty()) {
    text += wrap("",
                 fmt::format("In every program there, {}. {}=0 turns that off.",
                             join_prose(switched, "and"),
                             k_hook_variable));
  }
  if (!safeguards.edited_project.empty()) {
    text += wrap(
      "",
      fmt::format("`uv sync` keeps it too, by the new lines in {}.", safeguards.edited_project));
  }
  if (!safeguards.project_lines.empty()) {
    text += wrap("", "`uv sync` would replace it, unless you add this to pyproject.toml:");
    for (const auto line : lines(safeguards.project_lines)) {
      text += fmt::format("    {}\n", line);
    }
  }
  if (!plan.asked.application.keep.empty()) {
    text += wrap("", plan.asked.application.keep);
  }
  return text;
}

std::string
next_steps_text(const InstallPlan& plan, const Route& route, const Installed& installed)
{
  const std::string python = to_text(installed.python.executable);
  std::string text;
  if (plan.asked.is_repair) {
    const std::string& name = plan.asked.application.name;
    text += fmt::format("Start {} as you always do.\n", name.empty() ? "your program" : name);
  } else {
    text += "To use it, run\n" + command_line({python});
  }
  if (!route.recipe.transforms.empty()) {
    text +=
      "Its code was changed for your card. To compare every operator with the CPU, in minutes:\n";
    text += command_line({"oldflame", "verify", "--thorough", "--python", python});
  }
  if (installed.can_undo) {
    text += "To put back what was there:\n";
    text += plan.asked.is_repair
              ? command_line({"oldflame", "fix", "--undo", python})
              : command_line({"oldflame", "install", "--undo", "--python", python});
  }
  return text;
}

std::string
installed_text(const InstallPlan& plan, const Route& route, const Installed& installed)
{
  const std::string what =
    fmt::format("{} ({})", route.candidate.title(), route_id(route.candidate.kind));
  std::string text;
  if (!installed.has_changes) {
    text = fmt::format("Nothing had to change: {} is in {}\n", what, installed.python.prefix);
  } else if (route.recipe.is_installed) {
    text = fmt::format("Mended {} in {}\n", what, installed.python.prefix);
  } else {
    text = fmt::format("Installed {} in {}\n", what, installed.python.prefix);
  }
  for (const HeldBack& held : installed.held_back) {
    const std::string instead = held.newest.empty() ? "" : ", not " + held.newest;
    text += wrap("  Held back: ",
                 fmt::format("{} is {}{}. {}", held.package, held.version, instead, held.why));
  }
  Strings notes = installed.notes;
  append(notes, texts_of(route.caveats));
  for (const std::string& note : notes) {
    text += wrap("  Note: ", note);
  }
  return fmt::format("{}\n{}\n{}\n{}",
                     text,
                     verification_text(installed.verification),
                     keeping_text(plan, route, installed),
                     next_steps_text(plan, route, installed));
}

} // namespace

std::string
install_preamble(const Catalog& catalog, const InstallPlan& plan)
{
  std::string text = machine_text(catalog, plan.plan.machine);
  if (plan.asked.is_repair && plan.target) {
    text +=
      wrap("",
           fmt::format(
             "{} runs on {}", describe(plan.asked.application), plan.target->existing->executable));
  }
  for (const std::string& line : plan.passed_over) {
    text += wrap("  ", line);
  }
  return text + "\n";
}

std::string
install_proposal(const InstallPlan& plan, const Route& route, const RouteCost& cost)
{
  Route shown = route;
  shown.steps.insert(shown.steps.begin(), cost.python_steps.begin(), cost.python_steps.end());
  std::string text = route_text(shown, plan.plan.machine) + steps_text(shown);
  if (plan.target) {
    text += fmt::format("  Into {}, {}.\n", plan.target->folder, target_text(*plan.target, route));
  }
  text += cost_text(cost);
  if (!plan.replaces.empty() && !route.recipe.is_installed) {
    text += wrap("  ",
                 fmt::format("This replaces {}. `oldflame {} --undo` puts that back.",
                             replaced_text(plan.replaces),
                             plan.asked.is_repair ? "fix" : "install"));
  }
  return text;
}

void
add_install_outcome(const InstallPlan& plan, const InstallOutcome& outcome, Answer& answer)
{
  Json attempts = Json::array();
  for (const FailedAttempt& failed : outcome.failed) {
    attempts.push_back({{"kind", route_id(failed.candidate.kind)},
                        {"torch", failed.candidate.release->torch.text()},
                        {"cuda", failed.candidate.toolkit->series.text()},
                        {"reason", failed.reason}});
  }
  answer.json["failed_attempts"] = attempts;
  answer.json["log"] =
    is_file(Installer::log_file()) ? Json(to_text(Installer::log_file())) : Json();
  if (!outcome.installed) {
    answer.text.clear();
    answer.error = outcome.installed.error();
    return;
  }
  const Installed& installed = *outcome.installed;
  const Route& route = outcome.route.value();
  Json held_back = Json::array();
  for (const HeldBack& held : installed.held_back) {
    held_back.push_back({{"package", held.package},
                         {"version", held.version},
                         {"newest", or_null(held.newest)},
                         {"reason", held.why}});
  }
  answer.json.update({{"installed", true},
                      {"changed", installed.has_changes},
                      {"route", route_json(route)},
                      {"python", to_text(installed.python.executable)},
                      {"wheel", or_null(to_text(installed.wheel))},
                      {"constraints", to_text(installed.safeguards.constraints)},
                      {"hook", route.recipe.requirements.switches},
                      {"held_back", held_back},
                      {"notes", installed.notes},
                      {"project_file", or_null(to_text(installed.safeguards.edited_project))},
                      {"project_lines", or_null(installed.safeguards.project_lines)},
                      {"verify", verification_json(installed.verification)}});
  answer.text = installed_text(plan, route, installed);
}

} // namespace oldflame

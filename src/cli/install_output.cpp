#include "cli/install_output.hpp"

#include "base/quoting.hpp"
#include "cli/plan_output.hpp"
#include "cli/proposal_output.hpp"
#include "cli/terminal.hpp"
#include "cli/verify_output.hpp"
#include "hook/hook.hpp"

namespace oldflame {
namespace {

std::string
command_line(const Strings& words)
{
  return fmt::format("    {}\n", shell_command(host_os(), words));
}

std::string
headline(const InstallPlan& plan, const InstallOutcome& outcome, const CuredAndLeft& result)
{
  const Installed& installed = *outcome.installed;
  const std::optional<Route>& route = outcome.route;
  const Path& place = installed.python.prefix;
  if (!installed.has_changes) {
    return fmt::format(
      "Nothing {} in {}\n", result.is_still_stopped ? "could be mended" : "had to change", place);
  }
  if (route && !route->recipe.is_installed) {
    return fmt::format("Installed {} ({}) in {}\n",
                       route->candidate.title(),
                       route_id(route->candidate.kind),
                       place);
  }
  if (!plan.asked.request.packages.empty()) {
    return fmt::format(
      "Installed {} in {}\n", join_prose(plan.asked.request.packages, "and"), place);
  }
  return fmt::format("{} {}\n", result.is_still_stopped ? "Mended a part of" : "Mended", place);
}

// The conclusion alone, unless something failed.
std::string
checks_text(const Installed& installed, bool is_verbose)
{
  if (!installed.has_pytorch) {
    return "Nothing ran on the card: oldflame's checks are for PyTorch, which is not needed "
           "here.\n";
  }
  const std::string text = verification_text(installed.verification);
  if (is_verbose || installed.verification.status() == Status::failed) {
    return text;
  }
  const size_t list = text.find("\n  ");
  return list == std::string::npos ? text : text.substr(0, list + 1);
}

// The programs of the packages that were named, or else the Python itself.
Paths
programs_to_start(const InstallPlan& plan, const Interpreter& python)
{
  const auto packages = installed_packages(python.prefix, python.site_packages);
  Paths programs;
  for (const std::string& name : plan.asked.packages.names(python.markers)) {
    const InstalledPackage* package = find_package(packages, name);
    for (const Path& file : package == nullptr ? Paths() : package->files().value_or(Paths())) {
      if (file.parent_path() == python.scripts_folder) {
        programs.push_back(file);
      }
    }
  }
  constexpr size_t k_most_named = 3;
  if (programs.empty() || programs.size() > k_most_named) {
    return {python.executable};
  }
  return programs;
}

std::string
next_step_text(const InstallPlan& plan, const Installed& installed, const CuredAndLeft& result)
{
  const std::string& name = plan.asked.application.name;
  std::string text;
  if (!result.left.empty()) {
    text = result.is_still_stopped ? fmt::format("{} will still not work in full:\n",
                                                 name.empty() ? "Your program" : name)
                                   : "This is left:\n";
  }
  for (const Finding& finding : result.left) {
    text += finding_text("- ", finding);
  }
  for (const std::string& step : installed.by_hand) {
    text += wrap("For you to do: ", step);
  }
  if (result.is_still_stopped) {
    return text;
  }
  if (plan.asked.is_repair) {
    return text + fmt::format("Start {} as you always do.\n", name.empty() ? "your program" : name);
  }
  text += "To use it, run\n";
  for (const Path& program : programs_to_start(plan, installed.python)) {
    text += command_line({to_text(program)});
  }
  return text;
}

std::string
details_text(const InstallPlan& plan, const InstallOutcome& outcome, const CuredAndLeft& result)
{
  const Installed& installed = *outcome.installed;
  std::string text;
  for (const Finding& finding : result.cured) {
    if (finding.cause != "no-pytorch" && finding.cause != "adaptations-missing") {
      text += wrap("Cured: ", finding.summary);
    }
  }
  for (const HeldBack& held : installed.held_back) {
    const std::string instead = held.newest.empty() ? "" : ", not " + held.newest;
    text += wrap("Held back: ",
                 fmt::format("{} is {}{}. {}", held.package, held.version, instead, held.why));
  }
  Strings notes = installed.notes;
  if (!plan.asked.application.keep.empty()) {
    notes.push_back(plan.asked.application.keep);
  }
  for (const std::string& note : notes) {
    text += wrap("Note: ", note);
  }
  if (!installed.safeguards.project_lines.empty()) {
    text +=
      wrap("", "`uv sync` would replace this PyTorch, unless you add this to pyproject.toml:");
    for (const auto line : lines(installed.safeguards.project_lines)) {
      text += fmt::format("    {}\n", line);
    }
  }
  return text;
}

std::string
safeguards_text(const Installed& installed)
{
  const Safeguards& safeguards = installed.safeguards;
  std::string text =
    wrap("",
         fmt::format("pip now keeps to these versions there, by {}. Give uv that file with -c.",
                     safeguards.constraints));
  if (!safeguards.edited_project.empty()) {
    text += wrap(
      "",
      fmt::format("`uv sync` keeps them too, by the new lines in {}.", safeguards.edited_project));
  }
  if (!installed.switches.empty()) {
    text += fmt::format("In every program there ({}=0 turns this off):\n", k_hook_variable);
  }
  for (const std::string& id : installed.switches) {
    text += wrap("- ", describe_hook_switch(id));
  }
  return text;
}

} // namespace

std::string
installed_text(const InstallPlan& plan,
               const InstallOutcome& outcome,
               const CuredAndLeft& result,
               bool is_verbose)
{
  const Installed& installed = *outcome.installed;
  std::string text = headline(plan, outcome, result) + checks_text(installed, is_verbose) + "\n"
                     + next_step_text(plan, installed, result);
  std::string details = details_text(plan, outcome, result);
  if (is_verbose) {
    details += safeguards_text(installed);
  }
  if (installed.can_undo) {
    const std::string place = to_text(installed.python.prefix);
    details += "To put back what was there:\n";
    details += plan.asked.is_repair
                 ? command_line({"oldflame", "fix", "--undo", place})
                 : command_line({"oldflame", "install", "--undo", "--venv", place});
  }
  return details.empty() ? text : text + "\n" + details;
}

Json
install_outcome_json(const InstallOutcome& outcome)
{
  Json attempts = Json::array();
  for (const FailedAttempt& failed : outcome.failed) {
    attempts.push_back({{"kind", route_id(failed.candidate.kind)},
                        {"torch", failed.candidate.release->torch.text()},
                        {"cuda", failed.candidate.toolkit->series.text()},
                        {"reason", failed.reason}});
  }
  Json json = {
    {"failed_attempts", attempts},
    {"log", is_file(Installer::log_file()) ? Json(to_text(Installer::log_file())) : Json()}};
  if (!outcome.installed) {
    return json;
  }
  const Installed& installed = *outcome.installed;
  Json held_back = Json::array();
  for (const HeldBack& held : installed.held_back) {
    held_back.push_back({{"package", held.package},
                         {"version", held.version},
                         {"newest", or_null(held.newest)},
                         {"reason", held.why}});
  }
  Json settings = Json::array();
  for (const SetLaunch& setting : installed.settings) {
    settings.push_back({{"name", setting.name}, {"value", or_null(setting.value)}});
  }
  Strings notes = installed.notes;
  append(notes, installed.by_hand);
  json.update(
    {{"installed", true},
     {"changed", installed.has_changes},
     {"route", outcome.route ? route_json(*outcome.route) : Json()},
     {"changes", changes_json(installed.changes)},
     {"python", to_text(installed.python.executable)},
     {"wheel", or_null(to_text(installed.wheel))},
     {"constraints", to_text(installed.safeguards.constraints)},
     {"hook", installed.switches},
     {"settings", settings},
     {"held_back", held_back},
     {"notes", notes},
     {"project_file", or_null(to_text(installed.safeguards.edited_project))},
     {"project_lines", or_null(installed.safeguards.project_lines)},
     {"verify", installed.has_pytorch ? verification_json(installed.verification) : Json()}});
  return json;
}

} // namespace oldflame

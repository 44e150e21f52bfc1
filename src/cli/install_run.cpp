#include "cli/install_run.hpp"

#include "apply/forecast.hpp"
#include "cli/build_options.hpp"
#include "cli/cured_and_left.hpp"
#include "cli/frozen_answer.hpp"
#include "cli/history.hpp"
#include "cli/install_output.hpp"
#include "cli/notices.hpp"
#include "cli/plan_output.hpp"
#include "cli/proposal_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "cli/undo.hpp"
#include "explain/log_findings.hpp"
#include "journal/locked_environment.hpp"
#include "machine/packed_program.hpp"

namespace oldflame {
namespace {

// With --yes nobody has seen the plan, so a target that has changed is simply planned for again.
constexpr int k_most_plans = 5;

Result<bool>
agrees_to(const Invocation& invocation, std::string_view text, std::string_view question)
{
  show(Stream::err, text);
  if (invocation.has_option("--yes")) {
    return true;
  }
  return ask_yes_no(question);
}

std::string
notices_for(const Catalog& catalog, const InstallPlan& plan, const Proposal& proposal)
{
  if (proposal.is_addition || !plan.target || !plan.target->existing) {
    return "";
  }
  return change_notices(
    catalog, *plan.target->existing, proposal.route ? &proposal.route->recipe : nullptr);
}

Consent
consent_for(const Invocation& invocation, const InstallPlan& plan)
{
  const auto proposal = [&](const Proposal& proposed) {
    const std::string text =
      proposal_text(plan, proposed) + notices_for(invocation.catalog, plan, proposed);
    return agrees_to(invocation, text + "\n", "Go ahead?");
  };
  const auto wrong_results = [&](const std::string& failures) -> Result<bool> {
    if (invocation.has_option("--keep") || invocation.has_option("--yes")) {
      return invocation.has_option("--keep");
    }
    show(Stream::err,
         fmt::format("PyTorch works, but these parts give wrong results:{}\n", failures));
    const bool agrees = ask_yes_no("Keep it all the same?").value_or(false);
    TRY(check_interrupt());
    return agrees;
  };
  const auto project_edit = [&](const std::string& added) -> Result<bool> {
    const std::string text =
      "`uv sync` would put the other PyTorch back, unless pyproject.toml has:\n    "
      + replace_all(trim(added), "\n", "\n    ") + "\n";
    // With nobody to ask, the install stands and the lines are printed.
    const bool agrees = agrees_to(invocation, text, "Add these lines?").value_or(false);
    TRY(check_interrupt());
    return agrees;
  };
  return {.proposal = proposal,
          .licence = licence_question(invocation),
          .project_edit = project_edit,
          .wrong_results = wrong_results};
}

Answer
planned_answer(const Catalog& catalog, const InstallPlan& plan)
{
  const Application& application = plan.asked.application;
  Answer answer = plan_answer(catalog, plan.plan, plan.asked.request);
  answer.json.update({{"installed", false},
                      {"route", nullptr},
                      {"passed_over", plan.passed_over},
                      {"application", or_null(application.name)},
                      {"launcher_note", or_null(application.keep)}});
  if (plan.target && plan.target->existing) {
    answer.json["python"] = to_text(plan.target->existing->executable);
  }
  if (plan.repairs.empty() && !plan.plan.routes.empty()) {
    answer.error =
      refusal("there is nothing that can be installed here.\n  {}", join(plan.passed_over, "\n  "))
        .value();
  }
  return answer;
}

// The real run's own first steps. Where those have no Python to resolve with, this computer's does.
Result<Proposal>
proposal_for(const Invocation& invocation, const InstallPlan& plan)
{
  const bool has_packages = !plan.asked.packages.requirements.empty();
  Proposal proposal = {.route = plan.first()->route};
  if (plan.target) {
    TRY_ASSIGN(proposal, propose(invocation.catalog, plan, invocation.progress));
  } else if (proposal.route) {
    TRY_ASSIGN(proposal.cost, estimate_cost(plan, *proposal.route));
  }
  if (has_packages && proposal.changes.empty() && !(plan.target && plan.target->existing)) {
    TRY_ASSIGN(const Forecast found, forecast(invocation.catalog, plan, invocation.progress));
    return found.proposal;
  }
  return proposal;
}

Answer
dry_run_answer(const Invocation& invocation, const Examination& found, Answer answer)
{
  const Catalog& catalog = invocation.catalog;
  const InstallPlan& plan = found.plan;
  const auto proposal = proposal_for(invocation, plan);
  if (!proposal) {
    answer.text.clear();
    answer.error = with_misspelling_named(plan, proposal.error());
    return answer;
  }
  answer.json.update({{"route", proposal->route ? route_json(*proposal->route) : Json()},
                      {"changes", changes_json(proposal->changes)},
                      {"packages", packages_json(plan, proposal->changes)},
                      {"notes", proposal->warnings},
                      {"download_bytes", proposal->cost.download},
                      {"disk_bytes", proposal->cost.disk}});
  for (const std::string& step : proposal->steps) {
    answer.json["steps"].push_back(step);
  }
  answer.text = install_preamble(catalog, plan) + proposal_text(plan, *proposal)
                + notices_for(catalog, plan, *proposal);
  if (!plan.asked.application.keep.empty()) {
    answer.text += wrap("  Note: ", plan.asked.application.keep);
  }
  answer.text += "\nThis was a dry run: nothing was changed.\n";
  return answer;
}

// What an earlier run left half done is taken back before anything is read.
Result<>
recover(const Invocation& invocation, const Path& folder)
{
  if (!invocation.has_option("--dry-run") && is_folder(folder) && is_interrupted(folder)) {
    TRY(LockedEnvironment::lock(folder, invocation.progress));
  }
  return {};
}

Unexpected
nowhere_to_install(const Whereabouts& whereabouts, const Application& project)
{
  if (whereabouts.may_be_new) {
    return bad_input("say where PyTorch should go: --venv DIR makes a new environment, and "
                     "--python PATH installs for that interpreter");
  }
  if (const auto reachable = require_not_packed(current_directory()); !reachable) {
    return Unexpected(reachable.error());
  }
  if (!project.requirements.empty()) {
    return has_no_python(whereabouts, project, project.folder);
  }
  return bad_input("there is no application or Python environment in {}. Run oldflame in the "
                   "application's folder, or name that: `oldflame fix FOLDER`. In a notebook or "
                   "container, add --system.",
                   current_directory());
}

Result<Answer>
answer_undo(const Invocation& invocation,
            const Whereabouts& whereabouts,
            const Described& described)
{
  // An environment whose making was cut off may have no Python to ask.
  Path folder = absolute_path(whereabouts.named.value_or("."));
  if (!whereabouts.named || !is_folder(folder) || !is_interrupted(folder)) {
    Whereabouts existing = whereabouts;
    existing.may_be_new = false;
    TRY_ASSIGN(const Located located, locate(existing, described));
    if (!located.python) {
      return nowhere_to_install(existing, {});
    }
    folder = located.python->prefix;
  }
  Strings command = whereabouts.command;
  command.insert(command.begin() + 2, "--undo");
  command.push_back(to_text(folder));
  return run_undo(invocation, folder, command);
}

Result<Located>
locate_target(const Invocation& invocation,
              const Whereabouts& whereabouts,
              const Described& described)
{
  if (whereabouts.named) {
    TRY(recover(invocation, absolute_path(*whereabouts.named)));
  }
  TRY_ASSIGN(Located located, locate(whereabouts, described));
  if (located.python) {
    TRY(recover(invocation, located.python->prefix));
  }
  // A dry run of `install` needs no place: it shows what a new environment would get.
  const bool needs_place = !whereabouts.may_be_new || !invocation.has_option("--dry-run");
  if (needs_place && !located.python && located.new_folder.empty()) {
    return nowhere_to_install(whereabouts, located.application);
  }
  return located;
}

Result<Examination>
look_at(const Invocation& invocation,
        const Described& described,
        const Located& located,
        const std::optional<Log>& log,
        const InstallRequest& asked)
{
  Examination found;
  TRY_ASSIGN(found.situation, examine(invocation.catalog, described, located));
  if (found.situation.target) {
    TRY(require_installable(*found.situation.target, described, invocation.has_option("--system")));
  }
  TRY_ASSIGN(found.problems, diagnose(invocation.catalog, found.situation));
  if (log) {
    TRY_ASSIGN(const auto shown,
               log_findings(invocation.catalog, found.situation, found.problems, *log));
    for (const LogFinding& finding : shown) {
      if (finding.doctors_cause.empty() && !finding.is_cured) {
        Problem& problem = found.from_log.emplace_back(finding);
        problem.outlook = std::max(problem.outlook, Outlook::partly);
        problem.remedies.emplace_back(ByHand{finding.fix, finding.command});
      }
    }
    found.problems.insert(found.problems.begin(), found.from_log.begin(), found.from_log.end());
  }
  TRY_ASSIGN(found.plan, plan_repairs(invocation.catalog, found.situation, found.problems, asked));
  return found;
}

// Diagnoses again, and tells what is cured and what is left.
Result<Answer>
repaired_answer(const Invocation& invocation,
                const Described& described,
                const Examination& before,
                const InstallOutcome& outcome,
                Answer answer)
{
  const Catalog& catalog = invocation.catalog;
  const Installed& installed = *outcome.installed;
  Examination after;
  TRY_ASSIGN(after.situation,
             examine(catalog,
                     described,
                     {.application = before.situation.application, .python = installed.python}));
  TRY_ASSIGN(after.problems, diagnose(catalog, after.situation));
  // A program that needs no PyTorch may have no library that oldflame can judge either.
  if (!installed.has_pytorch) {
    std::erase_if(after.problems,
                  [](const Problem& problem) { return problem.cause == "no-pytorch"; });
  }
  for (const BrokenPackage& broken : installed.broken) {
    after.problems.push_back({.cause = "package-does-not-import",
                              .summary = broken.reason + ".",
                              .outlook = Outlook::partly,
                              .subject = broken.package});
  }
  const Repair done = {.route = outcome.route, .settings = installed.settings};
  const CuredAndLeft result = compare(catalog, before, &done, after);
  answer.json.update(cured_and_left_json(result));
  answer.text = installed_text(before.plan, outcome, result, invocation.has_option("--verbose"));
  const DiskUse kept = kept_for_undoing(installed.python.prefix);
  answer.text += kept_files_text(installed.python.prefix, kept);
  answer.json["kept_bytes"] = kept.bytes;
  answer.status = result.is_still_stopped || installed.verification.has_missed_card ? 1 : 0;
  return answer;
}

Result<>
require_possible_here(const Invocation& invocation, const Machine& machine, const Request& request)
{
  if (request.kind == RouteKind::community) {
    return bad_input("oldflame installs no community build. `oldflame plan` shows their links.");
  }
  TRY(require_known_gpus(invocation.catalog, machine));
  if (machine.os != host_os() && !invocation.has_option("--dry-run")) {
    return bad_input(
      "this is {}, so nothing can be installed for {}. Add --dry-run to see the steps.",
      os_title(host_os()),
      os_title(machine.os));
  }
  return {};
}

Result<Answer>
repair(const Invocation& invocation,
       const Whereabouts& whereabouts,
       const Described& described,
       const InstallRequest& asked)
{
  const Catalog& catalog = invocation.catalog;
  TRY(require_possible_here(invocation, described.machine, asked.request));
  std::optional<Log> log;
  if (const auto file = invocation.path("--log")) {
    TRY_ASSIGN(log, read_log(*file));
  }
  for (int count = 1;; ++count) {
    TRY_ASSIGN(const Located located, locate_target(invocation, whereabouts, described));
    TRY_ASSIGN(const Examination before, look_at(invocation, described, located, log, asked));
    const InstallPlan& plan = before.plan;
    Answer answer = planned_answer(catalog, plan);
    answer.json.update(cured_and_left_json(compare(catalog, before, nullptr, before)));
    if (plan.repairs.empty()) {
      return answer;
    }
    if (invocation.has_option("--dry-run")) {
      return dry_run_answer(invocation, before, std::move(answer));
    }
    show(Stream::err, install_preamble(catalog, plan));
    const InstallOutcome outcome =
      install(catalog, plan, consent_for(invocation, plan), invocation.progress);
    if (outcome.is_outdated && asked.is_unasked && count < k_most_plans) {
      continue;
    }
    answer.json.update(install_outcome_json(outcome));
    if (outcome.installed) {
      return repaired_answer(invocation, described, before, outcome, std::move(answer));
    }
    answer.text.clear();
    answer.error = with_misspelling_named(plan, outcome.installed.error());
    return answer;
  }
}

} // namespace

Options
with_install_options(Options own)
{
  using enum Option::Takes;
  append(
    own,
    {{"--yes",
      nothing,
      "",
      "Accept downloads and extensions without asking, but a build of PyTorch only with "
      "--route build"},
     {"--dry-run", nothing, "", "Show what would be done"},
     {"--undo",
      nothing,
      "",
      "Put back what was last replaced; with --force, even what you changed since"},
     {"--system", nothing, "", "Allow the system's own Python, as in a notebook or container"},
     {"--adapt", many, "NAME", "Also add this adaptation of the start-up hook, such as flash_attn"},
     {"--no-sweep",
      nothing,
      "",
      "After relabelling or lowering, do not compare every operator with the CPU"},
     {"--keep", nothing, "", "Keep a PyTorch in which only optional parts give wrong results"},
     {"--verbose", nothing, "", "Also list every check and safeguard"},
     index_option(),
     torch_index_option(),
     extension_index_option(),
     {"--ptx-compiler",
      one,
      "LIBRARY",
      "For a 3.0 card: a driver's compiler, instead of this computer's"},
     licence_option()});
  return with_request_options(std::move(own));
}

Result<InstallRequest>
read_install_request(const Invocation& invocation)
{
  TRY_ASSIGN(Request request, read_request(invocation));
  return InstallRequest{.request = std::move(request),
                        .switches = invocation.all("--adapt"),
                        .ptx_compiler = invocation.path("--ptx-compiler").value_or(Path()),
                        .extension_index = invocation.text("--extension-index"),
                        .is_unasked =
                          invocation.has_option("--yes") && !invocation.has_option("--dry-run"),
                        .skips_sweep = invocation.has_option("--no-sweep")};
}

Result<>
add_named_packages(const Invocation& invocation, InstallRequest& asked)
{
  for (const std::string& package : invocation.all("PACKAGE")) {
    TRY(asked.packages.add(package));
    asked.request.packages.push_back(package);
  }
  return {};
}

Result<Answer>
answer_install(const Invocation& invocation, Whereabouts whereabouts, const InstallRequest& asked)
{
  TRY_ASSIGN(const Described described, read_machine(invocation));
  whereabouts.is_elsewhere = whereabouts.may_be_new && described.machine.os != host_os();
  if (invocation.has_option("--system")) {
    whereabouts.last_resort = Whereabouts::LastResort::path;
  }
  if (!whereabouts.may_be_new && packaged_home(absolute_path(whereabouts.named.value_or(".")))) {
    TRY_ASSIGN(const Located located, locate(whereabouts, described));
    if (!located.frozen.empty()) {
      return answer_frozen(invocation, described, located);
    }
  }
  if (invocation.has_option("--undo")) {
    return answer_undo(invocation, whereabouts, described);
  }
  auto answer = repair(invocation, whereabouts, described, asked);
  if (!answer) {
    return machine_error(invocation.catalog, described.machine, answer.error());
  }
  return answer;
}

} // namespace oldflame

#include "cli/install_run.hpp"

#include "base/quoting.hpp"
#include "cli/build_options.hpp"
#include "cli/cured_and_left.hpp"
#include "cli/install_output.hpp"
#include "cli/plan_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "cli/undo.hpp"
#include "journal/locked_environment.hpp"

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

Consent
consent_for(const Invocation& invocation, const InstallPlan& plan)
{
  const auto route = [&](const Route& proposed, const RouteCost& cost) {
    return agrees_to(invocation, install_proposal(plan, proposed, cost) + "\n", "Go ahead?");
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
  return {.route = route, .licence = licence_question(invocation), .project_edit = project_edit};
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
  if (plan.queue.empty() && !plan.plan.routes.empty()) {
    answer.error =
      refusal("there is nothing that can be installed here.\n  {}", join(plan.passed_over, "\n  "))
        .value();
  }
  return answer;
}

// With no repair, as where the card has no route.
Answer
unrepaired(const Catalog& catalog, const Examination& found, Answer answer)
{
  add_cured_and_left(catalog, {.before = found, .after = found}, answer);
  return answer;
}

Result<Answer>
dry_run_answer(const Catalog& catalog, const InstallPlan& plan, Answer answer)
{
  const Route& route = plan.queue.front();
  TRY_ASSIGN(const RouteCost cost, estimate_cost(plan, route));
  answer.json.update(
    {{"route", route_json(route)}, {"download_bytes", cost.download}, {"disk_bytes", cost.disk}});
  answer.text = install_preamble(catalog, plan) + install_proposal(plan, route, cost);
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
  if (!invocation.has_option("--dry-run") && is_interrupted(folder)) {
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
  if (!whereabouts.named || !is_interrupted(folder)) {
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
        const InstallRequest& asked)
{
  Examination found;
  TRY_ASSIGN(found.situation, examine(invocation.catalog, described, located));
  if (found.situation.target) {
    TRY(require_installable(*found.situation.target, described, invocation.has_option("--system")));
  }
  TRY_ASSIGN(found.problems, diagnose(invocation.catalog, found.situation));
  TRY_ASSIGN(found.plan, plan_repairs(invocation.catalog, found.situation, found.problems, asked));
  return found;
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
  for (int count = 1;; ++count) {
    TRY_ASSIGN(const Located located, locate_target(invocation, whereabouts, described));
    TRY_ASSIGN(const Examination before, look_at(invocation, described, located, asked));
    const InstallPlan& plan = before.plan;
    Answer answer = planned_answer(catalog, plan);
    if (plan.queue.empty()) {
      return unrepaired(catalog, before, std::move(answer));
    }
    if (invocation.has_option("--dry-run")) {
      return dry_run_answer(catalog, plan, std::move(answer));
    }
    show(Stream::err, install_preamble(catalog, plan));
    const InstallOutcome outcome =
      install(catalog, plan, consent_for(invocation, plan), invocation.progress);
    if (outcome.is_outdated && asked.is_unasked && count < k_most_plans) {
      continue;
    }
    add_install_outcome(plan, outcome, answer);
    if (!outcome.installed) {
      return unrepaired(catalog, before, std::move(answer));
    }
    const Located now = {.application = located.application, .python = outcome.installed->python};
    InstallRequest plain;
    plain.request.machine_options = asked.request.machine_options;
    TRY_ASSIGN(const Examination after, look_at(invocation, described, now, plain));
    add_cured_and_left(catalog, {.before = before, .after = after}, answer);
    return answer;
  }
}

} // namespace

Options
with_install_options(Options own)
{
  using enum Option::Takes;
  append(own,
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
          index_option(),
          torch_index_option(),
          {"--extension-index",
           one,
           "URL|DIR",
           "Take ready wheels of extensions from here, not from their makers' pages"},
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
                        .ptx_compiler = invocation.path("--ptx-compiler").value_or(Path()),
                        .extension_index = invocation.text("--extension-index"),
                        .is_unasked =
                          invocation.has_option("--yes") && !invocation.has_option("--dry-run")};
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

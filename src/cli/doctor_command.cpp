#include "base/quoting.hpp"
#include "cli/doctor_output.hpp"
#include "cli/frozen_answer.hpp"
#include "cli/history.hpp"
#include "cli/plan_output.hpp"
#include "cli/shared_options.hpp"
#include "diagnose/card_notes.hpp"
#include "machine/machine_file.hpp"

#include <future>

namespace oldflame {
namespace {

bool
wants_another_pytorch(const Problem& problem, const Finding& finding)
{
  if (finding.remedy) {
    return std::holds_alternative<ReplaceTorch>(*finding.remedy);
  }
  return !problem.remedies.empty();
}

// What comes after the first problem that another PyTorch cures.
Finding
route_finding(const Situation& situation, const InstallPlan& plan, const Finding& problem)
{
  if (!problem.remedy) {
    const Strings& reasons = plan.plan.routes.empty() ? plan.plan.blockers : plan.passed_over;
    return {"no-route", fmt::format("There is no route: {}.", join(reasons, ", "))};
  }
  Advice advice = advice_for(*problem.remedy, situation.site, &plan, plan.asked.request);
  if (situation.torch().version.empty()) {
    advice.text = replace_all(advice.text, "in its place", "there");
  }
  if (!situation.report && situation.stated.version.empty()) {
    const Route& best = *plan.first()->route;
    advice = {fmt::format("The best route is {}: {}.", build_title(best), best.summary),
              best.command};
  }
  return {"best-route", advice.text, advice.command, problem.remedy};
}

void
add_findings(const Catalog& catalog,
             const Situation& situation,
             const Problems& problems,
             const InstallPlan& plan,
             Diagnosis& diagnosis)
{
  bool has_told_route = false;
  for (const Problem& problem : problems) {
    const Finding finding =
      finding_for(catalog, problem, situation.site, &plan, plan.asked.request);
    const bool is_first = diagnosis.findings.empty();
    if (!is_first && problem.outlook == Outlook::should_work) {
      diagnosis.notes.push_back(finding);
      continue;
    }
    diagnosis.findings.push_back(finding);
    if (!has_told_route && problems.front().cause != "no-route"
        && wants_another_pytorch(problem, finding)) {
      has_told_route = true;
      diagnosis.findings.push_back(situation.site.kind == Site::Kind::packaged
                                     ? frozen_next_step(catalog, situation, plan.asked.request)
                                     : route_finding(situation, plan, finding));
      diagnosis.lead = is_first ? 2 : 1;
    }
  }
  const Route* route =
    plan.first() != nullptr && plan.first()->route ? &*plan.first()->route : nullptr;
  const bool keeps_release =
    route != nullptr && route->recipe.torch == Version::parse_prefix(situation.torch().version);
  const bool is_frozen = situation.site.kind == Site::Kind::packaged; // no hint would reach it
  if (!is_frozen && ((has_told_route && !keeps_release) || problems.front().cause == "no-route")) {
    for (const Hint& hint : plan.plan.hints) {
      diagnosis.findings.push_back({"hint", fmt::format("You can {}.", hint.text), hint.command});
    }
  }
}

// The judged one first, and then the machine's others, unless one was named.
Result<std::vector<PythonReport>>
python_reports(const Catalog& catalog,
               const Situation& situation,
               const Located& located,
               bool lists_others)
{
  std::vector<PythonReport> reports;
  if (situation.report) {
    reports.push_back(*situation.report);
  }
  if (!lists_others) {
    return reports;
  }
  for (const Interpreter& python : located.searched.empty() ? find_pythons() : located.searched) {
    if (!located.python || python.site_packages != located.python->site_packages) {
      TRY_ASSIGN(reports.emplace_back(), examine_python(catalog, python, situation.machine));
    }
  }
  return reports;
}

Result<Diagnosis>
look_over(const Invocation& invocation, const Described& described, const Request& request)
{
  const Catalog& catalog = invocation.catalog;
  const Machine& machine = described.machine;
  Diagnosis diagnosis;
  auto tools = std::async(std::launch::async, [&] {
    if (!machine.described) {
      diagnosis.toolchain = find_toolchain();
      diagnosis.compilers = find_gccs(host_os() == Os::windows ? Paths() : search_path());
    }
  });
  const Whereabouts whereabouts = whereabouts_to_read(invocation, "doctor", machine);
  TRY_ASSIGN(const Located located, locate(whereabouts, described));
  TRY_ASSIGN(const Situation situation, examine(catalog, described, located));
  TRY_ASSIGN(const Problems problems, diagnose(catalog, situation));
  const bool lists_others =
    !machine.described && !whereabouts.named && !whereabouts.is_elsewhere && !described.interpreter;
  TRY_ASSIGN(diagnosis.pythons, python_reports(catalog, situation, located, lists_others));
  tools.get();

  diagnosis.outlook = problems.front().outlook;
  if (!machine.jetson.empty() || !require_known_gpus(catalog, machine)) {
    diagnosis.findings = {{problems.front().cause, problems.front().summary}};
    return diagnosis;
  }
  TRY_ASSIGN(const InstallPlan plan,
             plan_repairs(catalog, situation, problems, {.request = request}));
  add_findings(catalog, situation, problems, plan, diagnosis);
  Finding& first = diagnosis.findings.front();
  const bool is_for_verify =
    !first.remedy && (first.cause == "pytorch-has-code" || first.cause == "library-lacks-code");
  if (is_for_verify && located.python) {
    first.fix = shell_command(
      host_os(), {"oldflame", "verify", "--python", to_text(located.python->executable)});
  } else if (is_for_verify && !situation.report) {
    first.fix = "oldflame verify";
  }
  if (situation.report && diagnosis.findings[diagnosis.lead - 1].fix.starts_with("oldflame fix")) {
    diagnosis.to_fix = located.python ? located.python->prefix : located.frozen;
  }
  if (located.python) {
    const Path& root = located.python->prefix;
    if (const std::string kept = kept_files_text(root, kept_for_undoing(root)); !kept.empty()) {
      const size_t command = kept.rfind("\n    ");
      diagnosis.notes.push_back({"files-kept-for-undoing",
                                 replace_all(kept.substr(0, command), "\n", " "),
                                 std::string(trim(kept.substr(command)))});
    }
  }
  TRY_ASSIGN(const Problems notes, card_notes(catalog, machine));
  for (const Problem& note : notes) {
    diagnosis.notes.push_back({note.cause, note.summary});
  }
  return diagnosis;
}

Result<Answer>
run_doctor(const Invocation& invocation)
{
  const Catalog& catalog = invocation.catalog;
  TRY_ASSIGN(const Request request, read_request(invocation));
  TRY_ASSIGN(const Described described, read_machine(invocation));
  const Machine& machine = described.machine;
  const auto looked = look_over(invocation, described, request);
  if (!looked) {
    return machine_error(catalog, machine, looked.error());
  }
  const Diagnosis& diagnosis = *looked;
  TRY(check_interrupt());

  Answer answer = {diagnosis.outlook == Outlook::will_not_work ? 1 : 0,
                   "",
                   {{"machine", machine_to_json(catalog, machine)}}};
  answer.json.update(diagnosis_json(diagnosis));
  if (const auto known = require_known_gpus(catalog, machine);
      !known && (machine.described || !machine.gpus.empty())) {
    answer.error = known.error();
    return answer;
  }
  answer.text = invocation.has_option("--report") ? report_text(catalog, machine, diagnosis)
                                                  : diagnosis_text(catalog, machine, diagnosis);
  return answer;
}

} // namespace

Subcommand
doctor_command()
{
  return {"doctor",
          "Show what this machine has, whether its PyTorch will work, and what to do next",
          R"(oldflame doctor --gpu "GTX 780" --driver 475.14 --os windows)",
          with_machine_options(
            {{"--venv", Option::Takes::one, "DIR", "Look at this environment only"},
             {"--app", Option::Takes::one, "DIR", "Look at this application's environment only"},
             {"--report",
              Option::Takes::nothing,
              "",
              "For a bug report: no user names, paths or serial numbers"}}),
          run_doctor};
}

} // namespace oldflame

#include "explain/explain.hpp"

#include "base/quoting.hpp"
#include "explain/log_situation.hpp"
#include "repair/advice.hpp"

namespace oldflame {
namespace {

Advice
without_a_route(const InstallPlan& plan)
{
  const Strings& reasons = plan.plan.routes.empty() ? plan.plan.blockers : plan.passed_over;
  Advice advice = {fmt::format("There is no route as things stand: {}.", join(reasons, ", "))};
  if (!plan.plan.hints.empty()) {
    advice.text += fmt::format(" You can {}.", plan.plan.hints.front().text);
    advice.command = plan.plan.hints.front().command;
  }
  return advice;
}

// `fix` has to be told of what only the log shows: by the release that is needed, or by the log.
Advice
advice_on(const LogFinding& finding,
          Site site,
          const InstallPlan* plan,
          const Request& request,
          const Path& file)
{
  const Remedy& remedy = *finding.remedy;
  if (!finding.doctors_cause.empty()) {
    return advice_for(remedy, site, plan, request);
  }
  Strings more = {"--log", to_text(file)};
  if (std::holds_alternative<ReplaceTorch>(remedy)) {
    const auto* first = std::get_if<ReplaceTorch>(&finding.remedies.front());
    more = first == nullptr || first->needed.empty() ? Strings()
                                                     : Strings{"--torch", first->needed.text()};
  } else if (std::holds_alternative<ChangePackages>(remedy)) {
    site.is_here = site.is_here && !file.empty();
    if (!site.is_here && !finding.command.empty() && site.kind != Site::Kind::packaged) {
      return {site.kind == Site::Kind::unknown ? "In the program's folder, run:" : "",
              finding.command};
    }
  } else if (file.empty() || site.is_left_to_pip() || site.kind == Site::Kind::packaged) {
    return {"", finding.command}; // the rule's own words say how to do it by hand
  }
  Advice advice = advice_for(remedy, site, plan, request);
  if (advice.command.starts_with("oldflame fix") && !more.empty()) {
    advice.command += " " + shell_command(site.os, more);
    if (site.kind == Site::Kind::unknown && more[0] == "--log") {
      advice.text = "Or go to the program's folder. " + advice.text;
    }
  }
  return advice;
}

Result<Explanation>
explain_own_work(const Catalog& catalog, const Result<Log>& log, const Machine& machine)
{
  TRY(log);
  TRY_ASSIGN(const Situation situation, stated_situation(catalog, *log, machine));
  return explain(catalog, situation, *log, {}, {});
}

} // namespace

Result<Explanation>
explain(const Catalog& catalog,
        const Situation& situation,
        const Log& log,
        const Request& request,
        const Path& file)
{
  const Machine& machine = situation.machine;
  TRY_ASSIGN(const Problems diagnosis, diagnose(catalog, situation));
  TRY_ASSIGN(auto findings, log_findings(catalog, situation, diagnosis, log));
  std::optional<InstallPlan> plan;
  if (!findings.empty() && !machine.gpus.empty() && require_known_gpus(catalog, machine)
      && with_driver(catalog, machine).driver) {
    const Problems problems(findings.begin(), findings.end());
    TRY_ASSIGN(plan, plan_repairs(catalog, situation, problems, {.request = request}));
  }

  Strings told;
  for (LogFinding& finding : findings) {
    if (finding.is_cured) {
      finding.summary +=
        " The first remedy below is in place there now; the log may be from before.";
    }
    if (finding.remedies.empty()) {
      continue;
    }
    const bool is_planned = plan && plan->first() != nullptr;
    const auto plain = std::ranges::find_if(finding.remedies, [&](const Remedy& remedy) {
      return !plan || !std::holds_alternative<ReplaceTorch>(remedy);
    });
    if (is_planned) {
      finding.remedy = remedy_in(catalog, plan->first(), finding);
    } else if (plain != finding.remedies.end()) {
      finding.remedy = *plain;
    }
    Advice advice = {"The card can have no PyTorch that is new enough."};
    if (finding.remedy) {
      advice = advice_on(finding, situation.site, plan ? &*plan : nullptr, request, file);
    } else if (!is_planned) {
      advice = without_a_route(*plan);
    }
    if (has(told, advice.text)) {
      advice = {"The same repair mends this too.", advice.command};
    }
    told.push_back(advice.text);
    finding.fix = trim(finding.fix + " " + advice.text);
    finding.command = advice.command;
  }
  return Explanation{std::move(findings)};
}

Result<Explanation>
explain_log(const Catalog& catalog, const Path& log, const Machine& machine)
{
  return explain_own_work(catalog, read_log(log), machine);
}

Result<Explanation>
explain_text(const Catalog& catalog, std::string_view text, const Machine& machine)
{
  return explain_own_work(catalog, read_message(text), machine);
}

} // namespace oldflame

#include "cli/findings.hpp"

#include "cli/terminal.hpp"

namespace oldflame {

Finding
finding_for(const Catalog& catalog,
            const Problem& problem,
            const Site& site,
            const InstallPlan* plan,
            const Request& request)
{
  Finding finding = {.cause = problem.cause,
                     .summary = problem.summary,
                     .remedy =
                       remedy_in(catalog, plan == nullptr ? nullptr : plan->first(), problem)};
  if (finding.remedy && !std::holds_alternative<ReplaceTorch>(*finding.remedy)) {
    const Advice advice = advice_for(*finding.remedy, site, plan, request);
    const bool is_told_already = advice.text.empty() || problem.cause == "adaptations-missing";
    finding.summary += is_told_already ? "" : " " + advice.text;
    finding.fix = advice.command;
  }
  return finding;
}

std::string
finding_text(std::string_view lead, const Finding& finding)
{
  std::string text = wrap(lead, finding.summary);
  if (!finding.fix.empty()) {
    text += fmt::format("    {}\n", finding.fix);
  }
  return text;
}

Json
finding_json(const Finding& finding)
{
  return {{"cause", finding.cause},
          {"summary", finding.summary},
          {"fix", or_null(finding.fix)},
          {"remedy", remedy_json(finding.remedy)}};
}

} // namespace oldflame

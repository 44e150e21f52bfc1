#include "cli/cured_and_left.hpp"

namespace oldflame {
namespace {

bool
is_among(const Problem& problem, const Problems& problems)
{
  return std::ranges::any_of(problems, [&](const Problem& other) {
    return other.cause == problem.cause && other.subject == problem.subject;
  });
}

bool
stops_application(const Problem& problem, const InstallRequest& asked)
{
  if (problem.outlook == Outlook::will_not_work || problem.cause == "package-does-not-import") {
    return true;
  }
  // `install` answers for what it was asked for, and not for all else that is there.
  if (!asked.is_repair) {
    return has(asked.packages.names({}), problem.subject);
  }
  // A library that no release has for the card, and that PyTorch can do without, is the card's
  // limit.
  return problem.cause != "library-lacks-code" || !problem.remedies.empty();
}

} // namespace

CuredAndLeft
compare(const Catalog& catalog,
        const Examination& before,
        const Repair* repair,
        const Examination& after)
{
  CuredAndLeft outcome;
  Problems left = after.problems;
  for (const Problem& problem : before.problems) {
    if (is_among(problem, after.problems)) {
      continue;
    }
    // The disk cannot show that a log's error is gone, only that its remedy was applied.
    const auto remedy = remedy_in(catalog, repair, problem);
    const bool is_applied = remedy && !std::holds_alternative<ByHand>(*remedy)
                            && (problem.is_certain || !before.plan.asked.is_unasked);
    const auto* setting = remedy ? std::get_if<SetLaunch>(&*remedy) : nullptr;
    const bool is_left_to_user = setting != nullptr && !has(repair->settings, *setting);
    if (is_among(problem, before.from_log) && (!is_applied || is_left_to_user)) {
      left.push_back(problem);
    } else if (problem.outlook != Outlook::should_work || is_applied) {
      outcome.cured.push_back({problem.cause, problem.summary, "", remedy});
    }
  }
  for (const Problem& problem : left) {
    if (problem.outlook != Outlook::should_work) {
      outcome.left.push_back(
        finding_for(catalog, problem, after.situation.site, nullptr, before.plan.asked.request));
      outcome.is_still_stopped =
        outcome.is_still_stopped || stops_application(problem, before.plan.asked);
    }
  }
  return outcome;
}

Json
cured_and_left_json(const CuredAndLeft& outcome)
{
  Json json = {{"cured", Json::array()}, {"left", Json::array()}};
  for (const Finding& finding : outcome.cured) {
    json["cured"].push_back(finding_json(finding));
  }
  for (const Finding& finding : outcome.left) {
    json["left"].push_back(finding_json(finding));
  }
  return json;
}

} // namespace oldflame

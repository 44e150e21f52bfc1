#include "cli/cured_and_left.hpp"

#include "cli/findings.hpp"

namespace oldflame {
namespace {

bool
is_among(const Problem& problem, const Problems& problems)
{
  return std::ranges::any_of(problems, [&](const Problem& other) {
    return other.cause == problem.cause && other.subject == problem.subject;
  });
}

} // namespace

void
add_cured_and_left(const Catalog& catalog, const BeforeAndAfter& seen, Answer& answer)
{
  answer.json["cured"] = Json::array();
  answer.json["left"] = Json::array();
  for (const Problem& problem : seen.before.problems) {
    if (!problem.remedies.empty() && !is_among(problem, seen.after.problems)) {
      const Finding cured = {
        problem.cause, problem.summary, "", remedy_in(catalog, seen.before.plan.first(), problem)};
      answer.json["cured"].push_back(finding_json(cured));
    }
  }
  for (const Problem& problem : seen.after.problems) {
    if (problem.outlook != Outlook::should_work) {
      answer.json["left"].push_back(finding_json(finding_for(
        catalog, problem, seen.after.situation.site, nullptr, seen.after.plan.asked.request)));
    }
  }
}

} // namespace oldflame

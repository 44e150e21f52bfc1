#include "apply/forecast.hpp"
#include "base/quoting.hpp"
#include "cli/install_run.hpp"
#include "cli/plan_output.hpp"
#include "cli/proposal_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "plan/pasted_lines.hpp"

namespace oldflame {
namespace {

// The lines alone go to standard output, so that they can be saved as they are.
Result<Answer>
answer_with_lines(const Invocation& invocation,
                  const Plan& plan,
                  const Request& request,
                  Answer answer)
{
  TRY_ASSIGN(const LinesFor tool, parse_lines_for(invocation.text("--print")));
  if (plan.routes.empty()) {
    return answer;
  }
  TRY_ASSIGN(const auto pasted, pasted_lines(invocation.catalog, plan, request, tool));
  show(Stream::err, route_text(pasted.first, plan.machine) + "\n");
  answer.text = join(pasted.second, "\n") + "\n";
  answer.json.update({{"route", route_json(pasted.first)}, {"lines", pasted.second}});
  return answer;
}

std::string
versions_text(const InstallPlan& plan, const Forecast& found)
{
  const Strings named = plan.asked.packages.names({});
  std::vector<PackageChange> own;
  std::vector<PackageChange> others;
  for (const PackageChange& change : found.proposal.changes) {
    (has(named, change.name) ? own : others).push_back(change);
  }
  const std::optional<Route>& route = found.proposal.route;
  std::string text = wrap("",
                          fmt::format("This machine can have {}, with {} and Python {}.",
                                      join_prose(change_texts(own), "and"),
                                      route ? route->candidate.title() : "no PyTorch",
                                      found.python));
  for (const std::string& warning : found.proposal.warnings) {
    text += wrap("  Note: ", warning);
  }
  if (!others.empty()) {
    text += wrap("  Beside it: ", join(change_texts(others), ", ") + ".");
  }
  return text
         + wrap("  ",
                "That is by what they declare. `install` also imports them, and may then take "
                "older versions.");
}

// What `install` would give a new environment.
Result<Answer>
answer_for_packages(const Invocation& invocation, Described described)
{
  const Catalog& catalog = invocation.catalog;
  TRY_ASSIGN(InstallRequest asked, read_install_request(invocation));
  asked.is_repair = false;
  TRY(add_named_packages(invocation, asked));
  described.torch.clear(); // a new environment does not have what a report names
  TRY_ASSIGN(const Situation situation, examine(catalog, described, {}));
  TRY_ASSIGN(InstallPlan plan, plan_repairs(catalog, situation, {}, asked));
  Answer answer = plan_answer(catalog, plan.plan, plan.asked.request);
  answer.json["packages"] = Json::array();
  if (plan.repairs.empty() || plan.asked.packages.requirements.empty()) {
    return answer;
  }
  const auto found = forecast(catalog, plan, invocation.progress);
  if (!found) {
    answer.text.clear();
    answer.error = found.error();
    return answer;
  }
  const std::optional<Route>& route = found->proposal.route;
  Strings words = {"oldflame", "install"};
  append(words, invocation.all("PACKAGE"));
  if (route) {
    append(words, route_options(plan.asked.request, route->candidate));
    std::erase_if(plan.plan.routes, [&](const Route& other) {
      return other.candidate.kind == route->candidate.kind;
    });
    plan.plan.routes.insert(plan.plan.routes.begin(), *route);
    answer = plan_answer(catalog, plan.plan, plan.asked.request);
  }
  append(words, plan.asked.request.machine_options);
  append(words, {"--venv", "env"});
  answer.status = found->proposal.warnings.empty() ? 0 : 1;
  answer.json.update({{"route", route ? route_json(*route) : Json()},
                      {"python", found->python.text()},
                      {"packages", packages_json(plan, found->proposal.changes)},
                      {"notes", found->proposal.warnings}});
  answer.text = fmt::format("{}\n{}\n{}\n    {}\n",
                            machine_text(catalog, plan.plan.machine),
                            versions_text(plan, *found),
                            route ? route_text(*route, plan.plan.machine) : "To install it:",
                            shell_command(plan.plan.machine.os, words));
  return answer;
}

Result<Answer>
run_plan(const Invocation& invocation)
{
  TRY_ASSIGN(const Request request, read_request(invocation));
  TRY_ASSIGN(const Described described, read_machine(invocation));
  const auto plan = make_plan(invocation.catalog, described.machine, request);
  if (!plan) {
    return machine_error(invocation.catalog, described.machine, plan.error());
  }
  if (invocation.has_option("PACKAGE")) {
    if (invocation.has_option("--print")) {
      return bad_input("--print gives the lines for PyTorch alone; leave it or the packages out");
    }
    return answer_for_packages(invocation, described);
  }
  const Answer answer = plan_answer(invocation.catalog, *plan, request);
  if (invocation.has_option("--print")) {
    return answer_with_lines(invocation, *plan, request, answer);
  }
  return answer;
}

} // namespace

Subcommand
plan_command()
{
  return {
    "plan",
    "Show the routes to a working PyTorch, or why there is none",
    R"(oldflame plan --gpu "GTX 660M" --driver 426.00 --os windows --python 3.8)",
    with_request_options(
      {{.name = "PACKAGE",
        .takes = Option::Takes::many,
        .placeholder = "",
        .help = "Packages whose versions to choose too, as you would name them to pip",
        .optional = true},
       {"--print", Option::Takes::one, "TOOL", "Print the lines for pip, uv, conda or docker"},
       index_option(),
       torch_index_option(),
       extension_index_option()}),
    run_plan};
}

} // namespace oldflame

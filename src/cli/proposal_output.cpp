#include "cli/proposal_output.hpp"

#include "cli/plan_output.hpp"
#include "cli/terminal.hpp"

namespace oldflame {
namespace {

std::string
target_text(const Target& target, const std::optional<Route>& route)
{
  if (target.existing) {
    return "which exists";
  }
  if (!route) {
    return "a new environment";
  }
  if (route->recipe.from<CondaSource>() != nullptr) {
    return "a new conda environment";
  }
  if (const Interpreter* python = target.python_for(route->candidate)) {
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
changes_text(const std::vector<PackageChange>& changes)
{
  if (changes.empty()) {
    return "";
  }
  return wrap("  Packages: ", join(change_texts(changes), ", ") + ".");
}

} // namespace

Strings
change_texts(const std::vector<PackageChange>& changes)
{
  Strings texts;
  for (const auto& [name, from, to] : changes) {
    if (from.empty()) {
      texts.push_back(fmt::format("{} {}", name, to));
    } else if (to.empty()) {
      texts.push_back(fmt::format("{} {} removed", name, from));
    } else if (from == to) {
      texts.push_back(fmt::format("{} {} put in again", name, from));
    } else {
      texts.push_back(fmt::format("{} {} to {}", name, from, to));
    }
  }
  return texts;
}

Json
changes_json(const std::vector<PackageChange>& changes)
{
  Json list = Json::array();
  for (const auto& [name, from, to] : changes) {
    list.push_back({{"name", name}, {"from", or_null(from)}, {"to", or_null(to)}});
  }
  return list;
}

Json
packages_json(const InstallPlan& plan, std::vector<PackageChange> changes)
{
  const Strings named = plan.asked.packages.names({});
  std::stable_partition(
    changes.begin(), changes.end(), [&](const PackageChange& one) { return has(named, one.name); });
  Json list = Json::array();
  for (const PackageChange& change : changes) {
    if (!change.to.empty()) {
      list.push_back({{"name", change.name}, {"version", change.to}});
    }
  }
  return list;
}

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
proposal_text(const InstallPlan& plan, const Proposal& proposal)
{
  std::string text = proposal.reason.empty() ? "" : wrap("", proposal.reason);
  if (proposal.is_addition) {
    return text + changes_text(proposal.changes);
  }
  const std::optional<Route>& route = proposal.route;
  if (route) {
    Route shown = *route;
    const Strings& python_steps = proposal.cost.python_steps;
    shown.steps.insert(shown.steps.begin(), python_steps.begin(), python_steps.end());
    text += route_text(shown, plan.plan.machine) + steps_text(shown);
  } else if (const InstalledPackage* torch = find_package(plan.installed, "torch")) {
    text +=
      fmt::format("PyTorch {} stays as it is, and all else is made to fit it.\n", torch->version);
  } else {
    text += "No PyTorch is installed, because these packages use the card without one.\n";
  }
  for (const std::string& step : proposal.steps) {
    text += wrap("  Then: ", step);
  }
  if (plan.target) {
    text += fmt::format("  Into {}, {}.\n", plan.target->folder, target_text(*plan.target, route));
  }
  text += cost_text(proposal.cost) + changes_text(proposal.changes);
  if (!proposal.switches.empty()) {
    text += wrap("  Adaptations: ", join(proposal.switches, ", ") + ".");
  }
  for (const std::string& setting : proposal.settings) {
    text += wrap("  ", setting);
  }
  if (!plan.replaces.empty() && route && !route->recipe.is_installed) {
    text += wrap("  ",
                 fmt::format("This replaces {}. `oldflame {} --undo` puts that back.",
                             replaced_text(plan.replaces),
                             plan.asked.is_repair ? "fix" : "install"));
  }
  for (const std::string& warning : proposal.warnings) {
    text += wrap("  Note: ", warning);
  }
  return text;
}

} // namespace oldflame

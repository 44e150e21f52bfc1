#include "repair/install_plan.hpp"

#include "repair/preference.hpp"

namespace oldflame {
namespace {

// The old PyTorch, its companions, and its libraries that nothing else needs. Some of those may
// turn out to serve the new one too.
Strings
displaced_by_pytorch(const Catalog& catalog, const PackageFacts& packages)
{
  Strings displaced;
  for (const InstalledPackage& package : packages.own) {
    const bool is_orphan = catalog.packages.is_library(package.name) && !package.from_conda
                           && has(packages.needed_by_pytorch, package.name)
                           && !has(packages.needed_by_others, package.name);
    if (is_orphan || goes_with_pytorch(catalog, package.name)) {
      add_once(displaced, fmt::format("{} {}", package.name, package.version));
    }
  }
  return displaced;
}

// Why a candidate cannot be taken for this place, or nothing if it can.
std::string
hindrance(const InstallPlan& plan, const Site& site, const Candidate& candidate)
{
  const InstallRequest& asked = plan.asked;
  const bool is_build_asked_for = asked.request.kind && compiles(*asked.request.kind);
  if (compiles(candidate.kind) && asked.is_unasked && !is_build_asked_for) {
    return "it must be compiled, which --yes accepts only with --route build";
  }
  if (candidate.cudnn_state == CudnnState::off && site.is_left_to_pip()) {
    return "its cuDNN has no code for the card, and pip alone cannot switch that off";
  }
  const bool is_from_conda =
    candidate.binary != nullptr && candidate.binary->channel == Channel::conda_forge;
  const bool exists = plan.target && plan.target->existing;
  if (!is_from_conda || (exists && plan.target->existing->is_conda)) {
    return "";
  }
  // To lower on Linux is to take conda-forge's build, and the only other way is to compile.
  if (!exists && (asked.request.kind == candidate.kind || candidate.kind == RouteKind::lower)) {
    return "";
  }
  return fmt::format("it needs a conda environment, which --route {} makes in a new --venv folder",
                     route_id(candidate.kind));
}

// Throws ThrownError.
void
add_routes(const Catalog& catalog,
           const Site& site,
           const Preference& preference,
           InstallPlan& plan)
{
  std::vector<RouteKind> explained;
  for (const Candidate& candidate : preference.in_order(plan.plan.candidates)) {
    if (!candidate.can_lead()) {
      continue;
    }
    Route route = describe_route(catalog, plan.plan.machine, plan.asked.request, candidate);
    if (preference.can_keep_installed(candidate)) {
      Route kept = route;
      kept.recipe.is_installed = true;
      kept.summary = "keep the one that is installed, and make all else fit it";
      kept.steps = kept.recipe.steps();
      plan.repairs.push_back({.route = std::move(kept)});
      if (compiles(candidate.kind) && !plan.asked.request.kind) {
        continue; // it came this early only to be kept, and must not end the list
      }
    }
    const std::string why = hindrance(plan, site, candidate);
    if (why.empty()) {
      plan.repairs.push_back({.route = std::move(route)});
      if (compiles(candidate.kind)) {
        break; // one build is hours, and its failure wants a look
      }
    } else if (plan.repairs.empty() && !has(explained, candidate.kind)) {
      explained.push_back(candidate.kind);
      plan.passed_over.push_back(fmt::format(
        "{} ({}) is passed over: {}.", candidate.title(), route_id(candidate.kind), why));
    }
  }
}

// What is left of a change when PyTorch is replaced. Its own packages come with it, and the others'
// versions are chosen to fit it.
ChangePackages
beside_another_pytorch(const Catalog& catalog, const ChangePackages& change)
{
  const auto is_pytorchs = [&](const std::string& name) {
    return goes_with_pytorch(catalog, name) || catalog.packages.is_library(name);
  };
  ChangePackages rest = change;
  for (std::string& line : rest.wanted) {
    line = Requirement::parse(line).value_or(Requirement{line}).name;
  }
  for (Strings* names : {&rest.wanted, &rest.removed, &rest.reinstalled}) {
    std::erase_if(*names, is_pytorchs);
  }
  return rest;
}

void
add_remedy(const Remedy& remedy, Repair& repair)
{
  const auto add_all = [](Strings& list, const Strings& more) {
    for (const std::string& one : more) {
      add_once(list, one);
    }
  };
  if (const auto* change = std::get_if<ChangePackages>(&remedy)) {
    add_all(repair.packages.wanted, change->wanted);
    add_all(repair.packages.removed, change->removed);
    add_all(repair.packages.reinstalled, change->reinstalled);
  } else if (const auto* adapt = std::get_if<Adapt>(&remedy)) {
    add_once(repair.switches, adapt->hook_switch);
  } else if (const auto* setting = std::get_if<SetLaunch>(&remedy)) {
    add_once(repair.settings, *setting);
  }
}

} // namespace

bool
Repair::replaces_pytorch() const
{
  return route && !route->recipe.is_installed;
}

const Repair*
InstallPlan::first() const
{
  return repairs.empty() ? nullptr : &repairs.front();
}

std::optional<Remedy>
remedy_in(const Catalog& catalog, const Repair* repair, const Problem& problem)
{
  const auto that_release = [&] {
    return ReplaceTorch{*VersionSpec::parse("==" + repair->route->recipe.torch.text())};
  };
  for (const Remedy& remedy : problem.remedies) {
    if (std::holds_alternative<ByHand>(remedy)) {
      return remedy;
    }
    if (repair == nullptr) {
      continue;
    }
    if (const auto* other = std::get_if<ReplaceTorch>(&remedy)) {
      const bool is_changed =
        repair->replaces_pytorch()
        || (repair->route && other->needed.empty() && !repair->route->recipe.transforms.empty());
      if (is_changed && other->needed.allows(repair->route->recipe.torch)) {
        return that_release();
      }
      continue;
    }
    if (!problem.is_of_this_pytorch || !repair->replaces_pytorch()) {
      return remedy;
    }
    if (const auto* change = std::get_if<ChangePackages>(&remedy)) {
      const ChangePackages rest = beside_another_pytorch(catalog, *change);
      if (!rest.wanted.empty() || !rest.removed.empty() || !rest.reinstalled.empty()) {
        return rest;
      }
    }
    return that_release();
  }
  return std::nullopt;
}

Result<InstallPlan>
plan_repairs(const Catalog& catalog,
             const Situation& situation,
             const Problems& problems,
             InstallRequest asked)
{
  InstallPlan plan;
  plan.asked = std::move(asked);
  plan.asked.application = situation.application;
  plan.target = situation.target;
  if (plan.target) {
    plan.installed = situation.packages.own;
    plan.replaces = displaced_by_pytorch(catalog, situation.packages);
  }
  Problems to_cure = problems;
  std::erase_if(
    to_cure, [&](const Problem& problem) { return !problem.is_certain && plan.asked.is_unasked; });

  TRY_ASSIGN(plan.rules, load_install_rules());
  const Preference preference(catalog, situation, to_cure, plan.asked);
  TRY_ASSIGN(plan.plan, make_plan(catalog, situation.machine, plan.asked.request));
  const Preference::Routes routes = preference.routes_among(plan.plan.candidates);
  if (routes != Preference::Routes::only) {
    plan.repairs.emplace_back();
  }
  if (routes != Preference::Routes::none) {
    TRY(preference.require_possible(plan.plan.candidates));
    TRY(catching([&] { add_routes(catalog, situation.site, preference, plan); }));
  }
  for (Repair& repair : plan.repairs) {
    repair.switches = plan.asked.switches;
    for (const Problem& problem : to_cure) {
      if (const auto remedy = remedy_in(catalog, &repair, problem)) {
        add_remedy(*remedy, repair);
      }
    }
  }
  if (const Repair* first = plan.first(); first != nullptr && first->route) {
    append(plan.passed_over, preference.remarks_on(first->route->candidate));
  }
  return plan;
}

bool
is_as_planned(const InstallPlan& plan)
{
  const Target& target = plan.target.value();
  if (!target.existing) {
    return is_free_for_environment(target.folder);
  }
  const auto now = installed_packages(target.folder, target.existing->site_packages);
  return is_file(target.existing->executable)
         && std::ranges::equal(
           now, plan.installed, {}, &InstalledPackage::record, &InstalledPackage::record);
}

} // namespace oldflame

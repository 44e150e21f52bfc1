#include "repair/install_plan.hpp"

#include "journal/locked_environment.hpp"
#include "repair/preference.hpp"

namespace oldflame {
namespace {

Result<>
recover_if_interrupted(const Path& folder, Progress& progress)
{
  if (is_interrupted(folder)) {
    TRY(LockedEnvironment::lock(folder, progress));
  }
  return {};
}

// What the new PyTorch displaces: the old one, its companions, and its libraries that nothing else
// needs. Some of those may turn out to serve the new one too.
Result<Strings>
displaced_by_pytorch(const Catalog& catalog, const InstallPlan& plan)
{
  const Markers& markers = plan.target->existing->markers;
  Strings own = catalog.packages.pytorch;
  append(own, catalog.packages.companions);
  TRY_ASSIGN(const Strings for_torch, needed_by(plan.installed, {"torch"}, markers, own));
  Strings others;
  for (const InstalledPackage& package : plan.installed) {
    if (!has(for_torch, package.name) && !has(own, package.name)) {
      others.push_back(package.name);
    }
  }
  TRY_ASSIGN(const Strings for_others, needed_by(plan.installed, others, markers, own));
  Strings displaced;
  for (const InstalledPackage& package : plan.installed) {
    const bool is_orphan = catalog.packages.is_library(package.name) && !package.from_conda
                           && has(for_torch, package.name) && !has(for_others, package.name);
    if (is_orphan || has(own, package.name)) {
      add_once(displaced, fmt::format("{} {}", package.name, package.version));
    }
  }
  return displaced;
}

Result<>
look_at_existing(const Catalog& catalog, InstallPlan& plan)
{
  const Interpreter& python = *plan.target->existing;
  TRY(require_readable(python.prefix, python.site_packages));
  plan.installed = installed_packages(python.prefix, python.site_packages);
  const bool is_recorded = std::ranges::any_of(catalog.packages.pytorch, [&](const auto& name) {
    return find_package(plan.installed, name) != nullptr;
  });
  if (!is_recorded && is_file(python.site_packages / "torch" / "__init__.py")
      && !is_interrupted(python.prefix)) {
    return bad_input("neither pip nor conda has a record of the PyTorch in {}, so it could not be "
                     "put back. Move it away first, or use --venv with a new folder.",
                     python.site_packages / "torch");
  }
  // They were built for the old PyTorch, so they are replaced with it.
  for (const std::string& name : catalog.packages.companions) {
    if (find_package(plan.installed, name) != nullptr) {
      add_once(plan.asked.request.companions, name);
    }
  }
  TRY_ASSIGN(plan.replaces, displaced_by_pytorch(catalog, plan));
  return {};
}

Result<>
settle_target(const Catalog& catalog, InstallPlan& plan, Progress& progress)
{
  InstallRequest& asked = plan.asked;
  if (asked.venv && !asked.is_dry_run) {
    TRY(recover_if_interrupted(absolute_path(*asked.venv), progress));
  }
  TRY_ASSIGN(plan.target, choose_target(asked.venv, asked.described, asked.allows_system));
  // Whatever cards were described, the result has to load on this computer.
  Machine& machine = asked.described.machine;
  if (!machine.os_version) {
    machine.os_version = host_os_version();
  }
  if (!machine.cpu_features) {
    machine.cpu_features = host_cpu_features();
  }
  if (!plan.target->existing) {
    return {};
  }
  if (!asked.is_dry_run) {
    TRY(recover_if_interrupted(plan.target->folder, progress));
  }
  return look_at_existing(catalog, plan);
}

// Why a candidate cannot be taken for this target, or nothing if it can.
std::string
hindrance(const InstallPlan& plan, const Candidate& candidate)
{
  const InstallRequest& asked = plan.asked;
  const bool is_build_asked_for = asked.request.kind && compiles(*asked.request.kind);
  if (compiles(candidate.kind) && asked.is_unasked && !is_build_asked_for) {
    return "it must be compiled, which --yes accepts only with --route build";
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

void
fill_queue(const Catalog& catalog, const Preference& preference, InstallPlan& plan)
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
      plan.queue.push_back(std::move(kept));
    }
    const std::string why = hindrance(plan, candidate);
    if (why.empty()) {
      plan.queue.push_back(std::move(route));
      if (compiles(candidate.kind)) {
        break; // one build is hours, and its failure wants a look
      }
    } else if (plan.queue.empty() && !has(explained, candidate.kind)) {
      explained.push_back(candidate.kind);
      plan.passed_over.push_back(fmt::format(
        "{} ({}) is passed over: {}.", candidate.title(), route_id(candidate.kind), why));
    }
  }
}

} // namespace

bool
goes_with_pytorch(const Catalog& catalog, const std::string& package)
{
  return has(catalog.packages.pytorch, package) || has(catalog.packages.companions, package);
}

Result<InstallPlan>
plan_install(const Catalog& catalog, InstallRequest asked, Progress& progress)
{
  if (asked.request.kind == RouteKind::community) {
    return bad_input("oldflame installs no community build. `oldflame plan` shows their links.");
  }
  TRY(require_known_gpus(catalog, asked.described.machine));
  const Os os = asked.described.machine.os;
  if (os != host_os() && !asked.is_dry_run) {
    return bad_input(
      "this is {}, so nothing can be installed for {}. Add --dry-run to see the steps.",
      os_title(host_os()),
      os_title(os));
  }
  const bool names_target = asked.venv || asked.described.interpreter || asked.allows_system;
  const bool has_target = !asked.is_dry_run || (os == host_os() && names_target);

  InstallPlan plan;
  plan.asked = std::move(asked);
  TRY_ASSIGN(plan.rules, load_install_rules());
  if (has_target) {
    TRY(settle_target(catalog, plan, progress));
  }
  TRY_ASSIGN(const Preference preference, Preference::read(catalog, plan));
  TRY_ASSIGN(plan.plan, make_plan(catalog, plan.asked.described.machine, plan.asked.request));
  TRY(preference.require_possible(plan.plan.candidates));
  TRY(catching([&] { fill_queue(catalog, preference, plan); }));
  for (const Route& route : plan.queue) {
    plan.repairs.push_back({.route = route});
  }
  if (!plan.queue.empty()) {
    append(plan.passed_over, preference.remarks_on(plan.queue.front().candidate));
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

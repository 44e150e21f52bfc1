#include "apply/attempt.hpp"

#include "apply/conda_pins.hpp"
#include "apply/conda_route.hpp"
#include "apply/machine_checks.hpp"
#include "inspect/package_libraries.hpp"

namespace oldflame {

Attempt::Attempt(const Catalog& catalog,
                 const InstallPlan& plan,
                 const Repair& repair,
                 const Machine& here,
                 const Consent& consent,
                 Progress& progress)
  : m_catalog(catalog), m_plan(plan), m_repair(repair),
    m_route(repair.route ? &*repair.route : nullptr),
    m_recipe(repair.route ? &repair.route->recipe : nullptr), m_target(plan.target.value()),
    m_here(here), m_consent(consent), m_progress(progress)
{
  if (m_target.existing) {
    m_hook_before = hook_in(m_target.existing->site_packages);
  }
  if (m_recipe != nullptr) {
    m_torch = m_recipe->torch;
    m_cuda = m_recipe->cuda;
  } else if (const auto torch = m_target.existing ? find_torch(*m_target.existing) : std::nullopt) {
    m_torch = Version::parse_prefix(torch->version).value_or(Version());
    m_cuda = torch_cuda_in(torch->folder);
  }
}

const FailureCause&
Attempt::cause() const
{
  return m_cause;
}

Result<>
Attempt::plan_settings(const std::map<std::string, std::string>& versions)
{
  std::vector<SetLaunch>& settings = m_installed.settings;
  settings = m_repair.settings;
  Strings reasons;
  for (const NeededSetting* needed :
       m_plan.rules.settings_for(m_torch.value_or(Version()), versions)) {
    if (!m_hook_before.variables.contains(needed->name)) {
      add_once(settings, {needed->name, needed->value});
      reasons.push_back(fmt::format("{} {} needs {}: without it {}.",
                                    needed->package,
                                    versions.at(needed->package),
                                    needed->name,
                                    needed->why));
    }
  }
  TRY_ASSIGN(m_launch, plan_launch_changes(m_plan.asked.application, m_target.folder, settings));
  m_proposal.settings = m_launch.proposal;
  append(m_proposal.settings, reasons);
  return {};
}

Hook
Attempt::hook_for(const std::map<std::string, std::string>& versions) const
{
  Strings names;
  for (const auto& [name, version] : versions) {
    names.push_back(name);
  }
  const Machine& machine = m_plan.plan.machine;
  Strings switches = m_recipe != nullptr ? m_recipe->requirements.switches : m_hook_before.switches;
  append(switches, adaptations_for(m_catalog, machine, m_torch, names));
  append(switches, m_repair.switches);
  append(switches, m_mending_switches);
  Hook hook = renewed_hook(m_hook_before, machine, m_torch, switches);
  for (const auto& [name, value] : m_launch.hook_variables) {
    hook.variables[name] = value;
  }
  return hook;
}

Result<Proposal>
Attempt::prepare()
{
  m_proposal.route = m_repair.route;
  TRY(m_route != nullptr ? prepare_route() : prepare_without_route());
  m_cause.blame = Blame::machine;
  const auto versions =
    m_builds ? versions_after(m_plan.installed, m_builds->changes, m_builds->order.change.removed)
             : versions_after(m_plan.installed);
  TRY(plan_settings(versions));
  m_proposal.switches = hook_for(versions).switches;
  std::erase_if(m_proposal.switches, [&](const std::string& name) {
    return has(m_hook_before.switches, name)
           || (m_recipe != nullptr && has(m_recipe->requirements.switches, name));
  });
  RouteCost& cost = m_proposal.cost;
  if (m_builds) {
    cost.download += m_extensions->download_bytes() + m_builds->library_bytes;
    cost.disk += m_extensions->disk_bytes() + 2 * m_builds->library_bytes;
  }
  if (cost.download > 0) {
    TRY(require_room({{cache_directory(), cost.download}, {m_target.folder, cost.disk}}));
  }
  return m_proposal;
}

Result<>
Attempt::write_safeguards(LockedEnvironment& environment)
{
  const Interpreter& python = m_installed.python;
  Hook hook = hook_for(versions_after(m_outcome.now));
  hook.libraries.clear();
  for (const auto& [module, patterns] : m_builds->library_files) {
    if (Strings files = library_files_in(python.site_packages, patterns); !files.empty()) {
      hook.libraries[module] = std::move(files);
    }
  }
  m_installed.switches = hook.switches;

  // What did not import beside one PyTorch may do so beside another.
  const std::string earlier =
    replaces_pytorch() ? "" : read_file(python.prefix / k_constraints_name).value_or("");
  Strings limits;
  for (const Limit& limit : m_limits.bounds) {
    add_once(limits,
             limit.why.empty() ? limit.requirement : limit.requirement + "  # " + limit.why);
  }
  append(limits, holding_lines(m_outcome, earlier));
  const Application& application = m_plan.asked.application;
  const auto wheels = m_wheels ? m_wheels->wheels() : std::map<std::string, Path>();
  const bool is_in_project =
    application.is_uv_project && (m_recipe == nullptr || wheels.contains("torch"));
  TRY_ASSIGN(
    m_installed.safeguards,
    add_safeguards({.recipe = m_recipe != nullptr ? std::optional(*m_recipe) : std::nullopt,
                    .python = python,
                    .settings = m_installer->pip().settings(),
                    .wheels = wheels,
                    .limits = limits,
                    .uv_project = is_in_project ? application.folder : Path(),
                    .may_edit_project = m_consent.project_edit,
                    .hook = hook,
                    .before = m_plan.installed},
                   environment,
                   *m_transaction));
  return write_conda_pins(m_catalog, m_recipe, m_limits.lines(), python, *m_transaction);
}

Result<>
Attempt::install(LockedEnvironment& environment, Patience patience)
{
  if (m_extensions) { // before the long download
    m_cause.blame = Blame::no_build;
    TRY(m_extensions->accept_terms(m_consent.licence));
    m_cause.blame = Blame::machine;
  }
  TRY(remove_tree(environment.staging_folder())); // an earlier attempt's
  TRY(make_environment(environment));
  const Interpreter& python = m_installed.python;
  m_transaction.emplace(environment, ChangeKind::install, python.site_packages);
  if (is_from_conda() && m_target.existing && replaces_pytorch()) {
    TRY(CondaRoute(m_catalog, *m_recipe, m_cause, m_progress).install_into(python, *m_transaction));
  }
  if (!m_builds) {
    TRY(choose_packages());
    m_proposal.changes.clear(); // no question has named them
  }
  TRY(put_packages_in(environment));
  TRY(transform_in_place(environment));
  TRY(put_extensions_in(environment));
  TRY(cure_imports(environment, patience));

  m_outcome.torch = m_torch;
  m_outcome.before = m_plan.installed;
  m_outcome.now = installed_packages(python.prefix, python.site_packages);
  m_installed.held_back = find_held_back(m_catalog, m_outcome, m_limits);
  const auto versions = versions_after(m_outcome.now);
  m_installed.changes =
    changes_between(versions_after(m_plan.installed), versions, m_builds->order.change.reinstalled);

  const Strings proposed = m_proposal.settings;
  TRY(plan_settings(versions));
  if (m_proposal.settings != proposed && !m_proposal.settings.empty()) {
    TRY_ASSIGN(const bool agrees,
               m_consent.proposal({.reason = join(m_proposal.settings, " "), .is_addition = true}));
    if (!agrees) {
      m_cause.blame = Blame::declined;
      return refusal("nothing was installed, as you chose");
    }
  }
  TRY(apply_launch_changes(m_launch, environment, *m_transaction));
  for (const LaunchChanges::Left& left : m_launch.by_hand) {
    std::erase(m_installed.settings, left.setting);
    m_installed.by_hand.push_back(left.text);
  }
  TRY(write_safeguards(environment));

  m_installed.has_pytorch = m_torch.has_value();
  if (m_installed.has_pytorch) {
    TRY(verify_result(environment));
  }
  append(m_installed.notes, m_installed.safeguards.notes);
  if (m_wheels && m_wheels->wheels().contains("torch")) {
    m_installed.wheel = m_wheels->wheels().at("torch");
  }
  m_installed.has_changes = m_transaction->has_changes();
  m_installed.can_undo = m_target.existing && m_installed.has_changes;
  if (m_target.existing) {
    return m_transaction->commit();
  }
  TRY(m_transaction->commit_for_good());
  return environment.keep_new();
}

Result<Installed>
Attempt::carry_out(LockedEnvironment& environment, Patience patience)
{
  const auto done = install(environment, patience);
  if (done) {
    return m_installed;
  }
  Error error = done.error();
  if (!check_interrupt()) {
    m_cause.blame = Blame::machine;
  }
  forget_interrupt();
  Result<> undone;
  if (m_transaction && m_transaction->has_changes()) {
    m_progress.say("Putting the environment back as it was");
    undone = m_transaction->roll_back();
  }
  if (undone && !m_target.existing) {
    undone = environment.remove_new();
  }
  if (!undone) {
    m_cause.blame = Blame::machine;
    error.message += fmt::format("\n  Undoing it failed too: {}\n  The next `oldflame install` for "
                                 "this environment finishes that first.",
                                 undone.error().message);
  }
  const bool is_useless = m_cause.blame == Blame::release || m_cause.blame == Blame::application;
  if (is_useless && m_wheels && replaces_pytorch()) {
    m_wheels->drop();
  }
  return Unexpected(error);
}

} // namespace oldflame

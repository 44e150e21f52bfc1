#include "apply/attempt.hpp"

#include "apply/conda_route.hpp"
#include "apply/machine_checks.hpp"
#include "apply/needed_imports.hpp"
#include "compile/build.hpp"
#include "inspect/verdict.hpp"
#include "installer/venv.hpp"
#include "rewrite/in_place.hpp"
#include "store/python.hpp"

namespace oldflame {
namespace {

// Inside a new environment, so that it outlives the cache and goes with the environment.
constexpr const char* k_fetched_python_folder = "base-python";

Blame
blame_of_installer(const Installer& installer, const Error& error)
{
  if (error.kind == ErrorKind::refused || installer.last_fault() == InstallerFault::conflict) {
    return Blame::requirement;
  }
  // A damaged wheel shows only when it is unpacked. All else would recur with every release.
  const bool is_own_wheel =
    installer.last_fault() == InstallerFault::other && contains(error.message, "/wheels/torch-");
  return is_own_wheel ? Blame::release : Blame::machine;
}

// The wheels that `python -m venv` would have put in, but with the pip that oldflame has found.
Paths
seed_wheels(const Interpreter& python, const Pip& pip)
{
  Paths seeds;
  if (!pip.wheel().empty()) {
    seeds.push_back(pip.wheel());
  }
  for (const auto& entry : list_directory(python.bundled_pip.parent_path())) {
    if (entry.name.starts_with("setuptools-") && WheelName::parse(entry.name)) {
      seeds.push_back(python.bundled_pip.parent_path() / entry.name);
    }
  }
  return seeds;
}

} // namespace

Attempt::Attempt(const Catalog& catalog,
                 const InstallPlan& plan,
                 const Route& route,
                 const Machine& here,
                 const Consent& consent,
                 Progress& progress)
  : m_catalog(catalog), m_plan(plan), m_route(route), m_recipe(route.recipe),
    m_target(plan.target.value()), m_here(here), m_consent(consent), m_progress(progress)
{
}

const FailureCause&
Attempt::cause() const
{
  return m_cause;
}

Retargeting
Attempt::retargeting() const
{
  Retargeting how = {.machine = m_plan.plan.machine, .ptx_compiler = m_plan.asked.ptx_compiler};
  if (!m_recipe.transforms.empty()) {
    how.to = m_recipe.transforms.back().to;
  }
  return how;
}

Result<>
Attempt::use_python(const Interpreter& python)
{
  m_cause.blame = Blame::machine;
  m_installed.python = python;
  TRY_ASSIGN(Pip pip, Pip::for_python(python));
  m_installer.emplace(python, std::move(pip), m_progress);
  if (!m_wheels) {
    TRY(require_cpp_runtime(python, m_route.candidate));
    m_wheels.emplace(m_catalog, m_recipe, python);
  }
  return {};
}

Result<RouteCost>
Attempt::prepare()
{
  TRY_ASSIGN(m_limits, limits_for(m_catalog, m_plan, m_route));
  m_cause.blame = Blame::transform;
  for (const Transform& transform : m_recipe.transforms) {
    if (transform.kind == Transform::Kind::lower) {
      TRY(check_lowering(m_catalog, retargeting(), transform.from, m_progress));
    }
  }
  std::optional<uint64_t> wheel_bytes;
  const Interpreter* python = m_target.python_for(m_route.candidate);
  if (python != nullptr && m_recipe.from<CondaSource>() == nullptr) {
    TRY(use_python(*python));
    m_cause.blame = Blame::missing;
    TRY_ASSIGN(wheel_bytes, m_wheels->look_up(m_installer->pip()));
    PackageChoice choice(m_catalog, m_plan, m_recipe, m_limits, *python, *m_installer, {});
    if (const auto fits = choice.try_with_stand_ins(!m_target.existing); !fits) {
      m_cause.blame = blame_of_installer(*m_installer, fits.error());
      return Unexpected(fits.error());
    }
  }
  m_cause.blame = Blame::python;
  TRY_ASSIGN(m_cost, estimate_cost(m_plan, m_route, wheel_bytes));
  m_cause.blame = Blame::machine;
  if (m_cost.download > 0) {
    TRY(require_room({{cache_directory(), m_cost.download}, {m_target.folder, m_cost.disk}}));
  }
  return m_cost;
}

Result<>
Attempt::get_wheels()
{
  if (m_recipe.from<BuildSource>() != nullptr && !m_recipe.is_installed) {
    m_cause.blame = Blame::release;
    TRY_ASSIGN(const BuildRules rules, load_build_rules());
    BuildOptions options;
    options.accepts_licence = m_consent.licence;
    BuildJob job = choose_job(m_catalog,
                              rules,
                              m_plan.plan.machine,
                              {m_route.candidate},
                              m_plan.asked.request,
                              m_installed.python,
                              options);
    TRY(build(m_catalog, job, m_wheels->folder(), m_progress));
  }
  TRY(m_wheels->fetch(*m_installer, m_cause, m_progress));
  auto transformed = m_wheels->transform(retargeting(), m_progress);
  // Refusals and damage are the wheel's; a failure to write or to compile is the machine's.
  const bool has_failed = !transformed && transformed.error().kind == ErrorKind::failed;
  m_cause.blame = has_failed ? Blame::machine : Blame::release;
  return transformed;
}

// The wheels come first where they can, so that no environment is made for a download that fails.
Result<>
Attempt::make_environment(LockedEnvironment& environment)
{
  if (m_recipe.from<CondaSource>() != nullptr) {
    CondaRoute conda(m_catalog, m_recipe, m_cause, m_progress);
    TRY_ASSIGN(const Interpreter python,
               m_target.existing ? *m_target.existing
                                 : conda.create(environment, m_plan.plan.machine.python));
    return use_python(python);
  }
  if (!m_installer) {
    m_cause.blame = Blame::python;
    TRY(environment.begin_new({k_fetched_python_folder}));
    TRY_ASSIGN(const Interpreter base,
               fetch_python(python_to_fetch(m_plan, m_route),
                            m_target.folder / k_fetched_python_folder,
                            m_progress));
    TRY(use_python(base));
  }
  TRY(get_wheels());
  if (m_target.existing) {
    return {};
  }
  m_cause.blame = Blame::machine;
  m_progress.say(fmt::format(
    "Making the environment {} from {}", m_target.folder, m_installed.python.executable));
  TRY(environment.begin_new(venv_entries()));
  TRY_ASSIGN(const Interpreter python, create_empty_venv(m_installed.python, m_target.folder));
  return use_python(python);
}

Result<>
Attempt::check_device_code(const Path& torch_folder) const
{
  TRY_ASSIGN(const LibrarySet libraries, read_library_set(m_catalog, {torch_folder}));
  const OverallVerdict judged = judge(libraries, devices_of(m_catalog, m_plan.plan.machine));
  if (judged.verdict <= Verdict::partial) {
    return {};
  }
  return failure("{} would not run on the card. {}",
                 m_wheels->wheels().at("torch").filename(),
                 join(judged.reasons, " "));
}

Result<>
Attempt::put_packages_in(LockedEnvironment& environment,
                         PackageChoice& choice,
                         const StepBack& step)
{
  const Interpreter& python = m_installed.python;
  const bool is_from_conda = m_recipe.from<CondaSource>() != nullptr;
  m_progress.say(m_recipe.requirements.packages.empty()
                   ? "Getting the packages that it needs"
                   : "Getting " + join_prose(m_recipe.requirements.packages, "and")
                       + ", and all that is needed");
  const Paths seeds =
    m_target.existing || is_from_conda ? Paths() : seed_wheels(python, m_installer->pip());
  TRY(remove_tree(environment.staging_folder()));
  const auto staged = choice.stage(step, seeds, environment.staging_folder(), m_cost.download);
  if (!staged) {
    m_cause.blame = blame_of_installer(*m_installer, staged.error());
    return Unexpected(staged.error());
  }
  if (const InstalledPackage* torch = find_package(staged->packages(), "torch")) {
    m_cause.blame = Blame::release;
    if (!m_wheels->wheels().contains("torch")) {
      return failure("the PyTorch that is installed is not {} by pip's records", m_recipe.torch);
    }
    TRY(check_device_code(torch->record.parent_path().parent_path() / "torch"));
  }
  m_cause.blame = Blame::machine;
  m_progress.say(fmt::format("Installing into {}", python.prefix));
  TRY_ASSIGN(const auto changes, staged->changes());
  TRY(m_transaction->apply(changes));

  if (!m_recipe.transforms.empty() && (is_from_conda || m_recipe.is_installed)) {
    const auto made = stage_retargeting(m_catalog, environment, m_progress, retargeting());
    if (!made && made.error().kind != ErrorKind::failed) {
      m_cause.blame = Blame::release;
    }
    TRY(made);
    TRY_ASSIGN(const auto replacements, changes_for(environment, made->replacements));
    TRY(m_transaction->apply(replacements));
  }
  return {};
}

// True if the packages are in and import. If not, the environment is as it was before this call.
Result<bool>
Attempt::try_step(LockedEnvironment& environment, BackwardSearch& search)
{
  const Interpreter& python = m_installed.python;
  m_transaction.emplace(environment, ChangeKind::install, python.site_packages);
  if (m_recipe.from<CondaSource>() != nullptr && m_target.existing && !m_recipe.is_installed) {
    TRY(CondaRoute(m_catalog, m_recipe, m_cause, m_progress).install_into(python, *m_transaction));
  }
  PackageChoice choice(
    m_catalog, m_plan, m_recipe, m_limits, python, *m_installer, m_wheels->wheels());
  const auto placed = put_packages_in(environment, choice, search.step());
  // An old version may no longer build, which is as good as there being none.
  const bool is_dead_end =
    !placed && !search.complaints().empty() && check_interrupt()
    && (m_cause.blame == Blame::requirement || m_installer->last_fault() == InstallerFault::other);
  if (is_dead_end) {
    TRY(m_transaction->roll_back());
    search.go_around();
    return false;
  }
  TRY(placed);
  TRY_ASSIGN(const ImportOutcome imports,
             try_needed_imports(m_catalog, m_plan, python, search.tolerated(), m_progress));
  const std::vector<ImportFailure>& failures = imports.failures;
  if (failures.empty()) {
    const auto now = installed_packages(python.prefix, python.site_packages);
    m_installed.notes = m_limits.notes_for(now);
    append(m_installed.notes, imports.notes);
    append(m_installed.notes, choice.notes());
    const PackageOutcome outcome = {.torch = m_recipe.torch,
                                    .before = m_plan.installed,
                                    .now = now,
                                    .newest = choice.newest_of_named(),
                                    .import_failures = search.complaints()};
    m_installed.held_back = find_held_back(m_catalog, outcome, m_limits);
    return true;
  }
  TRY(m_transaction->roll_back());
  // Some applications patch a package that does not import by itself.
  TRY_ASSIGN(const auto failed_before,
             check_imports(m_plan.rules, python, search.newly_failing(failures)));
  for (const ImportFailure& failed : failed_before) {
    search.tolerate(failed.package);
  }
  search.go_back(failures, m_progress);
  return false;
}

Result<>
Attempt::install_until_it_imports(LockedEnvironment& environment)
{
  BackwardSearch search(m_recipe.torch,
                        m_plan.asked.packages.names(m_installed.python.markers),
                        m_installer->can_resolve_as_of());
  while (!search.is_exhausted()) {
    TRY_ASSIGN(const bool imports, try_step(environment, search));
    if (imports) {
      return {};
    }
  }
  m_cause.blame = Blame::application;
  return refusal("{}\n    No older version that was tried does better.",
                 search.complaints().begin()->second);
}

Result<>
Attempt::verify_result()
{
  VerifyRequest request = {.python = m_installed.python,
                           .wanted = m_plan.plan.machine,
                           .here = m_here,
                           .companions = m_recipe.requirements.companions};
  if (m_route.candidate.cudnn_state == CudnnState::off) {
    request.switched_off = {"cuDNN"};
  } else if (m_route.candidate.cudnn_state == CudnnState::serves) {
    request.required = {"cuDNN"};
  }
  TRY_ASSIGN(m_installed.verification, verify(m_catalog, request, m_progress));
  const Verification& verification = m_installed.verification;
  if (!verification.folder.empty()
      && !is_within(real_path(verification.folder),
                    real_path(m_installed.python.site_packages / "torch"))) {
    return failure(
      "Python imports the PyTorch in {}, which would hide the new one; remove that first",
      verification.folder);
  }
  std::string failures;
  for (const Check& check : verification.checks) {
    if (check.status == Status::failed) {
      failures += fmt::format("\n    {} ({}): {}", check.layer, check.title, check.detail);
      for (const CheckFinding& finding : check.findings) {
        failures += fmt::format("\n      - {}: {}", finding.subject, finding.detail);
      }
    }
  }
  if (failures.empty()) {
    return {};
  }
  m_cause = {.blame = verification.machine_fault() == nullptr ? Blame::release : Blame::machine,
             .layer = verification.failed_layers().front()};
  return failure("it failed verification:{}", failures);
}

Result<>
Attempt::install(LockedEnvironment& environment)
{
  TRY(make_environment(environment));
  TRY(install_until_it_imports(environment));
  m_cause.blame = Blame::machine;
  const Application& application = m_plan.asked.application;
  const bool is_in_project = application.is_uv_project && m_wheels->wheels().contains("torch");
  TRY_ASSIGN(m_installed.safeguards,
             add_safeguards({.recipe = m_recipe,
                             .python = m_installed.python,
                             .settings = m_installer->pip().settings(),
                             .wheels = m_wheels->wheels(),
                             .limits = m_limits.lines(),
                             .uv_project = is_in_project ? application.folder : Path(),
                             .may_edit_project = m_consent.project_edit},
                            environment,
                            *m_transaction));
  TRY(verify_result());
  if (m_wheels->wheels().contains("torch")) {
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
Attempt::carry_out(LockedEnvironment& environment)
{
  const auto done = install(environment);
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
  if (is_useless && m_wheels && !m_recipe.is_installed) {
    m_wheels->drop();
    m_installer->forget("torch");
  }
  return Unexpected(error);
}

} // namespace oldflame

#include "apply/attempt.hpp"
#include "apply/conda_route.hpp"
#include "apply/large_wheels.hpp"
#include "apply/machine_checks.hpp"
#include "compile/build.hpp"
#include "inspect/verdict.hpp"
#include "installer/venv.hpp"
#include "rewrite/in_place.hpp"
#include "store/python.hpp"

namespace oldflame {
namespace {

// Inside a new environment, so that it outlives the cache and goes with the environment.
constexpr const char* k_fetched_python_folder = "base-python";

} // namespace

bool
Attempt::is_from_conda() const
{
  return m_recipe != nullptr && m_recipe->from<CondaSource>() != nullptr;
}

bool
Attempt::replaces_pytorch() const
{
  return m_repair.replaces_pytorch();
}

Retargeting
Attempt::retargeting() const
{
  Retargeting how = {.machine = m_plan.plan.machine, .ptx_compiler = m_plan.asked.ptx_compiler};
  if (!m_recipe->transforms.empty()) {
    how.to = m_recipe->transforms.back().to;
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
  if (m_route != nullptr && !m_wheels) {
    TRY(require_cpp_runtime(python, m_route->candidate));
    m_wheels.emplace(m_catalog, *m_recipe, python);
    m_wheels->keep_to(m_plan.asked.packages.hashes);
  }
  return {};
}

Result<>
Attempt::prepare_route()
{
  m_cause.blame = Blame::transform;
  for (const Transform& transform : m_recipe->transforms) {
    if (transform.kind == Transform::Kind::lower) {
      TRY(check_lowering(m_catalog, retargeting(), transform.from, m_progress));
    }
  }
  std::optional<uint64_t> wheel_bytes;
  const Interpreter* python = m_target.python_for(m_route->candidate);
  if (python != nullptr && !is_from_conda()) {
    TRY(use_python(*python));
    m_cause.blame = Blame::missing;
    TRY_ASSIGN(wheel_bytes, m_wheels->look_up(m_installer->pip()));
    const auto chosen = choose_packages();
    // With nothing named, the route can be shown without the index. What it changes is asked later.
    if (!chosen && m_installer->last_fault() == InstallerFault::network
        && m_plan.asked.packages.requirements.empty()) {
      m_proposal.warnings = {"The package index cannot be reached, so it is not known yet which "
                             "other packages would change."};
    } else {
      TRY(chosen);
    }
  }
  m_cause.blame = Blame::python;
  TRY_ASSIGN(m_proposal.cost, estimate_cost(m_plan, *m_route, wheel_bytes));
  return {};
}

Result<>
Attempt::prepare_without_route()
{
  if (m_target.existing) {
    TRY(use_python(*m_target.existing));
    TRY(require_no_need_of_pytorch());
    return choose_packages();
  }
  // An old build may have no wheel for the newest Python.
  Result<> first;
  for (const Interpreter& base : m_target.bases) {
    TRY(use_python(base));
    TRY(require_no_need_of_pytorch());
    const auto chosen = choose_packages();
    if (chosen || m_cause.blame != Blame::no_build) {
      return chosen;
    }
    first = first ? chosen : first;
  }
  TRY(first);
  // Another Python than the one to be fetched can still tell what the packages use.
  const std::vector<Interpreter> others = find_pythons();
  if (others.empty() || !m_plan.plan.machine.python) {
    m_cause.blame = Blame::no_pytorch;
    return refusal("there is no Python here that could tell whether the packages need PyTorch");
  }
  TRY(use_python(others.front()));
  TRY(require_no_need_of_pytorch());
  m_installer.reset();
  m_cause.blame = Blame::python;
  TRY_ASSIGN(m_proposal.cost.python_steps, python_fetch_steps(*m_plan.plan.machine.python));
  return {};
}

Result<>
Attempt::get_wheels(const Path& staging)
{
  if (m_recipe->from<BuildSource>() != nullptr && !m_recipe->is_installed) {
    m_cause.blame = Blame::release;
    TRY_ASSIGN(const BuildRules rules, load_build_rules());
    BuildOptions options;
    options.accepts_licence = m_consent.licence;
    BuildJob job = choose_job(m_catalog,
                              rules,
                              m_plan.plan.machine,
                              {m_route->candidate},
                              m_plan.asked.request,
                              m_installed.python,
                              options);
    TRY(build(m_catalog, job, m_wheels->folder(), m_progress));
  }
  TRY(m_wheels->fetch(*m_installer, m_cause, m_progress));
  Retargeting how = retargeting();
  how.unpacked = payload_folder(staging, "torch");
  auto transformed = m_wheels->transform(how, m_progress);
  // Refusals and damage are the wheel's; a failure to write or to compile is the machine's.
  const bool has_failed = !transformed && transformed.error().kind == ErrorKind::failed;
  m_cause.blame = has_failed ? Blame::machine : Blame::release;
  return transformed;
}

// The wheels come first where they can, so that no environment is made for a download that fails.
Result<>
Attempt::make_environment(LockedEnvironment& environment)
{
  if (is_from_conda()) {
    CondaRoute conda(m_catalog, *m_recipe, m_cause, m_progress);
    TRY_ASSIGN(const Interpreter python,
               m_target.existing ? *m_target.existing
                                 : conda.create(environment, m_plan.plan.machine.python));
    return use_python(python);
  }
  if (!m_installer) {
    m_cause.blame = Blame::python;
    const Version version =
      m_route != nullptr ? python_to_fetch(m_plan, *m_route) : *m_plan.plan.machine.python;
    TRY(environment.begin_new({k_fetched_python_folder}));
    TRY_ASSIGN(const Interpreter base,
               fetch_python(version, m_target.folder / k_fetched_python_folder, m_progress));
    TRY(use_python(base));
    TRY(choose_packages());
  }
  if (m_wheels) {
    TRY(get_wheels(environment.staging_folder()));
  }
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

// For a PyTorch that did not come as a wheel in this repair.
Result<>
Attempt::transform_in_place(LockedEnvironment& environment)
{
  if (m_recipe == nullptr || m_recipe->transforms.empty()
      || (!is_from_conda() && replaces_pytorch())) {
    return {};
  }
  const auto made = stage_retargeting(m_catalog, environment, m_progress, retargeting());
  if (!made && made.error().kind != ErrorKind::failed) {
    m_cause.blame = Blame::release;
  }
  TRY(made);
  TRY_ASSIGN(const auto replacements, changes_for(environment, made->replacements));
  return m_transaction->apply(replacements);
}

Result<>
Attempt::run_checks()
{
  VerifyRequest request = {
    .python = m_installed.python, .wanted = m_plan.plan.machine, .here = m_here};
  if (m_route != nullptr) {
    request.companions = m_recipe->requirements.companions;
    request.thorough = !m_recipe->transforms.empty() && !m_plan.asked.skips_sweep;
  }
  const CudnnState cudnn =
    m_route != nullptr ? m_route->candidate.cudnn_state : CudnnState::unknown;
  if (cudnn == CudnnState::off || has(m_installed.switches, "cudnn")) {
    request.switched_off = {"cuDNN"};
  } else if (cudnn == CudnnState::serves) {
    request.required = {"cuDNN"};
  }
  TRY_ASSIGN(m_installed.verification, verify(m_catalog, request, m_progress));
  return {};
}

Result<>
Attempt::verify_result(LockedEnvironment& environment)
{
  const Verification& verification = m_installed.verification;
  TRY(run_checks());
  m_mending_switches = verification.mending_switches();
  if (!m_mending_switches.empty()) {
    TRY(write_safeguards(environment));
    TRY(run_checks());
  }
  if (m_route != nullptr && !verification.folder.empty()
      && !is_within(real_path(verification.folder),
                    real_path(m_installed.python.site_packages / "torch"))) {
    return failure(
      "Python imports the PyTorch in {}, which would hide the new one; remove that first",
      verification.folder);
  }
  const Fitness fitness = verification.fitness();
  if (fitness <= Fitness::partial) {
    return {};
  }
  if (fitness == Fitness::doubtful && m_consent.wrong_results) {
    TRY_ASSIGN(const bool is_kept, m_consent.wrong_results(verification.failure_lines()));
    if (is_kept) {
      return {};
    }
  }
  m_cause = {.blame = Blame::release, .layer = verification.failed_layers().front()};
  if (verification.machine_fault() != nullptr) {
    m_cause.blame = Blame::machine;
  } else if (verification.has_wrong_results() && m_recipe != nullptr
             && !m_recipe->transforms.empty()) {
    m_cause.blame = Blame::transform;
  }
  return failure("it failed verification:{}", verification.failure_lines());
}

} // namespace oldflame

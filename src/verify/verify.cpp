#include "verify/verify.hpp"

#include "hook/hook.hpp"
#include "verify/device_code.hpp"
#include "verify/worker.hpp"

namespace oldflame {
namespace {

bool
is_wanted(const Gpu& gpu, const Machine& wanted)
{
  return std::ranges::find(wanted.gpus, gpu.arch, &Gpu::arch) != wanted.gpus.end();
}

std::string
why_not_on_gpu(const VerifyRequest& request)
{
  const auto& here = request.here.gpus;
  if (request.on_cpu) {
    return "the CPU was asked to stand in for the card";
  }
  if (here.empty()) {
    return "this machine has no NVIDIA GPU";
  }
  if (request.here.hides_all_gpus()) {
    return fmt::format("the variable CUDA_VISIBLE_DEVICES is set to '{}', which hides every card; "
                       "remove it and try again",
                       request.here.visible_devices.value_or(""));
  }
  if (std::ranges::none_of(here, &Gpu::driven)) {
    return "this machine has no working NVIDIA driver";
  }
  if (std::ranges::none_of(here, [&](const Gpu& gpu) { return is_wanted(gpu, request.wanted); })) {
    return "this machine's GPU is not the one described";
  }
  return "";
}

CheckPlan
plan_checks(const Catalog& catalog, const VerifyRequest& request)
{
  CheckPlan plan = {.companions = catalog.companion_names(),
                    .switches = hook_switches_in(request.python.site_packages),
                    .unwanted = {},
                    .why_not_on_gpu = why_not_on_gpu(request),
                    .cards_without_code = [&](const Path& torch_folder) {
                      return cards_without_code(catalog, request.here, torch_folder);
                    }};
  for (const std::string& name : request.companions) {
    add_once(plan.companions, name);
  }
  for (const Gpu& gpu : request.here.gpus) {
    if (!is_wanted(gpu, request.wanted)) {
      plan.unwanted.push_back(gpu.name);
    }
  }
  return plan;
}

void
describe_hook(const Strings& switches, std::vector<Check>& checks)
{
  const auto hook = std::ranges::find(checks, "hook", &Check::id);
  if (hook == checks.end() || hook->status != Status::passed) {
    return;
  }
  Strings effects;
  for (const std::string& id : switches) {
    effects.push_back(describe_hook_switch(id));
  }
  hook->detail = join(effects, "; ") + ".";
  if (environment_variable(k_hook_variable) == "0") {
    hook->detail +=
      fmt::format(" The checks ran with the hook, but your programs will not while {}=0 is set.",
                  k_hook_variable);
  }
}

} // namespace

std::string_view
status_id(Status status)
{
  constexpr std::array k_ids = {"passed", "failed", "not-run"};
  return k_ids.at(static_cast<size_t>(status));
}

Status
Verification::status() const
{
  if (!failed_layers().empty()) {
    return Status::failed;
  }
  const bool ran_on_gpu = std::ranges::any_of(checks, [](const Check& check) {
    return !check.gpu.empty() && check.status == Status::passed;
  });
  return ran_on_gpu ? Status::passed : Status::not_run;
}

Fitness
Verification::fitness() const
{
  Fitness worst = Fitness::sound;
  for (const Check& check : checks) {
    if (check.status != Status::failed) {
      continue;
    }
    if (!check.is_optional) {
      return Fitness::unfit;
    }
    worst = std::max(worst, check.is_wrong_result ? Fitness::doubtful : Fitness::partial);
  }
  return worst;
}

bool
Verification::has_wrong_results() const
{
  return std::ranges::any_of(
    checks, [](const Check& check) { return check.is_wrong_result && !check.gpu.empty(); });
}

Strings
Verification::mending_switches() const
{
  Strings switches;
  for (const Check& check : checks) {
    if (!check.hook_switch.empty()) {
      add_once(switches, check.hook_switch);
    }
  }
  return switches;
}

std::string
Verification::failure_lines() const
{
  constexpr size_t k_most_findings = 8;
  std::string text;
  for (const Check& check : checks) {
    if (check.status != Status::failed) {
      continue;
    }
    text += fmt::format("\n    {} ({}): {}", check.layer, check.title, check.detail);
    const size_t shown = std::min(check.findings.size(), k_most_findings);
    for (const CheckFinding& finding : std::span(check.findings).first(shown)) {
      text += fmt::format("\n      - {}: {}", finding.subject, finding.detail);
    }
    if (shown < check.findings.size()) {
      text += fmt::format("\n      - and {} more", check.findings.size() - shown);
    }
  }
  return text;
}

const Check*
Verification::machine_fault() const
{
  const auto found = std::ranges::find_if(
    checks, [](const Check& check) { return check.is_about_machine && !check.is_optional; });
  return found == checks.end() ? nullptr : &*found;
}

Strings
Verification::cards() const
{
  Strings names;
  for (const Check& check : checks) {
    if (!check.gpu.empty()) {
      add_once(names, check.gpu);
    }
  }
  return names;
}

Strings
Verification::failed_layers() const
{
  Strings layers;
  for (const Check& check : checks) {
    if (check.status == Status::failed) {
      add_once(layers, check.layer);
    }
  }
  return layers;
}

Result<Verification>
verify(const Catalog& catalog, const VerifyRequest& request, Progress& progress)
{
  TRY_ASSIGN(TemporaryFolder folder, TemporaryFolder::create());
  const CheckWorkspace workspace(std::move(folder));
  const CheckPlan plan = plan_checks(catalog, request);
  TRY_ASSIGN(Verification verification, run_python_checks(request, plan, workspace, progress));
  describe_hook(plan.switches, verification.checks);
  if (!verification.folder.empty()) {
    TRY(check_device_code(catalog, request, workspace, progress, verification));
  }
  const bool has_run = std::ranges::any_of(verification.checks, [](const Check& check) {
    return check.id == "kernels" && check.status == Status::passed;
  });
  verification.has_missed_card =
    !has_run && std::ranges::any_of(request.here.gpus, [&](const Gpu& gpu) {
      return is_wanted(gpu, request.wanted);
    });
  return verification;
}

} // namespace oldflame

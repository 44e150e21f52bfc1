#include "diagnose/doctor_findings.hpp"

#include "base/quoting.hpp"
#include "hook/hook.hpp"
#include "machine/cpp_runtime.hpp"

namespace oldflame {
namespace {

std::string
unset_command(const std::string& variable)
{
  return host_os() == Os::windows ? fmt::format("set {}=", variable) : "unset " + variable;
}

// Nothing for a PyTorch whose kernels load, or of which that is unknown.
std::optional<Finding>
misfit_finding(const TorchBuild& build, const Machine& machine)
{
  Finding finding = {.cause = "pytorch-lacks-code",
                     .summary = "",
                     .outlook = Outlook::will_not_work,
                     .wants_route = true};
  switch (build.fit) {
  case TorchFit::cpu_only:
    finding.cause = "cpu-only-wheel";
    finding.summary = fmt::format("PyTorch {} was built for the CPU only.", build.version);
    return finding;
  case TorchFit::card_too_old:
  case TorchFit::card_too_new:
    finding.summary =
      fmt::format("This PyTorch {}.", describe_misfit(build.oldest, build.newest, *build.unserved));
    return finding;
  case TorchFit::driver_too_old:
    finding.cause = "driver-too-old-for-wheel";
    finding.summary =
      fmt::format("This PyTorch is for {}, which {} cannot run.",
                  build.cuda ? "CUDA " + build.cuda->text() : "a newer CUDA",
                  machine.driver ? "driver " + machine.driver->text() : "the driver");
    return finding;
  case TorchFit::unknown:
  case TorchFit::has_code:
    break;
  }
  return std::nullopt;
}

Finding
code_finding(const PythonReport& report, const Strings& switches)
{
  const std::string subject = "PyTorch " + report.torch.version;
  Finding finding = {"pytorch-has-code", subject + " has code for this card."};
  if (report.python) {
    finding.fix = shell_command(
      host_os(), {"oldflame", "verify", "--python", to_text(report.python->executable)});
  }
  Strings lacking;
  Strings losses;
  for (const LibraryKind* kind : report.failing) {
    if (kind->layer == "cuDNN" && has(switches, "cudnn")) {
      continue;
    }
    add_once(lacking, kind->layer.empty() ? "a library beside it" : kind->layer);
    if (kind->layer == "cuDNN") {
      losses.insert(losses.begin(), "convolutions fail");
    } else if (!kind->without.empty()) {
      losses.push_back(kind->without);
    }
    finding.wants_route =
      finding.wants_route || kind->layer == "cuDNN" || kind->role == Role::essential;
  }
  if (!lacking.empty()) {
    finding.cause = "library-lacks-code";
    finding.summary = fmt::format("{} has code for this card, but {} {} none{}.",
                                  subject,
                                  join_prose(lacking, "and"),
                                  lacking.size() == 1 ? "has" : "have",
                                  losses.empty() ? "" : ": " + losses.front());
    finding.outlook = Outlook::partly;
  } else if (report.verdict == Verdict::jit) {
    finding.summary += " The driver has to compile some of it, so the first start takes minutes.";
  }
  if (finding.wants_route) {
    finding.fix.clear();
  }
  return finding;
}

Result<std::optional<Finding>>
runtime_finding(const PythonReport& report, const Version& needed)
{
  TRY_ASSIGN(const auto runtime, find_cpp_runtime(*report.python));
  if (!runtime || !runtime->version || runtime->version >= needed) {
    return std::nullopt;
  }
  return Finding{.cause = "msvc-runtime-too-old",
                 .summary = fmt::format("This PyTorch needs msvcp140.dll {}, and {} is {}. Install "
                                        "Microsoft's newest Visual C++ Redistributable for x64.",
                                        needed,
                                        runtime->file,
                                        runtime->version->series()),
                 .outlook = Outlook::will_not_work};
}

} // namespace

bool
is_ptx_forced()
{
  return parse_number(trim(environment_variable("CUDA_FORCE_PTX_JIT"))) > 0U;
}

std::vector<Finding>
machine_findings(const Catalog& catalog, const Plan& plan)
{
  const Machine& machine = plan.machine;
  std::vector<Finding> found;
  if (plan.routes.empty()
      && (dropped_gpu(catalog, machine) != nullptr || !machine.python
          || oldest_gpu(machine)->arch < catalog.oldest_arch())) {
    found.push_back({"no-route", fmt::format("There is no route: {}.", join(plan.blockers, ", "))});
  } else if (machine.cuda_fault) {
    found.push_back({"cuda-does-not-start", machine.cuda_fault->text});
  } else if (!machine.described && std::ranges::none_of(machine.gpus, &Gpu::driven)) {
    found.push_back({"no-driver", "No NVIDIA driver serves the card, and oldflame installs none."});
    if (const DriverBranch* branch = newest_branch(catalog, machine)) {
      found.back().summary +=
        fmt::format(" The newest known for {} is {}.", branch->cards, branch->newest);
    }
  }
  if (machine.hides_all_gpus()) {
    found.push_back({"devices-hidden",
                     fmt::format("CUDA_VISIBLE_DEVICES is set to \"{}\", which hides the card from "
                                 "every program.",
                                 machine.visible_devices.value_or("")),
                     unset_command("CUDA_VISIBLE_DEVICES")});
  }
  if (!machine.described && is_ptx_forced()) {
    found.push_back({"ptx-jit-forced",
                     "CUDA_FORCE_PTX_JIT is set, which makes the driver ignore ready-made kernels.",
                     unset_command("CUDA_FORCE_PTX_JIT")});
  }
  for (Finding& finding : found) {
    finding.outlook = Outlook::will_not_work;
  }
  return found;
}

Finding
reported_finding(const TorchBuild& build, const Machine& machine)
{
  if (auto misfit = misfit_finding(build, machine)) {
    return *misfit;
  }
  if (build.fit == TorchFit::unknown) {
    return {.cause = "pytorch-unknown",
            .summary = fmt::format("The report does not show whether PyTorch {} has code for this "
                                   "card. On that machine, this reads its files:",
                                   build.version),
            .fix = "oldflame doctor",
            .outlook = Outlook::can_work};
  }
  const std::string subject = "The official PyTorch " + build.version;
  if (build.cudnn_serves == false) {
    return {.cause = "library-lacks-code",
            .summary = subject + " has code for this card, but its cuDNN has none.",
            .outlook = Outlook::partly,
            .wants_route = true};
  }
  return {"pytorch-has-code", subject + " has code for this card.", "oldflame verify"};
}

Result<std::vector<Finding>>
pytorch_findings(const Catalog& catalog, const PythonReport& report, const Machine& machine)
{
  const Strings switches =
    report.python ? hook_switches_in(report.python->site_packages) : Strings();
  std::vector<Finding> found;
  if (auto misfit = misfit_finding(report.torch, machine)) {
    found.push_back(*misfit);
  } else if (!report.unreadable.empty()) {
    found.push_back({.cause = "pytorch-unreadable",
                     .summary = "PyTorch cannot be read: " + report.unreadable,
                     .outlook = Outlook::will_not_work,
                     .wants_route = true});
  } else if (!report.missing.empty()) {
    found.push_back({.cause = "missing-library",
                     .summary = fmt::format(
                       "PyTorch {} cannot load without {}. That is what \"WinError 126\" and "
                       "\"cannot open shared object file\" mean. `oldflame bundle` makes a "
                       "wheel whole.",
                       report.torch.version,
                       join(report.missing, "; ")),
                     .outlook = Outlook::will_not_work,
                     .wants_route = true});
  } else {
    found.push_back(code_finding(report, switches));
  }

  const auto release = Version::parse_prefix(report.torch.version);
  const auto binary = std::ranges::find_if(catalog.binaries, [&](const Binary& known) {
    return known.torch == release && known.os == machine.os && known.msvcp;
  });
  if (report.python && binary != catalog.binaries.end()) {
    TRY_ASSIGN(const auto runtime, runtime_finding(report, *binary->msvcp));
    if (runtime) {
      found.push_back(*runtime);
    }
  }
  for (const std::string& id : switches) {
    found.push_back({"start-up-hook",
                     fmt::format("By oldflame's start-up hook, {}. {}=0 turns the hook off.",
                                 describe_hook_switch(id),
                                 k_hook_variable)});
  }
  return found;
}

} // namespace oldflame

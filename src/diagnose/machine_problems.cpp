#include "diagnose/checks.hpp"
#include "plan/plan.hpp"

namespace oldflame {
namespace {

Problem
variable_problem(std::string cause, std::string summary, const std::string& variable)
{
  const std::string unset =
    host_os() == Os::windows ? fmt::format("set {}=", variable) : "unset " + variable;
  return {std::move(cause), std::move(summary), Outlook::will_not_work, {ByHand{"", unset}}};
}

// Whichever Python and release one takes.
std::optional<Problem>
no_route_at_all(const Catalog& catalog, Machine machine)
{
  machine.python.reset();
  const Plan plan = or_throw(make_plan(catalog, machine, {}));
  if (!plan.routes.empty()) {
    return std::nullopt;
  }
  return Problem{"no-route",
                 fmt::format("There is no route: {}.", join(plan.blockers, ", ")),
                 Outlook::will_not_work};
}

} // namespace

Problems
session_problems(const Machine& machine)
{
  Problems found;
  if (machine.cuda_fault) {
    found.push_back({"cuda-does-not-start", machine.cuda_fault->text, Outlook::will_not_work});
  }
  if (machine.hides_all_gpus()) {
    found.push_back(variable_problem(
      "devices-hidden",
      fmt::format("CUDA_VISIBLE_DEVICES is set to \"{}\", which hides the card from every program.",
                  machine.visible_devices.value_or("")),
      "CUDA_VISIBLE_DEVICES"));
  }
  return found;
}

std::optional<Problem>
cpp_runtime_problem(const std::optional<CppRuntime>& runtime,
                    const std::optional<Version>& least,
                    const Interpreter& python)
{
  std::string cure = "Install the latest \"Visual C++ Redistributable\" for x64 from Microsoft.";
  std::string summary = "PyTorch needs Microsoft's C++ runtime, msvcp140.dll";
  if (!runtime) {
    summary += ", and this computer has none.";
  } else if (least && runtime->version && *runtime->version < *least) {
    summary += fmt::format(
      ", of version {} or newer, and {} is {}.", *least, runtime->file, *runtime->version);
    if (is_within(runtime->file, python.base_prefix)) {
      cure = "Rename that file, which hides the system's. " + cure;
    }
  } else {
    return std::nullopt;
  }
  return Problem{"msvc-runtime-too-old", summary, Outlook::will_not_work, {ByHand{cure}}};
}

Problems
machine_problems(const Catalog& catalog, const Situation& situation)
{
  const Machine& machine = situation.machine;
  Problems found = session_problems(machine);
  if (const auto no_route = no_route_at_all(catalog, machine)) {
    // A driver that has dropped the card does not start CUDA either.
    std::erase_if(found, [](const Problem& problem) { return problem.remedies.empty(); });
    found.insert(found.begin(), *no_route);
  } else if (!machine.cuda_fault && !machine.described
             && std::ranges::none_of(machine.gpus, &Gpu::driven)) {
    std::string summary = "No NVIDIA driver serves the card, and oldflame installs none.";
    if (const DriverBranch* branch = newest_branch(catalog, machine)) {
      summary += fmt::format(" The newest known for {} is {}.", branch->cards, branch->newest);
    }
    found.insert(found.begin(), {"no-driver", summary, Outlook::will_not_work});
  }
  if (situation.is_ptx_forced) {
    found.push_back(variable_problem(
      "ptx-jit-forced",
      "CUDA_FORCE_PTX_JIT is set, which makes the driver ignore ready-made kernels.",
      "CUDA_FORCE_PTX_JIT"));
  }
  return found;
}

} // namespace oldflame

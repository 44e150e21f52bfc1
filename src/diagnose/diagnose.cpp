#include "diagnose/diagnose.hpp"

#include "base/quoting.hpp"
#include "diagnose/checks.hpp"
#include "hook/hook.hpp"

namespace oldflame {
namespace {

Problem
without_pytorch(const Situation& situation)
{
  if (does_without_pytorch(situation)) {
    return {"pytorch-not-needed",
            fmt::format("Nothing in {} needs PyTorch, and {} has code for this card.",
                        situation.report->place,
                        situation.packages.code.front().package.name)};
  }
  std::string summary = "No PyTorch is installed.";
  if (situation.report) {
    summary = fmt::format("No PyTorch is installed in {}.", situation.report->place);
  } else if (situation.machine.described) {
    summary = "This card can run PyTorch. To judge an installed one, add --venv DIR.";
  }
  return {"no-pytorch", summary, Outlook::can_work, {ReplaceTorch()}};
}

// What the start-up hook does there, and what it should do and does not.
Problems
hook_notes(const Catalog& catalog, const Situation& situation, bool is_usable)
{
  Problems notes;
  if (!situation.switches.empty()) {
    notes.push_back(
      {"start-up-hook",
       fmt::format("oldflame's start-up hook adapts every program there to the card: {}. "
                   "{}=0 turns it off, and {}=-{} one part of it.",
                   join(situation.switches, ", "),
                   k_hook_variable,
                   k_hook_variable,
                   situation.switches.front())});
  }
  if (!is_usable || !situation.target) {
    return notes;
  }
  Strings names;
  for (const InstalledPackage& package : situation.packages.visible) {
    names.push_back(package.name);
  }
  Strings missing = adaptations_for(
    catalog, situation.machine, Version::parse_prefix(situation.torch().version), names);
  std::erase_if(missing, [&](const std::string& id) { return has(situation.switches, id); });
  if (!missing.empty()) {
    notes.push_back({"adaptations-missing",
                     fmt::format("Programs that are written for newer cards may fail here, because "
                                 "these adaptations are not in place: {}.",
                                 join(missing, ", ")),
                     Outlook::should_work,
                     {Adapt{missing.front()}}});
  }
  return notes;
}

Problems
all_problems(const Catalog& catalog, const Situation& situation)
{
  Problems found = machine_problems(catalog, situation);
  if (situation.is_interrupted) {
    const std::string undo = shell_command(
      host_os(), {"oldflame", "install", "--undo", "--venv", to_text(situation.report->place)});
    found.push_back({"install-interrupted",
                     "An install into this environment was cut off, and left it half written.",
                     Outlook::will_not_work,
                     {ByHand{"This puts it back as it was:", undo}}});
    return found;
  }
  const bool has_no_route = !found.empty() && found.front().cause == "no-route";
  if (!situation.torch().version.empty()) {
    append(found, pytorch_problems(catalog, situation));
  } else if (situation.report || !has_no_route) {
    found.push_back(without_pytorch(situation));
  }
  const bool is_usable = !found.empty() && std::ranges::none_of(found, [](const Problem& problem) {
    return problem.outlook == Outlook::will_not_work || problem.outlook == Outlook::can_work;
  });
  append(found, package_problems(catalog, situation));
  if (situation.has_broken_pip_setting) {
    found.push_back(
      {"pip-setting-broken",
       "pip cannot install anything here, because of a setting that an earlier oldflame wrote.",
       Outlook::partly,
       {ChangePackages()}});
  }
  append(found, hook_notes(catalog, situation, is_usable));
  return found;
}

} // namespace

bool
does_without_pytorch(const Situation& situation)
{
  const PackageFacts& packages = situation.packages;
  return situation.torch().version.empty() && find_package(packages.visible, "torch") == nullptr
         && !packages.code.empty() && packages.demands.empty() && situation.pins.empty();
}

Result<Problems>
diagnose(const Catalog& catalog, const Situation& situation)
{
  const Machine& machine = situation.machine;
  if (!machine.jetson.empty()) {
    return Problems{{"jetson", jetson_notice(machine), Outlook::will_not_work}};
  }
  if (const auto known = require_known_gpus(catalog, machine); !known) {
    return Problems{{machine.gpus.empty() ? "no-gpu" : "gpu-unknown",
                     known.error().message,
                     Outlook::will_not_work}};
  }
  TRY_ASSIGN(Problems found, catching([&] { return all_problems(catalog, situation); }));
  std::ranges::stable_sort(found, std::greater(), &Problem::outlook);
  if (found.front().outlook != Outlook::should_work) {
    std::erase_if(found, [](const Problem& problem) {
      return problem.cause == "pytorch-has-code" || problem.cause == "pytorch-not-needed";
    });
  }
  return found;
}

} // namespace oldflame

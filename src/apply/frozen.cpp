#include "apply/frozen.hpp"

#include "apply/frozen_exchange.hpp"
#include "apply/frozen_start.hpp"
#include "base/pattern.hpp"
#include "hook/hook.hpp"
#include "plan/plan.hpp"
#include "rewrite/in_place.hpp"

namespace oldflame {
namespace {

// Python's own library, or PyTorch's module for it, has the version in its name.
std::optional<Version>
frozen_python_version(const Path& home)
{
  static const Pattern k_name(R"((?i)^(?:(?:lib)?python|_C\.cp(?:ython-)?)3\.?(\d+))");
  for (const Path& folder : {home / "torch", home, home.parent_path()}) {
    for (const DirectoryEntry& entry : list_directory(folder)) {
      if (const auto minor = k_name.group(entry.name); !minor.empty()) {
        return Version::parse(fmt::format("3.{}", minor));
      }
    }
  }
  return std::nullopt;
}

// Nothing for someone's own build, whose Python code may fit no official libraries.
std::optional<Version>
frozen_release(const PythonReport& report)
{
  static const Pattern k_official(R"(^(\d+\.\d+\.\d+)(?:\+(?:cu\d+|cpu))?$)");
  const auto packages = installed_packages(report.place, report.place);
  const InstalledPackage* recorded = find_package(packages, "torch");
  const bool has_version = !torch_version_in(report.torch_folder).empty() || recorded == nullptr;
  return Version::parse(k_official.group(has_version ? report.torch.version : recorded->version));
}

// What can be done with the libraries that are there. It throws a refusal if they stay useless.
FrozenRepair
frozen_in_place(const Catalog& catalog, const PythonReport& report, const Machine& machine)
{
  const Path& home = report.place;
  FrozenRepair repair = {.home = home, .retargeting = {.machine = machine}};
  LibrarySet libraries = or_throw(read_library_set(catalog, {home}));
  const auto devices = devices_of(catalog, machine);
  const Arch oldest = std::ranges::min(devices, {}, &Device::arch).arch;
  if (oldest == catalog.retarget.to || oldest == k_lowered) {
    Retargeter retargeter(catalog, {.to = oldest, .machine = machine});
    const RetargetPlan& plan =
      retargeter.plan(libraries, possible_libraries(home), [&](const std::string& path) {
        return std::make_unique<FileSource>(home / to_path(path));
      });
    if (!plan.files.empty()) {
      repair.retargeting.to = oldest;
    }
    if (!plan.left.empty() || can_take_hook(home)) { // what they guard is among what is left
      repair.switches = retargeter.hook_switches();
    }
  }
  const OverallVerdict judged = judge(libraries, devices);
  if (judged.verdict > Verdict::partial) {
    throw_refusal("{}", join(judged.reasons, " "));
  }
  if (has(judged.failing_layers, "cuDNN") && !has(hook_in(home).switches, "cudnn")) {
    repair.switches.emplace_back("cudnn");
  }
  return repair;
}

// The same release's other builds.
std::vector<FrozenRepair>
frozen_exchanges(const Catalog& catalog,
                 const PythonReport& report,
                 const Plan& plan,
                 const Request& request)
{
  std::vector<FrozenRepair> repairs;
  for (const Candidate& candidate : plan.candidates) {
    const bool is_wheel = candidate.can_lead() && candidate.binary != nullptr
                          && candidate.binary->channel != Channel::conda_forge;
    if (!is_wheel) {
      continue;
    }
    FrozenRepair repair = {.home = report.place,
                           .retargeting = {.machine = plan.machine},
                           .exchange = describe_route(catalog, plan.machine, request, candidate)};
    if (!candidate.transforms.empty()) {
      repair.retargeting.to = candidate.transforms.back().to;
    }
    // Only the switches without which it would fail; the others are not made for frozen programs.
    for (const char* name : {"cudnn", "magma"}) {
      if (has(repair.exchange->recipe.requirements.switches, name)) {
        repair.switches.emplace_back(name);
      }
    }
    repairs.push_back(std::move(repair));
  }
  return repairs;
}

// Names the release that a version of the program would have to come with.
Unexpected
cannot_be_repaired(const Catalog& catalog, const Machine& machine, std::string_view reason)
{
  const auto plan = make_plan(catalog, machine, {});
  const auto candidates = plan ? plan->candidates : std::vector<Candidate>();
  const auto newest = std::ranges::find_if(candidates, [](const Candidate& candidate) {
    return candidate.can_lead() && candidate.binary != nullptr
           && candidate.binary->channel == Channel::official;
  });
  std::string other = "Have the program use the processor, if it has such a setting";
  if (newest != candidates.end()) {
    other =
      fmt::format("Take a version of the program that comes with PyTorch {} or older, have it "
                  "use the processor, or install it from its Python source, which oldflame "
                  "can fit to the card",
                  newest->release->torch);
  }
  return refusal(
    "this program cannot be repaired: PyTorch is packed into it, so its release cannot "
    "be changed, and {}. {}.",
    reason,
    other);
}

} // namespace

Result<std::vector<FrozenRepair>>
plan_frozen_repairs(const Catalog& catalog,
                    const PythonReport& report,
                    Machine machine,
                    Request request)
{
  const Path& home = report.place;
  const auto names = list_directory(report.torch_folder / "lib");
  const bool has_dlls =
    std::ranges::any_of(names, [](const auto& entry) { return entry.name.ends_with(".dll"); });
  if (has_dlls && machine.os != Os::windows) {
    return bad_input("{} is a program for Windows, so add --os windows and its --driver", home);
  }
  if (const auto python = frozen_python_version(home)) {
    machine.python = python;
  }
  const auto release = frozen_release(report);
  if (release && !request.torch.allows(*release)) {
    return cannot_be_repaired(catalog, machine, fmt::format("that is {}", *release));
  }
  request.torch = VersionSpec::parse("==" + release.value_or(Version(0, 0)).text()).value();
  request.companions = catalog.packages.companions;
  std::erase_if(request.companions,
                [&](const std::string& name) { return !is_folder(home / to_path(name)); });
  TRY_ASSIGN(const Plan plan, make_plan(catalog, machine, request));
  TRY_ASSIGN(auto repairs,
             catching([&] { return frozen_exchanges(catalog, report, plan, request); }));

  const auto in_place = catching([&] { return frozen_in_place(catalog, report, plan.machine); });
  TRY(check_interrupt());
  const bool is_served = in_place && !in_place->retargeting.to && in_place->switches.empty();
  if (is_served && report.missing.empty() && !request.cuda) {
    return std::vector<FrozenRepair>();
  }
  if (in_place && !is_served && !request.cuda) {
    // A download is worth it only if it switches less off.
    std::erase_if(repairs, [&](const FrozenRepair& repair) {
      return repair.switches.size() >= in_place->switches.size();
    });
    repairs.push_back(*in_place);
  }
  std::string reason =
    fmt::format("no build of PyTorch {} serves this card with this driver", report.torch.version);
  if (!release) {
    reason =
      fmt::format("its PyTorch ({}) is no official release whose libraries could be exchanged",
                  report.torch.version);
  } else if (!plan.blockers.empty()) {
    reason += fmt::format(" ({})", join(plan.blockers, ", "));
  }
  if (!repairs.empty() && !can_take_hook(home)) {
    reason = fmt::format(
      "it needs a start-up hook, which only PyInstaller's programs can take, so that {}",
      describe_hook_switch(repairs[0].switches.empty() ? "cudnn" : repairs[0].switches[0]));
    std::erase_if(repairs, [](const FrozenRepair& repair) { return !repair.switches.empty(); });
  }
  if (repairs.empty()) {
    return cannot_be_repaired(catalog, machine, reason);
  }
  return repairs;
}

Result<>
repair_frozen(const Catalog& catalog, const FrozenRepair& repair, Progress& progress)
{
  TRY_ASSIGN(LockedEnvironment home, LockedEnvironment::lock(repair.home, progress));
  FrozenFiles files;
  if (repair.exchange) {
    TRY_ASSIGN(files, stage_exchange(catalog, repair, home, progress));
  } else if (repair.retargeting.to) {
    TRY_ASSIGN(auto staged, stage_retargeting(catalog, home, progress, repair.retargeting));
    files.replaced = std::move(staged.replacements);
    std::erase_if(files.replaced, [](const Replacement& file) {
      return has(hook_file_names(), to_text(file.path.filename()));
    });
  }
  if (can_take_hook(repair.home) && (repair.exchange || !repair.switches.empty())) {
    TRY_ASSIGN(const auto start, stage_frozen_start(home, repair.switches));
    append(files.replaced, start);
  }
  TRY_ASSIGN(std::vector<FileChange> changes, changes_for(home, files.replaced));
  for (const Path& file : files.removed) {
    changes.push_back({.path = file});
  }
  Transaction transaction(home, ChangeKind::retarget, {});
  const auto carry_out = [&]() -> Result<> {
    TRY(transaction.apply(changes));
    TRY_ASSIGN(const auto now, examine_packaged(catalog, repair.home, repair.retargeting.machine));
    if (!now || now->verdict.value_or(Verdict::no) > Verdict::partial
        || (repair.exchange && !now->missing.empty())) {
      return failure("the result would not run on the card, so the program is as it was. {} {}",
                     now ? join(now->reasons, " ") : "",
                     now && !now->missing.empty() ? "It lacks " + join(now->missing, "; ") : "");
    }
    return transaction.commit();
  };
  auto done = carry_out();
  if (!done) {
    const bool was_interrupted = !check_interrupt();
    best_effort(transaction.roll_back()); // or else the next lock does it
    if (was_interrupted) {
      note_interrupt(); // again, so that no other way is tried
    }
  }
  return done;
}

} // namespace oldflame

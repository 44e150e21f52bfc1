#include "examine/situation.hpp"

#include "base/pattern.hpp"
#include "hook/hook.hpp"
#include "installer/pip_guard.hpp"
#include "journal/locked_environment.hpp"
#include "python/requirement_list.hpp"

namespace oldflame {
namespace {

// Enough for a machine that has no interpreter to ask.
Markers
markers_of(const Machine& machine)
{
  Markers markers = {{"sys_platform", machine.os == Os::windows ? "win32" : "linux"},
                     {"platform_system", std::string(os_title(machine.os))}};
  if (machine.python) {
    markers["python_version"] = machine.python->text();
  }
  return markers;
}

Result<>
read_pins(const Catalog& catalog, Situation& situation)
{
  Strings names = {"torch"};
  append(names, catalog.packages.companions);
  for (const Path& file : situation.application.requirements) {
    RequirementList list;
    // The application's own installer may understand more than pip does, and what is in the
    // environment speaks for it anyway.
    if (const auto read = list.add_file(file); !read && read.error().kind != ErrorKind::bad_input) {
      return read;
    }
    for (const Requirement& requirement : list.take(names, situation.markers)) {
      situation.pins.push_back({to_text(file.filename()), by_release(requirement)});
    }
  }
  return {};
}

Result<>
read_environment(const Catalog& catalog, const Interpreter& python, Situation& situation)
{
  situation.machine.python = python.version;
  situation.markers = python.markers;
  situation.site = site_of(python);
  situation.is_interrupted = is_interrupted(python.prefix);
  situation.has_broken_pip_setting = has_broken_pip_setting(python.prefix);
  const Hook hook = hook_in(python.site_packages);
  situation.switches = hook.switches;
  situation.launch = read_launch_state(situation.application, hook.variables);
  TRY_ASSIGN(situation.report, examine_python(catalog, python, situation.machine));
  TRY_ASSIGN(situation.packages, examine_packages(catalog, *situation.report, situation.machine));
  if (host_os() == Os::windows) {
    TRY_ASSIGN(situation.cpp_runtime, find_cpp_runtime(python));
    situation.lacks_cpp_runtime = !situation.cpp_runtime;
  }
  return {};
}

} // namespace

const TorchBuild&
Situation::torch() const
{
  return report ? report->torch : stated;
}

bool
is_ptx_forced()
{
  return parse_number(trim(environment_variable("CUDA_FORCE_PTX_JIT"))) > 0U;
}

Requirement
by_release(Requirement requirement)
{
  static const Pattern k_release(R"(/torch\w*-(\d+(?:\.\d+)*))");
  if (const auto release = k_release.group(requirement.url); !release.empty()) {
    requirement.specifier = fmt::format("=={}", release);
  }
  return requirement;
}

Result<Situation>
examine(const Catalog& catalog, const Described& described, const Located& located)
{
  Situation situation = {.machine = described.machine,
                         .site = {.os = described.machine.os},
                         .application = located.application,
                         .target = target_at(located, described),
                         .markers = markers_of(described.machine),
                         .is_ptx_forced = !described.machine.described && is_ptx_forced()};
  Machine& machine = situation.machine;
  // Whatever cards were described, what is installed has to load on this computer.
  if (situation.target && !machine.os_version) {
    machine.os_version = host_os_version();
  }
  if (situation.target && !machine.cpu_features) {
    machine.cpu_features = host_cpu_features();
  }
  if (located.python) {
    TRY(read_environment(catalog, *located.python, situation));
  } else if (!located.frozen.empty()) {
    situation.site = {
      .kind = Site::Kind::packaged, .folder = to_text(located.frozen), .is_here = true};
    TRY_ASSIGN(situation.report, examine_packaged(catalog, located.frozen, machine));
    situation.switches = hook_in(situation.report->place).switches;
  } else if (!described.torch.empty() && !situation.target) {
    situation.stated = look_up_torch(catalog, machine, described.torch, described.torch_cuda);
    if (described.torch_is_cpu_only) {
      situation.stated.fit = TorchFit::cpu_only;
    }
  }
  TRY(read_pins(catalog, situation));
  TRY(check_interrupt());
  return situation;
}

} // namespace oldflame

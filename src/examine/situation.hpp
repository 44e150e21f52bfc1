#pragma once

#include "examine/package_facts.hpp"
#include "examine/site.hpp"
#include "examine/target.hpp"
#include "machine/cpp_runtime.hpp"
#include "machine/launch_state.hpp"

namespace oldflame {

// All that diagnosis and the planning of repairs go by. It is read once, and they read nothing
// more. What is unknown is unset: a log or a pasted report fills in less than a disk.
struct Situation
{
  Machine machine = {}; // with the environment's Python
  Site site = {};
  Application application = {};
  std::optional<Target> target = {};
  std::optional<PythonReport> report = {}; // of the environment, or of a frozen program
  PackageFacts packages = {};
  TorchBuild stated = {};        // what a report or a log names, where there are no files to read
  std::vector<Demand> pins = {}; // in the application's own files
  Markers markers = {};
  Strings switches = {}; // of the start-up hook that is there
  LaunchState launch = {};
  std::optional<CppRuntime> cpp_runtime = {};
  bool lacks_cpp_runtime = false;
  bool is_interrupted = false;
  bool is_ptx_forced = false;
  bool has_broken_pip_setting = false;

  // Its version is empty if there is none.
  const TorchBuild& torch() const;
};

// Reads files, and changes none. It starts no Python, except to find one for a new environment.
Result<Situation>
examine(const Catalog& catalog, const Described& described, const Located& located);

// A wheel that is named by its address stands for its release.
Requirement by_release(Requirement requirement);

bool is_ptx_forced();

} // namespace oldflame

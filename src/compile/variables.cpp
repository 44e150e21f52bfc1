#include "compile/variables.hpp"

#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/url.hpp"
#include "compile/compiler.hpp"
#include "compile/launcher.hpp"

#include <thread>

namespace oldflame {
namespace {

class VariableList
{
public:
  explicit VariableList(Os os) : m_os(os)
  {
  }

  void
  add(Variable variable)
  {
    std::erase_if(m_list, [&](const Variable& other) { return other.name == variable.name; });
    m_list.push_back(std::move(variable));
  }

  void
  set(std::string name, std::string value)
  {
    add({std::move(name), std::move(value)});
  }

  void
  prepend(const std::string& name, std::string folder)
  {
    m_list.push_back({.name = name, .value = std::move(folder), .prepends = true});
  }

  // Spelt for the system that the build is for, which may not be this one.
  std::string
  path(const Path& folder, std::string_view inside = "") const
  {
    std::string text = to_portable_text(folder) + (inside.empty() ? "" : "/") + std::string(inside);
    std::ranges::replace(text, '/', m_os == Os::windows ? '\\' : '/');
    return text;
  }

  std::vector<Variable>
  take()
  {
    return std::move(m_list);
  }

private:
  Os m_os;
  std::vector<Variable> m_list;
};

std::vector<const BuildSetting*>
settings_of(const BuildJob& job)
{
  std::vector<const BuildSetting*> found;
  for (const BuildSetting& setting : job.rules->settings) {
    if (job.fits(setting.scope, setting.beside) && !has(job.options.enabled, setting.feature)) {
      found.push_back(&setting);
    }
  }
  return found;
}

Path
folder_or(const BuildJob& job, Part part, const Path& otherwise)
{
  return job.parts.folders.contains(part) ? job.parts.folders.at(part) : otherwise;
}

Path
toolkit_home(const BuildJob& job)
{
  const std::string series = job.route.candidate.toolkit->series.text();
  if (job.machine.os == Os::windows) {
    return folder_or(
      job, Part::cuda, "C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v" + series);
  }
  return folder_or(job, Part::cuda, "/usr/local/cuda-" + series);
}

Path
cudnn_include_folder(const BuildJob& job)
{
  if (job.parts.cudnn) {
    return job.parts.cudnn->folder;
  }
  return folder_or(job, Part::cudnn, toolkit_home(job)) / "include";
}

void
add_nvidia(const BuildJob& job, VariableList& list)
{
  const Path home = toolkit_home(job);
  list.set("USE_CUDA", "1");
  list.set("TORCH_CUDA_ARCH_LIST", job.arch_list());
  list.set("CUDA_HOME", list.path(home));
  list.set("CUDA_PATH", list.path(home));
  list.prepend("PATH", list.path(home, "bin"));
  if (job.parts.folders.contains(Part::nvtx)) {
    list.set("NVTOOLSEXT_PATH", list.path(job.parts.folders.at(Part::nvtx)));
  }
  const bool with_cudnn = !job.options.without.contains(Part::cudnn);
  list.set("USE_CUDNN", with_cudnn ? "1" : "0");
  if (with_cudnn) {
    const Path include = cudnn_include_folder(job);
    // FindCUDNN looks under the root first, then in the toolkit, and only then at the other two.
    list.set("CUDNN_ROOT", list.path(include.parent_path()));
    list.set("CUDNN_ROOT_DIR", list.path(include.parent_path()));
    list.set("CUDNN_INCLUDE_DIR", list.path(include));
    list.set("CUDNN_LIB_DIR", list.path(cudnn_library_folder(job)));
  }
}

void
add_compilers(const BuildJob& job, VariableList& list)
{
  const bool is_windows = job.machine.os == Os::windows;
  list.set("CMAKE_GENERATOR", "Ninja");
  if (is_windows) {
    list.set("DISTUTILS_USE_SDK", "1"); // or setuptools would set up the newest toolset instead
  } else if (job.parts.compiler || job.options.compiler) {
    const Path gxx = job.parts.compiler ? job.parts.compiler->path : *job.options.compiler;
    list.set("CC", list.path(c_compiler_for(gxx)));
    list.set("CXX", list.path(gxx));
    list.set("CUDAHOSTCXX", list.path(gxx));
  }
  for (Variable& variable : launcher_variables(job)) {
    list.add(std::move(variable));
  }
  if (job.options.jobs || job.is_here()) {
    list.add({.name = "MAX_JOBS",
              .value = std::to_string(job.options.jobs.value_or(local_jobs())),
              .shapes_result = false});
  }
}

} // namespace

Variable
Variable::parse(std::string_view assignment)
{
  const size_t equals = assignment.find('=');
  return {.name = std::string(assignment.substr(0, equals)),
          .value = std::string(assignment.substr(equals + 1))};
}

std::string
Variable::shown_value() const
{
  static const Pattern k_secret("(?i)(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?|KEY|"
                                "APIKEY|AUTH|CONNECTION_STRING)(?:$|_)");
  return k_secret.is_in(name) && !value.empty() ? "****" : without_passwords(value);
}

Path
cudnn_library_folder(const BuildJob& job)
{
  const Path include = cudnn_include_folder(job);
  const Path root = include.parent_path();
  const Paths layouts = {root / "lib" / "x64",
                         root / "lib64",
                         root / "lib",
                         root / "lib" / "x86_64-linux-gnu",
                         root.parent_path() / "lib" / include.filename() / "x64",
                         root.parent_path() / "lib" / include.filename()};
  for (const Path& folder : layouts) {
    if (is_file(folder / "cudnn.lib") || is_file(folder / "libcudnn.so")) {
      return folder;
    }
  }
  return layouts[job.machine.os == Os::windows ? 0 : 1];
}

uint64_t
local_jobs()
{
  return choose_jobs(std::thread::hardware_concurrency(), available_memory());
}

uint64_t
choose_jobs(uint64_t cores, uint64_t free_memory)
{
  constexpr uint64_t k_memory_per_job = 2'500'000'000; // an estimate; a kill halves the jobs
  return std::max<uint64_t>(1, std::min(cores, free_memory / k_memory_per_job));
}

std::vector<Variable>
build_variables(const BuildJob& job)
{
  VariableList list(job.machine.os);
  // Without these two the wheel is a pre-release, which no requirement accepts.
  list.set("PYTORCH_BUILD_VERSION", job.version_of(job.key().torch));
  list.set("PYTORCH_BUILD_NUMBER", "1");
  list.set("DEBUG", job.options.debug ? "1" : "0");
  add_nvidia(job, list);
  add_compilers(job, list);
  if (const Path mkl = folder_or(job, Part::mkl, {}); !mkl.empty()) {
    list.set("INTEL_MKL_DIR", list.path(mkl));
    list.set("CMAKE_INCLUDE_PATH", list.path(mkl, "include"));
    list.set("CMAKE_LIBRARY_PATH", list.path(mkl, "lib"));
    // Not LIBRARY_PATH on Linux: the compiler would take any libstdc++ that is beside MKL.
    if (job.machine.os == Os::windows) {
      list.prepend("LIB", list.path(mkl, "lib"));
    }
  }
  const Path magma = folder_or(job, Part::magma, {});
  list.set("USE_MAGMA", job.uses(Part::magma) ? "1" : "0");
  if (!magma.empty()) {
    list.set("MAGMA_HOME", list.path(magma));
  }
  for (const BuildSetting* setting : settings_of(job)) {
    for (const std::string& assignment : setting->variables) {
      list.add(Variable::parse(assignment));
    }
  }
  for (const std::string& assignment : job.options.variables) {
    list.add(Variable::parse(assignment));
  }
  return list.take();
}

Strings
build_packages(const BuildJob& job)
{
  Strings packages;
  for (const BuildSetting* setting : settings_of(job)) {
    append(packages, setting->packages);
  }
  for (const ExtensionSource& extension : job.options.extensions) {
    append(packages, extension.build_requirements);
  }
  return packages;
}

void
apply_variables(const std::vector<Variable>& variables, Variables& environment)
{
  for (const Variable& variable : variables) {
    const auto known = environment.find(variable.name);
    const std::string before =
      known != environment.end() ? known->second : environment_variable(variable.name);
    std::string& value = environment[variable.name] = variable.value;
    if (variable.prepends && !before.empty()) {
      value += (host_os() == Os::windows ? ";" : ":") + before;
    }
  }
}

} // namespace oldflame

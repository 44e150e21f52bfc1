#include "compile/preflight.hpp"

#include "base/files.hpp"
#include "compile/compiler.hpp"
#include "compile/launcher.hpp"
#include "compile/packages.hpp"
#include "compile/parts.hpp"
#include "compile/source.hpp"
#include "inspect/verdict.hpp"

namespace oldflame {
namespace {

void
check_nvidia(const BuildJob& job, Strings& problems)
{
  const Candidate& candidate = job.route.candidate;
  const auto place = [&](Part part) {
    return job.parts.folders.contains(part) ? " in " + to_text(job.parts.folders.at(part)) : "";
  };
  if (!job.parts.cuda && !job.will_fetch(Part::cuda)) {
    problems.push_back(
      fmt::format("CUDA {} was not found{}. Name its folder, or its installer from "
                  "NVIDIA's toolkit archive, with --cuda-home.",
                  candidate.toolkit->series,
                  place(Part::cuda)));
  }
  if (job.needs(Part::nvtx) && !job.will_fetch(Part::nvtx)
      && !(job.parts.folders.contains(Part::nvtx)
           && holds_nvtx(job.parts.folders.at(Part::nvtx)))) {
    problems.push_back(fmt::format("NVTX was not found{}. It is an optional part of the toolkit's "
                                   "installer, under Nsight; --nvtx names its folder.",
                                   place(Part::nvtx)));
  }
  if (!job.parts.cudnn && !job.options.without.contains(Part::cudnn)
      && !job.will_fetch(Part::cudnn)) {
    problems.push_back(
      fmt::format("No cuDNN that serves this card and release was found{}. Name cuDNN{} for CUDA "
                  "{} with --cudnn, or add --no-cudnn.",
                  place(Part::cudnn),
                  candidate.cudnn ? " " + candidate.cudnn->text() : "",
                  candidate.toolkit->series));
  }
}

void
check_math_libraries(const BuildJob& job, Strings& problems)
{
  for (const auto& [part, header] : {std::pair(Part::mkl, "mkl.h"), {Part::magma, "magma.h"}}) {
    const auto given = job.options.path_of(part);
    if (given && !is_file(*given) && !is_file(*given / "include" / header)) {
      problems.push_back(fmt::format("{} has no include/{}.", *given, header));
    }
  }
}

void
check_tools(const BuildJob& job, Strings& problems)
{
  append(problems, launcher_problems(job));
  if (!job.parts.compiler && !job.will_fetch(Part::compiler)) {
    problems.push_back(compiler_advice(job));
  }
  const Path kits =
    to_path(environment_variable("ProgramFiles(x86)")) / "Windows Kits" / "10" / "Include";
  // Portable build tools bring their own.
  const bool is_portable =
    job.options.compiler || (job.parts.compiler && job.parts.compiler->path.empty());
  if (job.machine.os == Os::windows && !is_portable && list_folders(kits).empty()
      && environment_variable("WindowsSdkDir").empty()) {
    problems.emplace_back("The Windows SDK was not found. Add it in Visual Studio's installer, "
                          "under \"Desktop development with C++\".");
  }
  for (const BuildTarget& package : packages_of(job)) {
    if (!package.repository.empty() && find_programs("git").empty()) {
      add_once(problems,
               fmt::format("git was not found, and is needed to fetch the source. Install {}.",
                           job.machine.os == Os::windows
                             ? "\"Git for Windows\", then open a new command window"
                             : "your system's package \"git\""));
    }
    for (const std::string& program : package.programs) {
      if (find_programs(program).empty()) {
        problems.push_back(
          fmt::format("{} was not found, and is needed to build {}.", program, package.name));
      }
    }
  }
}

void
check_python(const BuildJob& job, Strings& problems)
{
  if (job.will_fetch(Part::python)) {
    return;
  }
  if (!job.parts.python) {
    problems.push_back(fmt::format(
      "No 64-bit Python {} was found. Install one, or name it with --python.",
      job.machine.python ? job.machine.python->text() : describe(job.route.candidate.pythons)));
  } else if (!is_file(job.parts.python->include_folder / "Python.h")) {
    problems.push_back(fmt::format("{} lacks Python.h. Install its development files, or name a "
                                   "whole Python of that version with --python.",
                                   job.parts.python->executable));
  } else if (job.options.develop && job.parts.python->belongs_to_system) {
    problems.push_back(fmt::format("{} belongs to the system, and --develop would install into it. "
                                   "Name another with --python.",
                                   job.parts.python->executable));
  } else if (!job.options.develop && !job.parts.python->can_make_venv) {
    problems.push_back(fmt::format("{} cannot make environments. Name another with --python.",
                                   job.parts.python->executable));
  }
}

void
check_sources(const BuildJob& job, Strings& problems)
{
  if (job.options.source) {
    for (const SourceFix* fix : job.fixes()) {
      if (const auto fits = check_fix(*job.options.source, *fix); !fits) {
        problems.push_back(fits.error().message);
      }
    }
  }
  for (const ExtensionSource& extension : job.options.extensions) {
    if (extension.address.empty() && !extension.is_project) {
      problems.push_back(fmt::format("The extension {} has no setup.py or pyproject.toml. For a "
                                     "published one, run `oldflame install {}`.",
                                     extension.folder,
                                     extension.name));
    }
  }
}

// The sizes are estimates, on the low side so as to stop only a build that cannot succeed.
void
check_resources(const BuildJob& job, Strings& problems)
{
  constexpr uint64_t k_memory = 2'000'000'000;
  constexpr size_t k_longest_source_path = 64;
  uint64_t disk = job.options.debug ? 30'000'000'000 : 8'000'000'000;
  if (job.beside) {
    disk = 500'000'000;
  }
  const Path source = job.source_folder();
  const auto volume = volume_for(source);
  if (volume && volume->free_bytes < disk && !is_folder(source / "build")) {
    problems.push_back(fmt::format("The disk of {} has {} free, and the build needs about {}.",
                                   source,
                                   human_size(volume->free_bytes),
                                   human_size(disk)));
  }
  constexpr uint64_t k_toolkit = 6'000'000'000; // the installer, and what comes out of it
  const auto cache = volume_for(cache_directory());
  if (cache && cache->free_bytes < k_toolkit && job.will_fetch(Part::cuda)) {
    problems.push_back(
      fmt::format("The disk of {} has {} free, and CUDA needs about {}. OLDFLAME_CACHE moves it.",
                  cache_directory(),
                  human_size(cache->free_bytes),
                  human_size(k_toolkit)));
  }
  if (available_memory() < k_memory) {
    problems.push_back(
      fmt::format("Only {} of memory is free, and one compiler can need {}. Close other programs.",
                  human_size(available_memory()),
                  human_size(k_memory)));
  }
  if (job.machine.os == Os::windows && !job.beside
      && to_text(source).size() > k_longest_source_path) {
    problems.push_back(fmt::format("{} is over {} characters long, so files inside it would pass "
                                   "Windows's limit of 260. {} a short folder.",
                                   source,
                                   k_longest_source_path,
                                   job.options.source ? "Move it to" : "Set OLDFLAME_CACHE to"));
  }
}

} // namespace

Strings
find_problems(const BuildJob& job)
{
  Strings problems;
  for (const auto check : {check_nvidia,
                           check_math_libraries,
                           check_tools,
                           check_python,
                           check_sources,
                           check_resources}) {
    check(job, problems);
  }
  return problems;
}

Result<>
try_one_kernel(const Catalog& catalog, const BuildJob& job, const Variables& environment)
{
  // <functional> is where toolkits and host compilers most often disagree, and <cmath> where a
  // toolkit and the C library do. Early Visual Studio 16.9 breaks std::ceil of a float.
  const Path folder = job.work_folder();
  TRY(write_file(folder / "trial.cu",
                 "#include <cmath>\n#include <functional>\n"
                 "__global__ void round_up(float* value) { *value = std::ceil(*value); }\n"));
  Command nvcc = {.program = job.parts.cuda->folder / "bin" / executable_name("nvcc"),
                  .arguments = {"--fatbin", "trial.cu", "-o", "trial.fatbin"},
                  .environment = environment,
                  .folder = folder};
  if (job.machine.os == Os::windows) {
    // As in PyTorch's build, or nvcc would enter Visual Studio's environment again.
    nvcc.arguments.emplace_back("--use-local-env");
  } else {
    append(nvcc.arguments, {"-ccbin", to_text(job.parts.compiler->path)});
  }
  const auto devices = devices_of(catalog, job.machine);
  for (const Device& device : devices) {
    append(nvcc.arguments,
           {"-gencode", fmt::format("arch=compute_{0},code=sm_{0}", device.arch.number)});
  }
  TRY(remove_entry(folder / "trial.fatbin"));
  if (auto compiled = run_checked(nvcc, "a trial kernel does not compile: nvcc"); !compiled) {
    TRY(check_interrupt());
    if (job.machine.os != Os::windows && !job.uses(Part::compiler)) {
      compiled.error().message +=
        "\n  If the system's GCC or its headers are too new, add --compiler conda-forge.";
    }
    return Unexpected(compiled.error());
  }
  TRY_ASSIGN(const LibrarySet library_set, read_library_set(catalog, {folder / "trial.fatbin"}));
  if (const OverallVerdict judged = judge(library_set, devices); judged.verdict != Verdict::runs) {
    return failure("the card would not load what this nvcc makes. {}", join(judged.reasons, " "));
  }
  return {};
}

} // namespace oldflame

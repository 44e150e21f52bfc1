#include "compile/outline.hpp"

#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/quoting.hpp"
#include "compile/compiler.hpp"
#include "compile/packages.hpp"

namespace oldflame {
namespace {

Strings
prerequisites_of(const BuildJob& job)
{
  Strings needed;
  if (job.machine.os == Os::windows && !job.parts.compiler) {
    needed.push_back(studio_for(job));
  }
  for (const BuildTarget& package : packages_of(job)) {
    Strings programs = package.programs;
    if (!package.repository.empty()) {
      programs.emplace_back("git");
    }
    for (const std::string& program : programs) {
      if (!job.is_here() || find_programs(program).empty()) {
        add_once(needed, program);
      }
    }
  }
  if (!job.uses(Part::cuda)) {
    needed.push_back(
      fmt::format("CUDA {}, from NVIDIA's toolkit archive", job.key().cuda.series()));
  }
  if (!job.uses(Part::cudnn) && !job.options.without.contains(Part::cudnn)) {
    needed.push_back(fmt::format("cuDNN for CUDA {}, from NVIDIA", job.key().cuda.series()));
  }
  return needed;
}

std::string
wheel_name_of(const BuildJob& job)
{
  const std::string python =
    fmt::format("cp{}{}", job.python_version.part(0), job.python_version.part(1));
  return fmt::format("torch-{0}-{1}-{1}{2}-{3}.whl",
                     job.version_of(job.key().torch),
                     python,
                     job.python_version < Version(3, 8) ? "m" : "", // its ABI flag, until then
                     job.machine.os == Os::windows ? "win_amd64" : "linux_x86_64");
}

void
add_sizes(const BuildJob& job, BuildOutline& outline)
{
  constexpr uint64_t k_unpacked_ratio = 3;        // measured on conda-forge's CUDA and cuDNN
  constexpr uint64_t k_installer = 3'000'000'000; // NVIDIA's are 2.4 to 5 GB
  constexpr uint64_t k_wheel = 2'000'000'000;     // with NVIDIA's libraries
  constexpr uint64_t k_extension_tools = 300'000'000;
  constexpr uint64_t k_debug_ratio = 3;
  for (const Supply& supply : job.parts.missing) {
    if (!supply.local.empty()) {
      outline.disk_bytes += file_status(supply.local).size * k_unpacked_ratio;
      continue;
    }
    uint64_t size = supply.source.size;
    if (size == 0 && supply.source.part == Part::cuda) {
      size = k_installer;
    }
    outline.is_download_known = outline.is_download_known && size > 0;
    outline.download_bytes += size;
    outline.disk_bytes += size * k_unpacked_ratio;
  }
  if (job.beside) {
    outline.disk_bytes += k_extension_tools;
    return;
  }
  const BuildCost& cost = job.rules->cost_of(job.key());
  if (!job.options.source && !(job.is_here() && is_folder(job.source_folder()))) {
    outline.download_bytes += cost.source_bytes;
  }
  outline.disk_bytes += cost.tree_bytes * (job.options.debug ? k_debug_ratio : 1) + k_wheel;
}

void
add_duration(const BuildJob& job, BuildOutline& outline)
{
  constexpr uint64_t k_unknown_computer = 4;
  constexpr uint64_t k_minutes_per_companion = 15;
  constexpr uint64_t k_usual_extension_files = 20;
  constexpr uint64_t k_seconds_per_file = 45;
  constexpr uint64_t k_serial_minutes = 10; // configuring, generating, linking and bundling
  outline.jobs = job.options.jobs.value_or(job.is_here() ? local_jobs() : k_unknown_computer);
  // Nearly all of a file's time goes on PyTorch's headers. Without Ninja they are compiled one at a
  // time.
  for (const ExtensionSource& extension : job.options.extensions) {
    const uint64_t files = extension.address.empty()
                             ? source_files(extension.folder, {".cu", ".cpp", ".cc"}).size()
                             : k_usual_extension_files;
    static const Pattern k_no_ninja(R"(use_ninja\s*=\s*False)");
    const bool is_serial = k_no_ninja.is_in(read_file(extension.folder / "setup.py").value_or(""));
    outline.minutes += 1 + files * k_seconds_per_file / 60 / (is_serial ? 1 : outline.jobs);
  }
  if (job.beside) {
    return;
  }
  const BuildCost& cost = job.rules->cost_of(job.key());
  const uint64_t further_cards = split(job.arch_list(), ';').size() - 1;
  const uint64_t work = cost.minutes + further_cards * cost.minutes_per_card
                        + job.companions.size() * k_minutes_per_companion;
  outline.minutes += work / outline.jobs + k_serial_minutes;
}

void
add_package_steps(const BuildJob& job, const BuildTarget& package, Strings& steps)
{
  if (package.repository.empty()) {
    steps.push_back(fmt::format("Use the source in {}", package.source));
  } else {
    steps.push_back(
      fmt::format("Clone {} of {}, with its submodules", package.tag, package.repository));
  }
  if (package.is_pytorch) {
    for (const SourceFix* fix : job.fixes()) {
      steps.push_back(fmt::format("Edit {}. {}", fix->file, fix->why));
    }
  }
  steps.push_back(fmt::format(
    "Compile {}, with `python {}`", package.name, join(package.arguments_for("dist"), " ")));
  if (job.options.bundle && !job.options.develop) {
    steps.emplace_back(
      "Check that it has code for the card, and copy the libraries that it needs into the wheel");
  } else {
    steps.emplace_back("Check that it has code for the card");
  }
}

Strings
steps_of(const BuildJob& job)
{
  Strings steps;
  for (const Supply& supply : job.parts.missing) {
    steps.push_back(describe(supply, job.is_here() ? "into the cache" : "unless it is installed"));
  }
  std::string compiler = job.machine.os == Os::windows ? "Visual Studio's compiler" : "GCC";
  if (job.parts.compiler) {
    compiler += " " + job.parts.compiler->version.text();
  }
  steps.push_back(fmt::format("Compile a trial kernel with CUDA {} and {}",
                              job.parts.cuda ? job.parts.cuda->version : job.key().cuda,
                              compiler));
  steps.push_back(
    fmt::format("Install the Python packages that the build needs into {}",
                job.options.develop ? "that Python" : "an environment of the build's own"));
  for (const BuildTarget& package : packages_of(job)) {
    add_package_steps(job, package, steps);
  }
  return steps;
}

} // namespace

BuildOutline
outline_of(const BuildJob& job)
{
  BuildOutline outline;
  outline.prerequisites = prerequisites_of(job);
  add_sizes(job, outline);
  add_duration(job, outline);
  if (!job.options.develop && !job.beside) {
    outline.wheel = wheel_name_of(job);
  }
  outline.steps = steps_of(job);
  return outline;
}

std::string
rough_duration(uint64_t minutes)
{
  const uint64_t least = minutes * 2 / 3;
  const uint64_t most = minutes * 3 / 2;
  if (minutes < 12) {
    return fmt::format("{} to {} minutes", std::max<uint64_t>(least, 1), most + 1);
  }
  if (least < 50) {
    return fmt::format(
      "{} to {} minutes", std::max<uint64_t>(least / 10, 1) * 10, (most + 9) / 10 * 10);
  }
  return fmt::format("{} to {} hours", (least + 30) / 60, (most + 59) / 60);
}

} // namespace oldflame

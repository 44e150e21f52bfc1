#include "compile/finish.hpp"

#include "base/url.hpp"
#include "compile/libraries.hpp"
#include "compile/source.hpp"
#include "python/environment.hpp"
#include "rewrite/bundle.hpp"

namespace oldflame {
namespace {

// It names no folder of the machine, and so no user.
Json
build_note(const BuildJob& job, const CompiledWheel& compiled)
{
  const bool is_pytorch = compiled.is_pytorch;
  Strings fixes;
  if (is_pytorch) {
    std::ranges::transform(job.fixes(), std::back_inserter(fixes), &SourceFix::id);
  }
  Strings parts;
  for (const Part part : {Part::cudnn, Part::mkl, Part::magma}) {
    if (job.parts.folders.contains(part)) {
      parts.push_back(job.rules->downloads.parts.at(part).id);
    }
  }
  const bool is_cloned = is_pytorch && !job.options.source;
  // PyTorch picks its vector code at run time, unless the compiler is told otherwise.
  const std::string flags = join(job.options.variables, " ") + environment_variable("CXXFLAGS");
  const bool is_tuned =
    contains(flags, "-march") || contains(flags, "-mavx") || contains(flags, "/arch");
  return {
    {"cpu_features", is_tuned || !is_pytorch ? Json() : Json::array()},
    {"build",
     {{"repository",
       is_cloned ? Json(without_passwords(job.rules->repositories.at("torch"))) : Json()},
      {"tag", is_cloned ? Json(job.source().tag) : Json()},
      {"commit", or_null(commit_of(compiled.source))},
      {"fixes", fixes},
      {"forced", job.is_forced()},
      {"debug", job.options.debug},
      {"compiler",
       fmt::format(
         "{} {}", job.machine.os == Os::windows ? "MSVC" : "GCC", job.parts.compiler->version)},
      {"cudnn", job.parts.cudnn ? Json(job.parts.cudnn->version.text()) : Json()},
      {"with", parts}}}};
}

} // namespace

Result<Path>
finish_wheel(const Catalog& catalog,
             const BuildJob& job,
             const CompiledWheel& compiled,
             const Path& output,
             Progress& progress)
{
  Paths beside = compiled.earlier;
  if (const auto torch = job.beside ? find_torch(*job.beside) : std::nullopt) {
    beside = library_folders(*job.beside, torch->folder);
  }
  const BundleRequest request = {.wheel = compiled.wheel,
                                 .output = output,
                                 .search = library_search(job, compiled.python),
                                 .beside = beside,
                                 .origin = build_note(job, compiled),
                                 .copy_libraries = job.options.bundle,
                                 .nvidia_packages = job.options.nvidia_packages};
  TRY_ASSIGN(const Bundled bundled, bundle_wheel(catalog, request, progress));
  if (!bundled.dependencies.missing.empty()) {
    return failure("{} was compiled, but cannot be made self-contained without:\n{}  Run the same "
                   "command with --search DIR or --no-bundle; it will not compile again.",
                   compiled.wheel.filename(),
                   describe_missing(bundled.dependencies));
  }
  return bundled.output;
}

} // namespace oldflame

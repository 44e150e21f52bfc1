#include "compile/packages.hpp"

#include "base/files.hpp"

namespace oldflame {
namespace {

const Strings&
arguments_of(const FrontEnd& front_end, const BuildJob& job)
{
  return job.options.develop ? front_end.develop : front_end.wheel;
}

BuildTarget
pytorch_package(const BuildJob& job)
{
  BuildTarget package = {.name = "PyTorch",
                         .is_pytorch = true,
                         .source = job.source_folder(),
                         .arguments = arguments_of(job.rules->front_end_for(job.key()), job)};
  if (!job.options.source) {
    package.repository = job.rules->repositories.at("torch");
    package.tag = job.source().tag;
  }
  return package;
}

BuildTarget
extension_package(const BuildJob& job, std::string name, Path source, std::string version)
{
  // Without FORCE_CUDA they would look for a card, and there may be none.
  return {.name = std::move(name),
          .source = std::move(source),
          .arguments = arguments_of(job.rules->front_ends.back(), job),
          .variables = {{"FORCE_CUDA", "1"}, {"BUILD_VERSION", std::move(version)}}};
}

BuildTarget
companion_package(const BuildJob& job, const std::string& name)
{
  const Version& release = job.route.recipe.requirements.matching.at(name);
  BuildTarget package = extension_package(
    job, name, job.work_folder() / fmt::format("{}-{}", name, release), job.version_of(release));
  package.repository = job.rules->repositories.at(name);
  package.tag = "v" + release.text();
  for (const CompanionRule& rule : job.rules->companions) {
    if (rule.package != name || !job.fits(rule.scope, rule.beside)) {
      continue;
    }
    if (!rule.tag.empty()) {
      package.tag = rule.tag;
    }
    if (!rule.note.empty()) {
      package.notes.push_back(rule.note);
    }
    std::ranges::transform(rule.variables, std::back_inserter(package.variables), Variable::parse);
    append(package.programs, rule.programs);
    append(package.hidden_programs, rule.hides);
  }
  if (const auto images = job.parts.folders.find(Part::images); images != job.parts.folders.end()) {
    const Path& home = images->second;
    append(package.variables,
           {{.name = "TORCHVISION_INCLUDE", .value = to_text(home / "include")},
            {.name = "TORCHVISION_LIBRARY", .value = to_text(home / "lib")},
            {.name = "PATH", .value = to_text(home / "bin"), .prepends = true}}); // libpng-config
  }
  return package;
}

BuildTarget
package_from(const BuildJob& job, const ExtensionSource& source)
{
  BuildTarget package = extension_package(job, source.name, source.folder, "");
  if (!source.address.empty() || !is_file(source.folder / "setup.py")) {
    package.arguments = {"-m", "pip", "wheel", "--no-deps", "--wheel-dir", "{}"};
    if (job.options.develop) {
      package.arguments = {"-m", "pip", "install", "--no-deps", "--editable"};
    }
    package.arguments.push_back(source.address.empty() ? "." : source.address);
    append(package.arguments, {"--no-build-isolation", "--no-cache-dir", "--verbose"});
  }
  if (const KnownExtension* known = job.rules->extensions.find(source.name, source.version)) {
    std::ranges::transform(
      known->variables, std::back_inserter(package.variables), Variable::parse);
    package.must_have_code = true;
  }
  // Python's own flags ask for debugging information, which takes a third of the time.
  if (job.machine.os != Os::windows && !job.options.debug) {
    package.variables.push_back({"CPPFLAGS", "-g0 " + environment_variable("CPPFLAGS")});
  }
  std::ranges::transform(
    job.options.variables, std::back_inserter(package.variables), Variable::parse);
  if (source.address.starts_with("git+") || contains(source.address, " git+")) {
    package.programs = {"git"};
  }
  return package;
}

} // namespace

Strings
BuildTarget::arguments_for(const Path& folder) const
{
  Strings filled = arguments;
  std::ranges::replace(filled, std::string("{}"), to_text(folder));
  return filled;
}

std::vector<BuildTarget>
packages_of(const BuildJob& job)
{
  std::vector<BuildTarget> packages;
  if (!job.beside) {
    packages.push_back(pytorch_package(job));
  }
  for (const std::string& name : job.companions) {
    packages.push_back(companion_package(job, name));
  }
  for (const ExtensionSource& source : job.options.extensions) {
    packages.push_back(package_from(job, source));
  }
  return packages;
}

} // namespace oldflame

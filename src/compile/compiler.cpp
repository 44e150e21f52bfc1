#include "compile/compiler.hpp"

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/quoting.hpp"
#include "compile/libraries.hpp"

namespace oldflame {
namespace {

// The system's own GCCs are of no use if its C library's headers clash with the toolkit's.
bool
takes_system_gcc(const BuildJob& job)
{
  const auto glibc = host_os_version();
  const bool clashes = std::ranges::any_of(job.rules->glibc_clashes, [&](const GlibcClash& row) {
    return row.scope.covers(job.key()) && glibc && row.glibc.allows(*glibc);
  });
  return job.machine.os != Os::windows && !job.options.fetches_compiler && !clashes;
}

// Those of a Visual Studio or of unpacked build tools, by its folder or a script in there.
void
add_toolsets(const Path& place, std::vector<HostCompiler>& found)
{
  Path folder = place;
  while (toolsets_in(folder).empty() && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  // Microsoft's own, then those of portable-msvc.py, PortableBuildTools and msvcup.
  const Paths scripts = {to_lower(to_text(place.extension())) == ".bat" ? place : Path(),
                         folder / "VC" / "Auxiliary" / "Build" / "vcvarsall.bat",
                         folder / "setup_x64.bat",
                         folder / "devcmd.bat",
                         folder / "vcvars-x64.bat"};
  std::vector<Version> toolsets = toolsets_in(folder);
  Path script = scripts[1];
  if (const auto own = std::ranges::find_if(scripts, is_file); own != scripts.end()) {
    script = *own;
  }
  if (script.filename() != scripts[1].filename() && toolsets.size() > 1) {
    toolsets = {toolsets.back()}; // only Microsoft's can be told which
  }
  for (const Version& toolset : toolsets) {
    found.push_back({toolset, script});
  }
}

std::vector<HostCompiler>
installed_toolsets(const BuildJob& job)
{
  std::vector<HostCompiler> found;
  if (job.options.compiler) {
    add_toolsets(*job.options.compiler, found);
    return found;
  }
  if (const auto entered = entered_toolset()) {
    found.push_back({*entered, {}});
  }
  for (const VisualStudio& studio : job.parts.installed.visual_studios) {
    add_toolsets(studio.installation.folder, found);
  }
  if (const std::string open = environment_variable("VSINSTALLDIR"); !open.empty()) {
    add_toolsets(to_path(open), found);
  }
  return found;
}

std::vector<HostCompiler>
installed_compilers(const BuildJob& job)
{
  if (job.machine.os == Os::windows) {
    return installed_toolsets(job);
  }
  std::vector<HostCompiler> found;
  Paths folders = takes_system_gcc(job) ? search_path() : Paths();
  if (job.parts.folders.contains(Part::compiler)) {
    folders.push_back(job.parts.folders.at(Part::compiler) / "bin");
  }
  const auto gccs = job.options.compiler ? query_gccs({*job.options.compiler}) : find_gccs(folders);
  found.reserve(found.size() + gccs.size());
  for (const Installation& gcc : gccs) {
    found.push_back({gcc.version, gcc.folder});
  }
  return found;
}

std::string
msvc_advice(const BuildJob& job, const VersionSpec& wanted)
{
  for (const ToolsetComponent& offer : job.rules->toolsets) {
    for (const VisualStudio& studio : job.parts.installed.visual_studios) {
      if (wanted.allows(offer.toolset) && studio.installation.version >= offer.visual_studio) {
        const Path installer = to_path(environment_variable("ProgramFiles(x86)"))
                               / "Microsoft Visual Studio" / "Installer" / "vs_installer.exe";
        return fmt::format("Add toolset {} with:\n    {}",
                           offer.toolset,
                           shell_command(Os::windows,
                                         {to_text(installer),
                                          "modify",
                                          "--installPath",
                                          to_text(studio.installation.folder),
                                          "--add",
                                          offer.component}));
      }
    }
  }
  return fmt::format("Install {}, or name portable build tools with --compiler.", studio_for(job));
}

} // namespace

std::optional<HostCompiler>
find_compiler(const BuildJob& job)
{
  const VersionSpec wanted = job.compilers();
  auto compilers = installed_compilers(job);
  std::erase_if(compilers,
                [&](const HostCompiler& compiler) { return !wanted.allows(compiler.version); });
  if (compilers.empty()) {
    return std::nullopt;
  }
  if (compilers.front().path.empty()) { // the user has opened its prompt
    return compilers.front();
  }
  return std::ranges::max(compilers, {}, &HostCompiler::version);
}

std::optional<uint32_t>
gcc_to_fetch(const BuildJob& job)
{
  const auto runtime = job.is_here() ? system_glibcxx() : std::nullopt;
  const VersionSpec wanted = job.compilers();
  std::optional<uint32_t> oldest;
  for (const FetchableGcc& gcc : job.rules->gccs) {
    if (wanted.allows(gcc.version)) {
      oldest = gcc.version.part(0);
      if (!runtime || gcc.glibcxx <= *runtime) {
        break;
      }
    }
  }
  return oldest;
}

std::string
runtime_note(const BuildJob& job)
{
  const auto here = system_glibcxx();
  if (!here) {
    return "";
  }
  const auto answer =
    run_checked({job.parts.compiler->path, {"-print-file-name=libstdc++.so"}}, "g++");
  const auto linked = glibcxx_of(to_path(trim(answer.value_or(""))));
  if (linked <= here) {
    return "";
  }
  return fmt::format("This GCC has a newer libstdc++ (GLIBCXX_{}) than this system ({}), so the "
                     "wheel may load only in a Python from conda-forge, which brings its own.",
                     *linked,
                     *here);
}

std::string
studio_for(const BuildJob& job)
{
  const VersionSpec wanted = job.compilers();
  for (const StudioEdition& studio : job.rules->studios) {
    if (wanted.allows(studio.toolset)) {
      return fmt::format("{} with \"Desktop development with C++\" (its free Build Tools will do)",
                         studio.name);
    }
  }
  return fmt::format("Visual Studio with \"Desktop development with C++\" and an MSVC toolset {}",
                     wanted.text());
}

std::string
compiler_advice(const BuildJob& job)
{
  const VersionSpec wanted = job.compilers();
  const bool is_windows = job.machine.os == Os::windows;
  Strings found;
  for (const HostCompiler& compiler : installed_compilers(job)) {
    add_once(found, compiler.version.text());
  }
  std::string advice = "Add --compiler conda-forge to fetch one, or name your own with --compiler.";
  if (is_windows) {
    advice = msvc_advice(job, wanted);
  }
  return fmt::format("PyTorch {} and CUDA {} need {} {}, and {}. {}",
                     job.key().torch,
                     job.parts.cuda ? job.parts.cuda->version : job.key().cuda,
                     is_windows ? "an MSVC toolset" : "GCC",
                     wanted.text(),
                     found.empty() ? "there is none" : "there is only " + join_prose(found, "and"),
                     advice);
}

Path
c_compiler_for(const Path& gxx)
{
  std::string name = to_text(gxx.filename());
  const size_t at = name.rfind("++");
  if (at == std::string::npos || at == 0) {
    return gxx;
  }
  name.replace(at - 1, 3, name[at - 1] == 'g' ? "gcc" : "cc");
  return gxx.parent_path() / to_path(name);
}

Strings
vcvars_arguments(const HostCompiler& compiler)
{
  return {"x64", "-vcvars_ver=" + compiler.version.text()};
}

Result<Variables>
enter_msvc(const HostCompiler& compiler, const Path& scratch)
{
  if (compiler.path.empty()) {
    return Variables();
  }
  // The path goes in through a variable, and the script by a plain name, so that cmd.exe reads
  // neither as commands. /u makes `set` print UTF-16.
  TRY(write_file(
    scratch / "enter-msvc.bat",
    fmt::format("@call \"%OLDFLAME_VCVARS%\" {} 1>&2\r\n@if errorlevel 1 exit /b 1\r\n@set\r\n",
                join(vcvars_arguments(compiler), " "))));
  TRY_ASSIGN(
    const std::string printed,
    run_checked({.program = to_path(environment_variable("SystemRoot")) / "System32" / "cmd.exe",
                 .arguments = {"/d", "/u", "/v:off", "/c", ".\\enter-msvc.bat"},
                 .environment = {{"OLDFLAME_VCVARS", to_text(compiler.path)},
                                 {"VSCMD_VER", ""},
                                 {"VCToolsVersion", ""}},
                 .folder = scratch},
                to_text(compiler.path)));
  Variables variables;
  TRY_ASSIGN(const std::string text, decode_text(printed, Encoding::utf16_little)); // as /u asks
  for (const auto line : lines(text)) {
    if (const size_t equals = line.find('='); equals != std::string_view::npos && equals > 0) {
      variables[to_upper(line.substr(0, equals))] = line.substr(equals + 1);
    }
  }
  return variables;
}

} // namespace oldflame

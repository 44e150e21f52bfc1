#include "machine/toolchain.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "base/system.hpp"
#include "machine/inventory.hpp"

namespace oldflame {
namespace {

// The number in "#define NAME 123".
std::optional<uint64_t>
defined_number(std::string_view header, std::string_view name)
{
  for (const auto line : lines(header)) {
    const auto words = contains(line, name) ? tokens(line) : std::vector<std::string_view>();
    if (words.size() >= 3 && words[0] == "#define" && words[1] == name) {
      return parse_number(words[2]);
    }
  }
  return std::nullopt;
}

Paths
folders_named_by(std::initializer_list<const char*> variables)
{
  Paths folders;
  for (const char* variable : variables) {
    if (const std::string value = environment_variable(variable); !value.empty()) {
      folders.push_back(absolute_path(to_path(value)));
    }
  }
  return folders;
}

// Those of the folders that have a version, each once.
std::vector<Installation>
installations_in(const Paths& folders, std::optional<Version> (*version_in)(const Path&))
{
  std::vector<Installation> found;
  Paths seen;
  for (const Path& folder : folders) {
    if (!has(seen, real_path(folder))) {
      seen.push_back(real_path(folder));
      if (const auto version = version_in(folder)) {
        found.push_back({folder, *version});
      }
    }
  }
  return found;
}

std::vector<VisualStudio>
find_visual_studios()
{
  for (const Path& vswhere : vswhere_programs()) {
    // "-products *" takes in the Build Tools, which have no IDE.
    const auto answer = run_checked({.program = vswhere,
                                     .arguments = {"-products", "*", "-format", "json", "-utf8"},
                                     .timeout = std::chrono::seconds(30)},
                                    "vswhere");
    if (auto studios = answer.and_then(read_visual_studios)) {
      return std::move(*studios);
    }
  }
  return {};
}

} // namespace

std::optional<Version>
cuda_version_in(const Path& home)
{
  if (!is_file(home / "bin" / executable_name("nvcc"))) {
    return std::nullopt;
  }
  // Up to 11.0 version.txt has the full number, which matters: 10.1.105 and 10.1.243 take
  // different compilers. Later there is version.json, and distributions may have neither.
  const std::string text = read_file(home / "version.txt").value_or("");
  if (const auto words = tokens(text); words.size() >= 3) {
    return Version::parse_prefix(words[2]); // "CUDA Version 10.1.243"
  }
  const auto listed =
    read_json(read_file(home / "version.json").value_or(""),
              [](const Json& json) { return json.at("cuda").at("version").get<std::string>(); });
  if (const auto version = Version::parse(listed.value_or(""))) {
    return version;
  }
  const auto number =
    defined_number(read_file(home / "include" / "cuda.h").value_or(""), "CUDA_VERSION");
  return number ? Version::parse(fmt::format("{}.{}", *number / 1000, *number % 1000 / 10))
                : std::nullopt;
}

std::optional<Version>
cudnn_version_in(const Path& include_folder)
{
  for (const char* name : {"cudnn_version.h", "cudnn.h"}) {
    const std::string header = read_file(include_folder / name).value_or("");
    if (const auto major = defined_number(header, "CUDNN_MAJOR")) {
      return Version::parse(fmt::format("{}.{}.{}",
                                        *major,
                                        defined_number(header, "CUDNN_MINOR").value_or(0),
                                        defined_number(header, "CUDNN_PATCHLEVEL").value_or(0)));
    }
  }
  return std::nullopt;
}

std::vector<Version>
toolsets_in(const Path& folder)
{
  std::vector<Version> toolsets;
  for (const Path& toolset : list_folders(folder / "VC" / "Tools" / "MSVC")) {
    const auto version = Version::parse(to_text(toolset.filename()));
    if (version && is_file(toolset / "bin" / "Hostx64" / "x64" / "cl.exe")) {
      toolsets.push_back(*version);
    }
  }
  std::ranges::sort(toolsets);
  return toolsets;
}

std::optional<Version>
entered_toolset()
{
  static const Pattern k_place(R"((?i)/([\d.]+)/bin/Hostx\d\d/x64/+cl\.exe$)");
  const Paths compilers = find_programs("cl");
  if (compilers.empty() || environment_variable("INCLUDE").empty()) {
    return std::nullopt;
  }
  return Version::parse(k_place.group(to_portable_text(compilers.front().lexically_normal())));
}

Result<std::vector<VisualStudio>>
read_visual_studios(std::string_view vswhere_answer)
{
  return read_json(vswhere_answer, [](const Json& json) {
    std::vector<VisualStudio> studios;
    for (const Json& instance : json) {
      VisualStudio studio = {
        instance.value("displayName", "Visual Studio"),
        {to_path(instance.at("installationPath").get<std::string>()),
         Version::parse(instance.value("installationVersion", "")).value_or(Version(0, 0))},
        {}};
      studio.toolsets = toolsets_in(studio.installation.folder);
      studios.push_back(std::move(studio));
    }
    return studios;
  });
}

std::vector<Installation>
query_gccs(const Paths& programs)
{
  return installations_in(programs, [](const Path& program) {
    // Before GCC 7 only the second option is known, and gives the whole version.
    return Version::parse(
      trim(run_checked({program, {"-dumpfullversion", "-dumpversion"}}, "g++").value_or("")));
  });
}

std::vector<Installation>
find_gccs(const Paths& folders)
{
  Paths programs;
  for (const Path& folder : folders) {
    for (const auto& entry : list_directory(folder)) {
      if ((entry.name == "g++" || entry.name.starts_with("g++-")
           || entry.name.ends_with("-conda-linux-gnu-g++"))
          && real_path(folder / entry.name).filename() != "ccache") {
        programs.push_back(folder / entry.name);
      }
    }
  }
  return query_gccs(programs);
}

Toolchain
find_toolchain()
{
  Paths homes = folders_named_by({"CUDA_HOME", "CUDA_PATH"});
  append(homes, usual_cuda_homes());
  for (const Path& nvcc : find_programs("nvcc")) {
    homes.push_back(real_path(nvcc).parent_path().parent_path());
  }
  Toolchain toolchain = {installations_in(homes, cuda_version_in), {}, find_visual_studios()};

  // cuDNN came as an archive, to be copied into a toolkit or left where PyTorch's build is told.
  Paths includes = folders_named_by({"CUDNN_INCLUDE_DIR"});
  append(homes, folders_named_by({"CUDNN_ROOT_DIR", "CUDNN_ROOT", "CUDNN_PATH"}));
  for (const Path& home : homes) {
    includes.push_back(home / "include");
  }
  append(includes, usual_cudnn_include_folders());
  toolchain.cudnn = installations_in(includes, cudnn_version_in);
  return toolchain;
}

} // namespace oldflame

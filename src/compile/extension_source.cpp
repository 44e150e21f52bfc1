#include "compile/extension_source.hpp"

#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/toml.hpp"
#include "python/requirements.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

// One that is malformed is left for the build to report.
void
read_project_table(const Path& file, ExtensionSource& source)
{
  toml::table project;
  try {
    project = toml::parse(read_file(file).value_or(""));
  } catch (const toml::parse_error&) {
    return;
  }
  source.name = project["project"]["name"].value_or(source.name);
  source.version = project["project"]["version"].value_or(source.version);
  const toml::array* required = project["build-system"]["requires"].as_array();
  if (required == nullptr) {
    return;
  }
  for (const toml::node& node : *required) {
    const std::string line = node.value_or("");
    const auto requirement = Requirement::parse(line);
    const std::string name = requirement ? requirement->name : "";
    if (name == "torch") {
      source.needs_torch = true;
    } else if (!name.empty() && !has(Strings{"torchvision", "torchaudio", "numpy"}, name)) {
      source.build_requirements.push_back(line);
    }
  }
}

} // namespace

ExtensionSource
read_extension_source(const Path& folder)
{
  // An import that is indented is one that the package can do without.
  static const Pattern k_import(R"((?m)^(?:\xEF\xBB\xBF)?(?:import (?:[\w.]+, *)*|from )torch\b)");
  static const Pattern k_name(R"((?s)\bsetup\(.*?\bname\s*=\s*["']([\w.-]+)["'])");
  const std::string setup = read_file(folder / "setup.py").value_or("");
  const std::string metadata = read_file(folder / "PKG-INFO").value_or("");
  ExtensionSource source = {.name = metadata_field(metadata, "name"),
                            .version = metadata_field(metadata, "version"),
                            .folder = folder,
                            .is_project =
                              is_file(folder / "setup.py") || is_file(folder / "pyproject.toml"),
                            .needs_torch = k_import.is_in(setup)};
  read_project_table(folder / "pyproject.toml", source);
  if (source.name.empty()) {
    source.name = k_name.group(setup);
  }
  source.name = normal_name(source.name.empty() ? to_text(folder.filename()) : source.name);
  return source;
}

Paths
source_files(const Path& folder, const Strings& endings)
{
  Paths files = files_under(folder).value_or(Paths());
  std::erase_if(files, [&](const Path& file) {
    const Path inside = file.lexically_relative(folder);
    return !has(endings, to_text(file.extension())) || has(inside, Path("third_party"))
           || has(inside, Path("site-packages"));
  });
  return files;
}

} // namespace oldflame

#include "inspect/package_libraries.hpp"

#include "base/files.hpp"

namespace oldflame {
namespace {

Paths
files_fitting(const Paths& folders, const std::string& pattern)
{
  Paths found;
  for (const Path& folder : folders) {
    for (const DirectoryEntry& entry : list_directory(folder)) {
      if (matches_glob(entry.name, pattern)) {
        found.push_back(folder / to_path(entry.name));
      }
    }
    if (!found.empty()) {
      break;
    }
  }
  return found;
}

Paths
pips_library_folders(const Path& site_packages)
{
  Paths folders = {site_packages / "torch" / "lib"};
  for (const Path& package : list_folders(site_packages / "nvidia")) {
    append(folders, {package / "lib", package / "bin"});
  }
  return folders;
}

Paths
systems_library_folders(const Interpreter& python)
{
  if (host_os() == Os::windows) {
    Paths folders = search_path();
    append(folders, {python.prefix / "Library" / "bin", python.executable.parent_path()});
    return folders;
  }
  Paths folders = {python.prefix / "lib",
                   "/usr/lib/x86_64-linux-gnu",
                   "/usr/lib64",
                   "/usr/lib",
                   "/usr/local/cuda/lib64",
                   "/opt/cuda/lib64"};
  const std::string named = environment_variable("LD_LIBRARY_PATH");
  for (const auto folder : tokens(named, ":")) {
    folders.push_back(to_path(folder));
  }
  return folders;
}

} // namespace

Strings
library_files_in(const Path& site_packages, const Strings& patterns)
{
  const Paths folders = pips_library_folders(site_packages);
  Strings files;
  for (const std::string& pattern : patterns) {
    for (const Path& file : files_fitting(folders, pattern)) {
      files.push_back(to_portable_text(file.lexically_relative(site_packages)));
    }
  }
  return files;
}

std::string
missing_library_file(const Interpreter& python, const Strings& patterns)
{
  Paths folders = pips_library_folders(python.site_packages);
  append(folders, systems_library_folders(python));
  for (const std::string& pattern : patterns) {
    if (files_fitting(folders, pattern).empty()) {
      return pattern;
    }
  }
  return "";
}

Result<std::vector<PackageWithoutLibrary>>
libraries_lacking(const Catalog& catalog,
                  const Machine& machine,
                  const Interpreter& python,
                  const std::optional<Version>& torch,
                  const std::optional<Version>& cuda)
{
  TRY_ASSIGN(const PackageTable table, load_package_table());
  std::vector<PackageWithoutLibrary> found;
  if (python.is_conda) { // its builds are other than PyPI's, and conda sees to their libraries
    return found;
  }
  for (const InstalledPackage& package : installed_packages(python.prefix, python.site_packages)) {
    if (table.package(package.name) == nullptr) {
      continue;
    }
    const PackageSupport support = release_may_serve(
      table, package_query(catalog, machine, package.name, torch, cuda), package.version);
    const std::string file =
      support.libraries.empty() ? "" : missing_library_file(python, support.library_files);
    if (!file.empty()) {
      found.push_back({package, file});
    }
  }
  return found;
}

} // namespace oldflame

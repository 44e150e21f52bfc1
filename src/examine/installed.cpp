#include "examine/installed.hpp"

#include "base/pattern.hpp"
#include "python/environment.hpp"
#include "rewrite/dependencies.hpp"

namespace oldflame {
namespace {

// What `bundle` would find missing from the libraries that `import torch` loads. Throws
// ThrownError.
Strings
missing_libraries(const Catalog& catalog,
                  const BundleRules& rules,
                  const Path& torch,
                  const Paths& folders,
                  const Path& prefix)
{
  const auto open = [&](const std::string& path) {
    return std::make_unique<FileSource>(torch / "lib" / to_path(path));
  };
  WheelContents wheel_contents;
  wheel_contents.library_set.has_pytorch = true;
  for (const auto& entry : list_directory(torch / "lib")) {
    if (!may_hold_code(entry.name) || !is_file(torch / "lib" / to_path(entry.name))) {
      continue;
    }
    run_with_context(entry.name, [&] {
      if (const auto linkage = read_linkage(*open(entry.name))) {
        wheel_contents.files.push_back({entry.name, *linkage});
      }
    });
  }
  if (wheel_contents.files.empty()) {
    return {};
  }
  DependencyQuery query = {wheel_contents, {}, {}, open};
  query.judges_code = false;
  query.search.folders = {prefix, prefix / "lib", prefix / "bin", prefix / "Library" / "bin"};
  for (const Path& folder : folders) {
    if (folder != prefix) {
      for (const Path& package : list_folders(folder)) {
        append(query.search.folders, {package / "lib", package / "bin"});
      }
    }
    query.search.folders.push_back(folder);
  }
  append(query.search.folders, list_folders(torch.parent_path() / "cusparselt"));
  if (wheel_contents.files[0].linkage.is_windows == (host_os() == Os::windows)) {
    add_loader_places(query.search);
  }
  Strings missing;
  for (const MissingLibrary& library : find_dependencies(catalog, rules, query).missing) {
    missing.push_back(describe({library.name, library.needed_by, {}}));
  }
  return missing;
}

// Throws ThrownError.
void
judge_code(const Catalog& catalog,
           const Paths& folders,
           const Machine& machine,
           PythonReport& report)
{
  const auto devices = devices_of(catalog, with_driver(catalog, machine));
  if (devices.empty()) {
    report.torch = look_up_torch(catalog, machine, report.torch.version);
    return;
  }
  const LibrarySet libraries = or_throw(read_library_set(catalog, folders));
  OverallVerdict judged = judge(libraries, devices);
  report.torch = measure_torch(machine, report.torch.version, libraries, judged);
  for (size_t index = 0; index < libraries.libraries.size(); ++index) {
    const Library& library = libraries.libraries[index];
    if (judged.libraries[index].verdict == Verdict::no
        && (library.kind->layer.empty() || has(judged.failing_layers, library.kind->layer))) {
      add_once(report.failing, library.kind);
    }
  }
  report.verdict = judged.verdict;
  report.reasons = std::move(judged.reasons);
}

Result<>
judge_pytorch(const Catalog& catalog,
              const Paths& folders,
              const Machine& machine,
              PythonReport& report)
{
  TRY_ASSIGN(const BundleRules rules, load_bundle_rules());
  const auto read = catching([&] {
    judge_code(catalog, folders, machine, report);
    report.missing = missing_libraries(catalog, rules, report.torch_folder, folders, report.place);
  });
  if (!read) {
    report.unreadable = read.error().message;
    report.reasons.push_back(report.unreadable);
  }
  // conda's builds and people's own have no label.
  if (const auto cuda = torch_cuda_in(report.torch_folder)) {
    report.torch.cuda = *cuda;
  }
  return check_interrupt();
}

} // namespace

Result<PythonReport>
examine_python(const Catalog& catalog, const Interpreter& python, const Machine& machine)
{
  PythonReport report = {.python = python, .place = python.prefix};
  auto torch = find_torch(python);
  if (const Path folder = python.site_packages / "torch";
      !torch && is_file(folder / "__init__.py")) {
    const auto packages = installed_packages(python.prefix, python.site_packages);
    if (const InstalledPackage* recorded = find_package(packages, "torch")) {
      torch = {folder, recorded->version};
    }
  }
  if (torch) {
    report.torch_folder = torch->folder;
    report.torch.version = torch->version;
    TRY(judge_pytorch(catalog, library_folders(python, torch->folder), machine, report));
  }
  return report;
}

std::optional<Path>
packaged_home(const Path& folder)
{
  const Path top = is_file(folder) ? folder.parent_path() : folder; // the program itself
  for (const Path& home : {top, top / "_internal", top / "lib"}) {
    if (is_folder(home / "torch" / "lib") && !is_file(home / "setup.py")) {
      return home;
    }
  }
  return std::nullopt;
}

Result<std::optional<PythonReport>>
examine_packaged(const Catalog& catalog, const Path& folder, const Machine& machine)
{
  const auto home = packaged_home(folder);
  if (!home) {
    return std::nullopt;
  }
  PythonReport report = {.python = std::nullopt, .place = *home, .torch_folder = *home / "torch"};
  report.torch.version = torch_version_in(report.torch_folder);
  if (report.torch.version.empty()) {
    report.torch.version = "of unknown version";
  }
  TRY(judge_pytorch(catalog, {*home}, machine, report));
  return report;
}

} // namespace oldflame

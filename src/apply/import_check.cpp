#include "apply/import_check.hpp"

#include "base/embedded.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/temporary_folder.hpp"
#include "examine/package_facts.hpp"
#include "python/byte_code.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

constexpr std::string_view k_import_mark = "@oldflame ";
constexpr size_t k_longest_reason = 300;

// Its modules at the top level. One that bears its name comes first.
Result<Strings>
modules_of(const InstalledPackage& package)
{
  static const Pattern k_module(R"(^([A-Za-z]\w*)(?:/__init__\.py|\.py|\.[\w.-]*(?:so|pyd))$)");
  constexpr std::array k_strays = {"test", "tests", "docs", "examples", "setup", "scripts"};
  TRY_ASSIGN(const Paths files, package.files());
  const Path site_packages = package.record.parent_path().parent_path();
  Strings modules;
  for (const Path& file : files) {
    const std::string path = to_portable_text(file.lexically_relative(site_packages));
    if (const auto module = k_module.group(path); !module.empty() && !has(k_strays, module)) {
      add_once(modules, std::string(module));
    }
  }
  // pyannote-audio shares the folder "pyannote" with others, and is "pyannote.audio".
  const std::string dotted = replace_all(package.name, "-", ".");
  if (modules.empty() && is_file(site_packages / replace_all(dotted, ".", "/") / "__init__.py")) {
    modules.push_back(dotted);
  }
  std::ranges::sort(modules, {}, [&](const std::string& module) {
    return std::pair(normal_name(module) != package.name, module);
  });
  return modules;
}

// A package's own import often loads next to nothing, and its command all that it needs.
Result<Strings>
command_modules_of(const InstalledPackage& package)
{
  static const Pattern k_entry(R"(=\s*([\w.]+)\s*:\s*[\w.]+\s*$)");
  const Path file = package.metadata.parent_path() / "entry_points.txt";
  Strings modules;
  if (package.metadata.empty() || !is_file(file)) {
    return modules;
  }
  TRY_ASSIGN(const std::string text, read_file(file));
  bool is_in_commands = false;
  for (const auto line : lines(text)) {
    if (line.starts_with('[')) {
      is_in_commands = trim(line) == "[console_scripts]";
    } else if (const auto module = k_entry.group(line);
               is_in_commands && !module.empty() && !module.ends_with("__main__")) {
      add_once(modules, std::string(module));
    }
  }
  return modules;
}

// As Python would find them with the overlay.
std::vector<InstalledPackage>
packages_seen(const Interpreter& python, const ImportJob& job)
{
  std::vector<InstalledPackage> packages;
  for (const Path& folder : job.overlay) {
    append(packages, installed_packages(folder, folder));
  }
  append(packages, installed_packages(python.prefix, python.site_packages));
  std::erase_if(packages, [&](const InstalledPackage& package) {
    return package.from_conda || has(job.hidden, package.name);
  });
  return packages;
}

Result<Json>
work_for(const InstallRules& rules, const Interpreter& python, const ImportJob& job)
{
  Json work = {{"packages", Json::array()},
               {"first", Json::array()},
               {"hidden", Json::array()},
               {"rejections", rules.rejections}};
  const auto packages = packages_seen(python, job);
  for (const std::string& name : job.names) {
    const InstalledPackage* package = find_package(packages, name);
    if (package == nullptr) {
      continue;
    }
    TRY_ASSIGN(const Strings modules, modules_of(*package));
    TRY_ASSIGN(const Strings commands,
               has(job.with_commands, name) ? command_modules_of(*package) : Strings());
    const auto probe = rules.probes.find(name);
    work["packages"].push_back({{"name", name},
                                {"module", modules.empty() ? "" : modules.front()},
                                {"commands", commands},
                                {"probe", probe == rules.probes.end() ? "" : probe->second}});
  }
  for (const Path& folder : job.overlay) {
    work["first"].push_back(to_text(folder));
  }
  for (const InstalledPackage& package : installed_packages(python.prefix, python.site_packages)) {
    if (has(job.hidden, package.name)) {
      TRY_ASSIGN(const Strings modules, modules_of(package));
      for (const std::string& module : modules) {
        work["hidden"].push_back(module);
      }
    }
  }
  return work;
}

// What the script said last.
struct ImportReport
{
  std::string package = {}; // empty if none failed
  std::string reason = {};
  Strings modules = {};
  std::string provider = {};
};

Result<ImportReport>
run_imports(const Interpreter& python, const Json& work)
{
  TRY_ASSIGN(const TemporaryFolder folder, TemporaryFolder::create());
  const Path script = folder.path() / "import_check.py";
  TRY(write_file(script, embedded_file("src/apply/import_check.py")));
  TRY(write_file(folder.path() / "work.json", json_text(work)));
  Command command = python_command(python.executable, {"-B", "-u", to_text(script), "work.json"});
  offer_byte_code_cache(command);
  command.folder = folder.path();
  command.timeout = std::chrono::minutes(15);
  TRY_ASSIGN(const Finished finished, run(command));

  ImportReport report = {.reason = "Python " + finished.ending()};
  for (const auto line : lines(finished.out)) {
    if (!line.starts_with(k_import_mark)) {
      continue;
    }
    TRY(read_json(line.substr(k_import_mark.size()), [&](const Json& said) {
      report.package = said.value("package", report.package);
      report.reason = said.value("reason", report.reason);
      report.modules = said.value("modules", Strings());
      report.provider = said.value("provider", "");
    }));
  }
  return report;
}

Result<ImportFailure>
find_culprits(const Catalog& catalog,
              const std::vector<InstalledPackage>& packages,
              const ImportReport& report)
{
  static const Pattern k_pytorch(R"((?i)\b(?:py)?torch\b)");
  static const Pattern k_family("(?i)torch|numpy");
  std::map<std::string, const InstalledPackage*> owners;
  for (const InstalledPackage& package : packages) {
    TRY_ASSIGN(const Strings modules, modules_of(package));
    for (const std::string& module : modules) {
      owners.emplace(module, &package);
    }
  }
  const auto is_given = [&](const std::string& module) {
    return goes_with_pytorch(catalog, module) || module == "numpy";
  };
  ImportFailure failed = {.package = *find_package(packages, report.package),
                          .reason = printable(report.reason.substr(0, k_longest_reason))};
  std::string innermost;
  for (const std::string& module : report.modules) {
    const auto owner = owners.find(module);
    if (innermost.empty() && (is_given(module) || owner != owners.end())) {
      innermost = module;
    }
    if (owner != owners.end() && !is_given(module)
        && find_package(failed.callers, owner->second->name) == nullptr) {
      failed.callers.push_back(*owner->second);
    }
  }
  if (find_package(failed.callers, report.package) == nullptr) {
    failed.callers.push_back(failed.package);
  }
  const std::string& provider = report.provider;
  if (const auto owner = owners.find(provider); owner != owners.end() && !is_given(provider)) {
    if (owner->second->name != failed.culprit().name) {
      failed.provider = *owner->second;
    }
    return failed;
  }
  failed.lacks_module = report.reason.starts_with("ModuleNotFoundError") && !is_given(provider);
  failed.concerns_pytorch = is_given(innermost) || k_family.is_in(report.reason);
  failed.wants_newer_pytorch =
    !failed.lacks_module && (innermost == "torch" || k_pytorch.is_in(report.reason));
  return failed;
}

} // namespace

const InstalledPackage&
ImportFailure::culprit() const
{
  return callers.front();
}

Result<std::optional<ImportFailure>>
check_imports(const Catalog& catalog,
              const InstallRules& rules,
              const Interpreter& python,
              const ImportJob& job)
{
  TRY_ASSIGN(const Json work, work_for(rules, python, job));
  if (work["packages"].empty()) {
    return std::nullopt;
  }
  TRY_ASSIGN(const ImportReport report, run_imports(python, work));
  const auto packages = packages_seen(python, job);
  if (find_package(packages, report.package) == nullptr) {
    return std::nullopt;
  }
  return find_culprits(catalog, packages, report);
}

} // namespace oldflame

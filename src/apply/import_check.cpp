#include "apply/import_check.hpp"

#include "base/embedded.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/temporary_folder.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

constexpr std::string_view k_import_mark = "@oldflame ";

// The module that bears its name, or else its first. Empty for a package that has none.
Result<std::string>
main_module_of(const InstalledPackage& package, const Path& site_packages)
{
  static const Pattern k_module(R"(^([A-Za-z]\w*)(?:/__init__\.py|\.py|\.[\w.-]*(?:so|pyd))$)");
  constexpr std::array k_strays = {"test", "tests", "docs", "examples", "setup", "scripts"};
  TRY_ASSIGN(const Paths files, package.files());
  std::set<std::string> modules;
  for (const Path& file : files) {
    const std::string path = to_portable_text(file.lexically_relative(site_packages));
    if (const auto module = k_module.group(path); !module.empty() && !has(k_strays, module)) {
      modules.emplace(module);
    }
  }
  for (const std::string& module : modules) {
    if (normal_name(module) == package.name) {
      return module;
    }
  }
  return modules.empty() ? "" : *modules.begin();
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

// The first line that one of the patterns is in, or nothing.
std::string
first_line_with(const Strings& patterns, std::string_view output)
{
  const PatternSet set(patterns);
  for (const auto line : lines(output)) {
    if (!set.find(line).empty()) {
      return std::string(trim(line));
    }
  }
  return "";
}

std::optional<ImportFailure>
judge_import(const InstallRules& rules,
             const InstalledPackage& package,
             const std::string& output,
             bool has_passed)
{
  static const Pattern k_about_pytorch("(?i)torch|numpy");
  static const Pattern k_exception(R"((?m)^[\w.]*(?:Error|Exception)\b.*)");
  const std::string rejection = first_line_with(rules.rejections, output);
  if (has_passed && rejection.empty()) {
    return std::nullopt;
  }
  std::string reason = rejection;
  if (const auto exception = k_exception.find(output); reason.empty() && !exception.empty()) {
    reason = trim(exception[0]);
  } else if (reason.empty() && !lines(output).empty()) {
    reason = lines(output).back();
  }
  return ImportFailure{
    .package = package.name,
    .version = package.version,
    .reason = reason.substr(0, 300),
    .is_unrelated = rejection.empty() && !first_line_with(rules.unrelated_errors, output).empty(),
    .concerns_pytorch = k_about_pytorch.is_in(reason) || contains(output, "import torch")
                        || contains(output, "from torch")};
}

} // namespace

Result<std::vector<ImportFailure>>
check_imports(const InstallRules& rules, const Interpreter& python, const Strings& names)
{
  const auto installed = installed_packages(python.prefix, python.site_packages);
  Json work = Json::object();
  for (const std::string& name : names) {
    if (const InstalledPackage* package = find_package(installed, name)) {
      TRY_ASSIGN(const std::string module, main_module_of(*package, python.site_packages));
      TRY_ASSIGN(const Strings commands, command_modules_of(*package));
      const auto probe = rules.probes.find(name);
      work[name] = {{"module", module},
                    {"commands", commands},
                    {"probe", probe == rules.probes.end() ? "" : probe->second}};
    }
  }
  std::vector<ImportFailure> failures;
  if (work.empty()) {
    return failures;
  }

  TRY_ASSIGN(const TemporaryFolder folder, TemporaryFolder::create());
  const Path script = folder.path() / "import_check.py";
  TRY(write_file(script, embedded_file("src/apply/import_check.py")));
  TRY(write_file(folder.path() / "work.json", json_text(work)));
  Command command = python_command(python.executable, {"-B", "-u", to_text(script), "work.json"});
  command.folder = folder.path();
  command.timeout = std::chrono::minutes(15);
  command.watch = [](std::string_view /*both streams, in order*/) { return true; };
  TRY_ASSIGN(const Finished finished, run(command));

  const InstalledPackage* current = nullptr;
  std::string output;
  const auto end_current = [&](bool has_passed) {
    if (auto failed = judge_import(rules, *current, output, has_passed)) {
      failures.push_back(std::move(*failed));
    }
    current = nullptr;
  };
  for (const auto line : lines(finished.out)) {
    const auto words = tokens(line);
    if (!line.starts_with(k_import_mark) || words.size() != 3) {
      output.append(line).append("\n");
    } else if (words[1] == "start") {
      current = find_package(installed, words[2]);
      output.clear();
    } else if (current != nullptr) {
      end_current(words[1] == "passed");
    }
  }
  if (current != nullptr) {
    output += "Python " + finished.ending();
    end_current(false);
  }
  return failures;
}

} // namespace oldflame

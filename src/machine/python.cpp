#include "machine/python.hpp"

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"
#include "machine/applications.hpp"
#include "machine/inventory.hpp"

namespace oldflame {
namespace {

Interpreter
read_interpreter(const Json& json)
{
  const auto path = [&](const char* name) { return to_path(json.at(name).get<std::string>()); };
  Interpreter python = {
    .executable = path("executable"),
    .version = Version::parse(json.at("version").get<std::string>()).value_or(Version()),
    .tag = json.at("tag"),
    .takes_wheels = json.at("takes_wheels"),
    .prefix = path("prefix"),
    .site_packages = path("site_packages"),
    .scripts_folder = path("scripts_folder"),
    .include_folder = path("include_folder"),
    .import_path = {},
    .is_venv = json.at("is_venv"),
    .is_conda = is_folder(path("prefix") / "conda-meta"),
    .belongs_to_system = json.at("belongs_to_system"),
    .can_make_venv = json.at("can_make_venv"),
    .has_pip = json.at("has_pip"),
    .bundled_pip = path("bundled_pip"),
    .full_version = Version::parse(json.at("full_version").get<std::string>()).value_or(Version()),
    .base_prefix = path("base_prefix"),
    .scheme = {.purelib = path("purelib"),
               .platlib = path("site_packages"),
               .scripts = path("scripts_folder"),
               .data = path("data_folder"),
               .headers = path("headers_folder")},
    .markers = json.at("markers").get<std::map<std::string, std::string>>(),
  };
  for (const std::string& entry : json.at("import_path").get<Strings>()) {
    python.import_path.push_back(to_path(entry));
  }
  return python;
}

Paths
launcher_pythons()
{
  const Paths launchers = python_launchers();
  if (launchers.empty()) {
    return {};
  }
  Command command = python_command(launchers.front(), {"-0p"});
  command.timeout = std::chrono::seconds(20);
  const auto listed = run(command);
  return listed ? parse_launcher_list(listed->out) : Paths();
}

// The folder of the python.exe that does the work: this one's, or the one that its venv names.
Path
home_of(const Path& executable)
{
  const std::string settings =
    read_file(executable.parent_path().parent_path() / "pyvenv.cfg").value_or("");
  for (const auto line : lines(settings)) {
    const size_t equals = line.find('=');
    if (equals != std::string_view::npos && trim(line.substr(0, equals)) == "home") {
      return to_path(trim(line.substr(equals + 1)));
    }
  }
  return executable.parent_path();
}

// Those of the application or project in the current folder, and of one that oldflame was put into.
Paths
application_pythons()
{
  Paths pythons;
  const auto add = [&](const Path& folder, const Path& within) {
    for (const Application& application :
         find_applications(folder).value_or(std::vector<Application>())) {
      if (!application.python.empty() && is_within(application.environment, within)) {
        pythons.push_back(application.python);
      }
    }
  };
  const Path beside = own_executable().parent_path();
  add(current_directory(), current_directory().root_path());
  add(beside, beside); // and not the environment that pip installed oldflame into
  return pythons;
}

Paths
python_candidates()
{
  Paths found;
  if (const auto active = active_environment(); active && python_in(*active)) {
    found.push_back(*python_in(*active));
  }
  append(found, application_pythons());
  append(found, find_programs("python"));
  append(found, find_programs("python3"));
  append(found, launcher_pythons());
  for (const Path& folder : search_path()) {
    // A version manager's stand-ins are slow, and the Pythons behind them are found below.
    for (const auto& entry : list_directory(folder)) {
      if (is_python_name(entry.name) && folder.filename() != "shims") {
        found.push_back(folder / to_path(entry.name));
      }
    }
  }
  Paths prefixes = python_prefixes();
  const std::string conda = read_file(home_directory() / ".conda/environments.txt").value_or("");
  for (const auto line : lines(conda)) {
    prefixes.push_back(to_path(trim(line)));
  }
  for (const Path& prefix : prefixes) {
    if (const auto python = python_in(prefix)) {
      found.push_back(*python);
    }
  }
  // Names in one folder that lead to one file are one Python. In different folders they may be
  // different environments.
  Paths distinct;
  std::vector<std::pair<Path, Path>> seen;
  for (const Path& python : found) {
    std::pair identity(real_path(python.parent_path()), real_path(python));
    if (!has(seen, identity)) {
      seen.push_back(std::move(identity));
      distinct.push_back(python);
    }
  }
  return distinct;
}

} // namespace

bool
is_python_name(std::string_view file_name)
{
  const std::string name = to_lower(file_name);
  const size_t suffix = to_text(executable_name("")).size();
  if (!name.starts_with("python") || !name.ends_with(to_text(executable_name("")))) {
    return false;
  }
  const std::string version = name.substr(6, name.size() - 6 - suffix);
  return version.empty() || (version.starts_with('3') && Version::parse(version));
}

std::optional<Path>
own_python_of(const Path& prefix)
{
  for (const char* folder : {"bin", "Scripts", ""}) {
    for (const char* name : {"python", "python3"}) {
      if (const Path path = prefix / folder / executable_name(name); is_file(path)) {
        return path.lexically_normal();
      }
    }
  }
  return std::nullopt;
}

std::optional<Path>
python_in(const Path& prefix)
{
  for (const char* folder : {"", "python_embeded", "python_embedded"}) {
    if (auto python = own_python_of(prefix / folder)) {
      return python;
    }
  }
  return std::nullopt;
}

Paths
parse_launcher_list(std::string_view answer)
{
  Paths pythons;
  for (const auto line : lines(answer)) {
    const size_t drive = line.find(":\\");
    const size_t end = to_lower(line).rfind(".exe");
    if (drive != std::string_view::npos && end != std::string::npos && drive > 0 && drive < end) {
      pythons.push_back(to_path(line.substr(drive - 1, end + 5 - drive)));
    }
  }
  return pythons;
}

Command
python_command(const Path& executable, Strings arguments)
{
  Variables environment = {{"PYTHONIOENCODING", "utf-8"},
                           {"PYTHON_MANAGER_AUTOMATIC_INSTALL", "false"}};
  // The user's own packages would otherwise hide those of a portable Python.
  const bool is_interpreter = is_python_name(to_text(executable.filename()));
  const auto owners = is_interpreter ? find_applications(executable) : std::vector<Application>();
  for (const Application& owner : owners.value_or(std::vector<Application>())) {
    for (const std::string& flag : owner.python_flags) {
      static const Pattern k_no_user_packages("^-[BEOPu]*[sI]");
      static const Pattern k_no_variables("^-[BOPsu]*[EI]");
      if (k_no_user_packages.is_in(flag)) {
        arguments.insert(arguments.begin(), "-s");
      }
      if (k_no_variables.is_in(flag)) {
        environment["PYTHONPATH"] = "";
      }
    }
  }
  // Older conda Pythons find OpenSSL only through PATH, and without it pip reaches no index.
  if (host_os() == Os::windows) {
    if (const Path home = home_of(executable); is_folder(home / "conda-meta")) {
      environment["PATH"] =
        fmt::format("{};{}", home / "Library" / "bin", environment_variable("PATH"));
    }
  }
  return {executable, std::move(arguments), std::move(environment)};
}

Result<Interpreter>
query_python(const Path& python)
{
  std::optional<Path> executable;
  if (is_folder(python)) {
    executable = python_in(absolute_path(python));
  } else if (is_file(python)) {
    executable = absolute_path(python);
  } else if (const Paths found =
               python.has_parent_path() ? Paths() : find_programs(to_text(python));
             !found.empty()) {
    executable = found.front();
  }
  if (!executable) {
    return bad_input("there is no Python at {}", python);
  }
  Command command = python_command(
    *executable, {"-B", "-c", std::string(embedded_file("src/machine/describe_python.py"))});
  command.timeout = std::chrono::seconds(60);
  const auto answer = run_checked(command, "it");
  TRY(check_interrupt());
  const auto printed = answer ? lines(*answer) : std::vector<std::string_view>();
  auto interpreter = read_json(printed.empty() ? "" : printed.back(), read_interpreter);
  if (!interpreter) {
    return bad_input("{} is not a working Python 3: {}",
                     *executable,
                     answer ? "it did not describe itself" : answer.error().message);
  }
  return interpreter;
}

std::vector<Interpreter>
find_pythons()
{
  const Paths candidates = python_candidates();
  std::vector<Result<Interpreter>> answers(candidates.size());
  parallel_for(candidates.size(), [&](size_t i) { answers[i] = query_python(candidates[i]); });
  std::vector<Interpreter> pythons;
  for (auto& answer : answers) {
    if (answer && std::ranges::none_of(pythons, [&](const Interpreter& known) {
          return known.site_packages == answer->site_packages;
        })) {
      pythons.push_back(std::move(*answer));
    }
  }
  if (!pythons.empty()) {
    std::ranges::stable_sort(
      pythons.begin() + 1, pythons.end(), std::greater(), &Interpreter::version);
  }
  return pythons;
}

std::optional<Path>
active_environment()
{
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const std::string folder = environment_variable(name); !folder.empty()) {
      return to_path(folder);
    }
  }
  return std::nullopt;
}

} // namespace oldflame

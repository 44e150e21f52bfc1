#include "examine/locate.hpp"

#include "base/files.hpp"
#include "base/quoting.hpp"
#include "examine/installed.hpp"
#include "machine/packed_program.hpp"
#include "python/environment.hpp"

namespace oldflame {
namespace {

std::string
command_for(const Whereabouts& whereabouts, const Path& place)
{
  Strings words = whereabouts.command;
  words.push_back(to_text(place));
  return shell_command(host_os(), words);
}

// The one application at `path`, or an empty one.
Result<Application>
application_at(const Whereabouts& whereabouts, const Path& path)
{
  TRY_ASSIGN(const auto found, find_applications(path));
  if (found.size() <= 1) {
    return found.empty() ? Application() : found.front();
  }
  std::string choices;
  for (const Application& application : found) {
    choices += fmt::format(
      "\n  {}\n    {}", describe(application), command_for(whereabouts, application.environment));
  }
  return bad_input("{} holds several environments. Say which you mean:{}", path, choices);
}

// The project in the current folder, if it has no Python of its own. Its pins count for whichever
// environment is used, but it is uv's only in uv's own folder.
Application
project_here(const Path& environment)
{
  const auto found = find_applications(current_directory());
  if (!found || found->size() != 1 || !found->front().python.empty()) {
    return {};
  }
  Application project = found->front();
  project.is_uv_project = project.is_uv_project && environment == project.folder / ".venv";
  return project;
}

// A Python that was chosen by itself, with the application that it belongs to.
Result<Located>
with_its_application(const Interpreter& python)
{
  TRY_ASSIGN(const auto owners, find_applications(python.executable));
  Application application = owners.empty() ? Application() : owners.front();
  if (application.name.empty()) {
    if (Application project = project_here(python.prefix); !project.folder.empty()) {
      application = std::move(project);
    }
  }
  application.python = python.executable;
  application.environment = python.prefix;
  return Located{.application = std::move(application), .python = python};
}

// What is at `path`. It has no Python if the application there has none.
Result<Located>
place_at(const Whereabouts& whereabouts, const Path& path)
{
  TRY_ASSIGN(Application application, application_at(whereabouts, path));
  const bool is_in_environment =
    !application.environment.empty() && is_within(path, application.environment);
  if (!is_in_environment && !python_in(path) && packaged_home(path)) {
    return Located{.frozen = path};
  }
  if (application.python.empty()) {
    return Located{.application = std::move(application)};
  }
  TRY_ASSIGN(const Interpreter python, query_python(application.python));
  if (application.name.empty()) {
    return with_its_application(python);
  }
  application.environment = python.prefix;
  return Located{.application = std::move(application), .python = python};
}

Result<Located>
locate_named(const Whereabouts& whereabouts, const std::optional<Interpreter>& interpreter)
{
  Path path = *whereabouts.named;
  if (!whereabouts.may_be_new && !exists_at(path) && !path.has_parent_path()) { // "python3"
    const Paths programs = find_programs(to_text(path));
    path = programs.empty() ? path : programs.front();
  }
  path = absolute_path(path);
  if (whereabouts.may_be_new && is_free_for_environment(path)) {
    return Located{.application = project_here(path), .new_folder = path};
  }
  if (interpreter && !whereabouts.may_be_new && is_folder(path) && !python_in(path)) {
    // It settles what the folder leaves open, or leaves unclear.
    const auto found = find_applications(path).value_or(std::vector<Application>());
    if (found.size() != 1) {
      return with_its_application(*interpreter);
    }
    Application application = found.front();
    application.is_uv_project =
      application.is_uv_project && application.environment == interpreter->prefix;
    application.python = interpreter->executable;
    application.environment = interpreter->prefix;
    return Located{.application = std::move(application), .python = interpreter};
  }
  TRY_ASSIGN(Located located, place_at(whereabouts, path));
  // To install "into" a folder of an application is not to ask for the application's environment.
  const bool is_its_own = located.python
                          && (python_in(path) || is_within(located.application.folder, path)
                              || is_within(path, located.python->prefix));
  if (whereabouts.may_be_new && !is_its_own) {
    return bad_input("{} exists, and is neither an environment nor an empty folder", path);
  }
  if (!located.python && located.frozen.empty()) {
    TRY(require_not_packed(path));
    return has_no_python(whereabouts, located.application, path);
  }
  return located;
}

Result<Located>
search_machine(const std::optional<Version>& version)
{
  std::vector<Interpreter> pythons = find_pythons();
  const auto first = std::ranges::find_if(pythons, [&](const Interpreter& python) {
    return version.value_or(python.version) == python.version && find_torch(python);
  });
  Located located;
  if (first != pythons.end()) {
    TRY_ASSIGN(located, with_its_application(*first));
    located.is_guess = true;
  }
  located.searched = std::move(pythons);
  return located;
}

} // namespace

Unexpected
has_no_python(const Whereabouts& whereabouts, const Application& application, const Path& path)
{
  if (application.requirements.empty()) {
    return bad_input("there is no application or Python environment in {}", path);
  }
  const Path folder = application.folder / (application.is_uv_project ? ".venv" : "venv");
  std::string text = fmt::format("{} has no Python environment of its own. This makes one:\n    {}",
                                 path,
                                 shell_command(host_os(),
                                               {"oldflame",
                                                "install",
                                                "-r",
                                                to_text(application.requirements.front()),
                                                "--venv",
                                                to_text(folder)}));
  if (const auto active = active_environment(); active && python_in(*active)) {
    text += fmt::format("\n  If it runs in the active environment, say so:\n    {} {}",
                        command_for(whereabouts, path),
                        shell_command(host_os(), {"--python", to_text(*python_in(*active))}));
  }
  return bad_input("{}", text);
}

bool
is_free_for_environment(const Path& folder)
{
  if (!exists_at(folder)) {
    return true;
  }
  const auto entries = read_directory(folder);
  return entries && std::ranges::all_of(*entries, [](const DirectoryEntry& entry) {
           return entry.name == k_state_folder;
         });
}

Result<Located>
locate(const Whereabouts& whereabouts, const Described& described)
{
  if (whereabouts.named) {
    return locate_named(whereabouts, described.interpreter);
  }
  if (described.interpreter) {
    return with_its_application(*described.interpreter);
  }
  if (whereabouts.is_elsewhere) {
    return Located();
  }
  TRY_ASSIGN(Located here, place_at(whereabouts, current_directory()));
  if (here.python || !here.frozen.empty()) {
    return here;
  }
  if (const auto active = active_environment(); active && python_in(*active)) {
    return query_python(*active).and_then(with_its_application);
  }
  switch (whereabouts.last_resort) {
  case Whereabouts::LastResort::path:
    return query_python(find_programs("python3").empty() ? "python" : "python3")
      .and_then(with_its_application);
  case Whereabouts::LastResort::search:
    return search_machine(described.machine.python);
  case Whereabouts::LastResort::none:
    break;
  }
  return here;
}

Result<Interpreter>
locate_python(const Whereabouts& whereabouts, const Described& described)
{
  TRY_ASSIGN(const Located located, locate(whereabouts, described));
  if (located.python) {
    return *located.python;
  }
  if (!located.frozen.empty()) {
    return bad_input(
      "the program in {} is packed, and has no Python that could be started. This "
      "reads its files:\n    {}",
      located.frozen,
      shell_command(host_os(), {"oldflame", "doctor", "--app", to_text(located.frozen)}));
  }
  for (const Interpreter& python : located.searched) {
    if (described.machine.python.value_or(python.version) == python.version) {
      return python;
    }
  }
  return bad_input("no such Python was found; name one with --python PATH or --venv DIR");
}

} // namespace oldflame

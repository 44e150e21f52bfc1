#include "machine/applications.hpp"

#include "base/system.hpp"
#include "machine/layout_finder.hpp"
#include "machine/python.hpp"

namespace oldflame {
namespace {

using Applications = std::vector<Application>;

// `folder` and those above it, nearest first.
Paths
folders_upwards(Path folder)
{
  Paths folders = {folder};
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    folders.push_back(folder);
  }
  return folders;
}

// The environment that `path` is, or is a part of.
std::optional<Path>
environment_around(const Path& path)
{
  Path below;
  for (const Path& folder : folders_upwards(path)) {
    const auto is_one_of = [](const Path& entry, const Strings& names) {
      return has(names, to_lower(to_text(entry.filename())));
    };
    // An application may well live under /usr, so the way up must lead through a Python's folders.
    const bool is_part =
      below.empty() || is_one_of(below, {"bin", "scripts", "lib", "lib64", "library"});
    if (is_part && !is_one_of(folder, {"bin", "scripts"}) && own_python_of(folder)) {
      return folder;
    }
    below = folder;
  }
  return std::nullopt;
}

// The environment of an interpreter that is there.
std::optional<Path>
environment_of_python(const Path& python)
{
  return is_file(python) || is_file(python.parent_path() / executable_name(to_text(python.stem())))
           ? environment_around(python.parent_path())
           : std::nullopt;
}

// Throws if only running the script would tell the value.
std::string
clear_text(const ScriptValue& value)
{
  if (value.unclear) {
    malformed(
      "{} decides which Python the application uses, and oldflame cannot tell what it comes "
      "to without running it. Name that Python's folder instead: `oldflame fix FOLDER`.",
      describe(*value.unclear));
  }
  return std::string(trim(replace_all(value.text, "\"", "")));
}

// The venv that a script activates, and the Python that it names for starting the application.
Paths
environments_started(const ScriptRun& run)
{
  Paths found;
  for (const ScriptStart& start : run.starts) {
    if (const auto environment = environment_of_python(start.python)) {
      found.push_back(*environment);
    }
  }
  const ScriptValue activated = run.value("VIRTUAL_ENV");
  if (found.empty() && activated.set_at && !activated.unclear && !activated.text.empty()) {
    found.push_back(run.place(activated.text));
  }
  return found;
}

// Where the settings scripts put the environment. Nothing if they leave it in the usual place.
std::optional<Paths>
environments_set(const Placed& placed, ScriptRun run)
{
  const Layout& layout = *placed.layout;
  Paths activated = environments_started(run);
  run.folder = placed.folder;
  const ScriptValue moved = run.value(run.is_batch ? layout.variable : to_lower(layout.variable));
  const std::string named = clear_text(moved);
  if (named == "-" || clear_text(run.value("SKIP_VENV")) == "1") {
    for (const std::string& name : layout.python_variables) {
      const std::string python = clear_text(run.value(name));
      if (base_name(python) != python && environment_of_python(run.place(python))) {
        return Paths{*environment_of_python(run.place(python))};
      }
    }
    return activated;
  }
  // Some of these applications keep to a venv that is active, and some do not.
  if (!run.is_batch && !activated.empty()) {
    activated.push_back(run.place(named.empty() ? "venv" : named));
    return activated;
  }
  if (!named.empty() && !own_python_of(run.place(named))) {
    malformed("{} puts the application's Python in {}, and there is none. Correct that, or start "
              "the application once so that it makes one.",
              moved.set_at ? describe(*moved.set_at) : "The variable " + layout.variable,
              run.place(named));
  }
  return named.empty() ? std::nullopt : std::optional(Paths{run.place(named)});
}

// Those that have an interpreter, each once.
Paths
distinct_environments(const Paths& folders)
{
  Paths distinct;
  Paths seen;
  for (const Path& folder : folders) {
    if (own_python_of(folder) && !has(seen, real_path(folder))) {
      seen.push_back(real_path(folder));
      distinct.push_back(folder);
    }
  }
  return distinct;
}

bool
is_uv_project(const Path& folder)
{
  const Path project = folder / "pyproject.toml";
  return is_file(project)
         && (is_file(folder / "uv.lock") || contains(or_throw(read_file(project)), "[tool.uv"));
}

class ApplicationFinder : private LayoutFinder
{
public:
  explicit ApplicationFinder(const Layouts& layouts) : LayoutFinder(layouts), m_table(layouts)
  {
  }

  // The application that uses the environment, or else the environment by itself.
  Application
  owner_of(const Path& environment)
  {
    m_is_environment_named = true;
    Paths folders = folders_upwards(environment);
    folders.resize(std::min<size_t>(folders.size(), k_deepest_nesting + 1));
    for (const Path& folder : folders) {
      if (layout_of(folder) == nullptr && !is_project(folder)) {
        continue;
      }
      for (Application& application : applications_at(folder, 0)) {
        if (application.environment == environment) {
          return std::move(application);
        }
      }
    }
    return {.folder = environment,
            .python = own_python_of(environment).value_or(Path()),
            .environment = environment};
  }

  Applications
  nearest_to(const Path& start)
  {
    Applications without_python;
    for (const Path& folder : folders_upwards(start)) {
      // A stray environment higher up, above all in the home folder, is not this folder's.
      if (folder != start && is_within(home_directory(), folder)) {
        break;
      }
      const bool is_known = !layouts_around(folder).empty();
      if (folder != start && !is_known && !is_project(folder)) {
        continue;
      }
      Applications found = applications_at(folder, 0);
      if (is_known || !found.front().python.empty()) {
        return found;
      }
      // A plug-in has requirements of its own, and runs on the Python of the application above.
      if (without_python.empty() && is_project(folder)) {
        without_python = std::move(found);
      }
    }
    return without_python.empty() ? wrapped_in(start) : without_python;
  }

private:
  bool
  is_project(const Path& folder)
  {
    return !paths_matching(folder, m_table.requirements).empty();
  }

  // The applications in a folder that holds no other folder, as unpacking an archive leaves one.
  Applications
  wrapped_in(const Path& folder)
  {
    Applications found;
    for (const Path& inner : paths_matching(folder, {"*"})) {
      if (is_folder(inner) && layout_of(inner) == nullptr) {
        return {};
      }
      append(found, applications_at(inner, 0));
    }
    std::erase_if(found, [](const Application& application) { return application.python.empty(); });
    return found;
  }

  // Where the scripts that start the application, or set it up, say that its environment is.
  std::optional<Paths>
  environments_in_scripts(const Placed& placed, const Launch& launch) const
  {
    if (launch.scripts.empty() || placed.layout->scripts.empty()
        || !is_within(launch.scripts.front(), placed.folder)) {
      return std::nullopt;
    }
    const auto named = catching([&]() -> std::optional<Paths> {
      const auto runs = follow_launch(launch);
      if (!placed.layout->variable.empty()) {
        return environments_set(placed, runs.front());
      }
      Paths started;
      for (const ScriptRun& run : runs) {
        append(started, environments_started(run));
      }
      return started.empty() ? std::nullopt : std::optional(started);
    });
    return m_is_environment_named ? named.value_or(std::nullopt) : or_throw(named);
  }

  // The environments that the application may be using.
  Paths
  environments_of(const Application& application, const std::vector<Placed>& around)
  {
    const Path& folder = application.folder;
    for (const Placed& placed : around) {
      // Where a setting has moved the environment, one left in the usual place is not in use.
      if (!placed.python.empty()) {
        const auto adopted = environment_of_python(placed.python);
        return adopted ? Paths{*adopted} : Paths();
      }
      if (const auto moved = environments_in_scripts(placed, application.launch)) {
        return *moved;
      }
      const auto named = placed.flags ? std::vector<Placed>() : named_in_settings(*placed.layout);
      const Path base = named.size() == 1 && !named[0].flags ? named[0].folder : placed.folder;
      if (const Paths usual = distinct_environments(paths_matching(base, placed.layout->pythons));
          !usual.empty()) {
        return {usual.front()};
      }
    }
    if (application.is_uv_project) {
      const std::string chosen = environment_variable("UV_PROJECT_ENVIRONMENT");
      return {absolute_path(folder / to_path(chosen.empty() ? ".venv" : chosen))};
    }
    Paths candidates = paths_matching(folder, m_table.environments);
    for (const Path& settings : paths_matching(folder, {"pyvenv.cfg", "*/pyvenv.cfg"})) {
      candidates.push_back(settings.parent_path());
    }
    return candidates;
  }

  // The folders of the applications that a launcher starts.
  Paths
  held_by(const Placed& launcher)
  {
    const Layout& layout = *launcher.layout;
    Paths held = paths_matching(launcher.folder, layout.holds);
    if (launcher.flags) { // it is one of the list itself
      return held;
    }
    for (const Placed& listed : named_in_settings(layout)) {
      if (listed.flags && is_folder(listed.folder)) {
        const Paths inner = paths_matching(listed.folder, layout.holds);
        append(held, inner.empty() ? Paths{listed.folder} : inner);
      }
    }
    return held;
  }

  // Never empty: a folder with no Python is one application without one.
  Applications
  applications_at(const Path& folder, int depth)
  {
    Applications found;
    const std::vector<Placed> around = layouts_around(folder);
    if (!around.empty() && around.back().folder == folder && depth < k_deepest_nesting) {
      for (const Path& held : held_by(around.back())) {
        append(found, applications_at(held, depth + 1));
      }
      std::erase_if(found,
                    [](const Application& application) { return application.python.empty(); });
    }
    if (!found.empty()) {
      return found;
    }
    Application application = described_by(folder, around);
    for (const Path& environment : distinct_environments(environments_of(application, around))) {
      found.push_back(application);
      found.back().environment = environment;
      found.back().python = *own_python_of(environment);
    }
    if (found.empty()) {
      found.push_back(std::move(application));
    }
    return found;
  }

  // This system's, or the other's if it has none.
  Paths
  scripts_of(const Placed& placed)
  {
    Paths all = paths_matching(placed.folder, placed.layout->scripts);
    Paths own = all;
    std::erase_if(
      own, [](const Path& script) { return is_batch_file(script) != (host_os() == Os::windows); });
    return own.empty() ? all : own;
  }

  // The outermost launcher that starts the application by itself decides how.
  Launch
  launch_of(const Path& folder, const std::vector<Placed>& around)
  {
    Launch launch;
    if (!around.empty() && around.back().folder == folder) {
      const Layout& own = *around.back().layout;
      launch = {
        .flags_variable = own.flags_variable, .cpu_flag = own.cpu_flag, .rivals = own.rivals};
      for (const std::string& program : own.starts) {
        launch.programs.push_back(folder / to_path(program));
      }
    }
    for (const Placed& placed : around) {
      if (!placed.layout->scripts.empty() || !placed.layout->flags_by_hand.empty()) {
        launch.scripts = scripts_of(placed);
        launch.scripts_are_settings = !placed.layout->variable.empty();
        launch.flags_by_hand = placed.layout->flags_by_hand;
        launch.listed_flags = placed.flags;
        break;
      }
    }
    return launch;
  }

  Application
  described_by(const Path& folder, const std::vector<Placed>& around)
  {
    Application application = {.name = to_text(folder.filename()),
                               .folder = folder,
                               .requirements = paths_matching(folder, m_table.requirements),
                               .is_uv_project = is_uv_project(folder),
                               .launch = launch_of(folder, around)};
    Strings keep;
    for (const Placed& placed : around) {
      const Layout& layout = *placed.layout;
      if (layout.holds.empty()) {
        application.name = layout.name;
        application.program = layout.program.empty() ? layout.name : layout.program;
      } else if (application.launcher.empty()) {
        application.launcher = layout.name;
      }
      // A folder that its launcher always calls "app" is better known by the name of the one above.
      if (folder == placed.folder / "app") {
        application.name = to_text(placed.folder.filename());
      }
      if (const Paths own = paths_matching(placed.folder, layout.requirements); !own.empty()) {
        application.requirements = own;
      }
      append(application.python_flags, layout.python_flags);
      if (!layout.keep.empty()) {
        add_once(keep, layout.keep);
      }
    }
    const Launch& launch = application.launch;
    if (const auto runs =
          launch.scripts_are_settings ? std::vector<ScriptRun>() : follow_launch(launch);
        !runs.empty()) {
      application.python_flags = runs[0].starts[0].python_flags;
    }
    application.keep = join(keep, " ");
    return application;
  }

  const Layouts& m_table;
  bool m_is_environment_named = false; // and so no setting needs to be understood
};

// Of one folder's several environments, the active one is the one in use.
Applications
narrowed_to_active(Applications found)
{
  const auto active = active_environment();
  for (const Application& application : found) {
    const bool is_one_folder = std::ranges::all_of(
      found, [&](const Application& other) { return other.folder == application.folder; });
    if (active && is_one_folder && real_path(application.environment) == real_path(*active)) {
      return {application};
    }
  }
  return found;
}

} // namespace

Result<std::vector<Application>>
find_applications(const Path& path)
{
  const Path full = absolute_path(path);
  if (file_status(full).kind == FileKind::missing) {
    return bad_input("there is no file or folder at {}", path);
  }
  const Path folder = is_folder(full) ? full : full.parent_path();
  TRY(read_directory(folder));
  TRY_ASSIGN(const Layouts layouts, load_layouts());
  ApplicationFinder finder(layouts);
  return catching([&]() -> Applications {
    const bool is_interpreter = is_file(full) && is_python_name(to_text(full.filename()));
    const auto environment = environment_around(folder);
    if (!environment && !is_interpreter) {
      return narrowed_to_active(finder.nearest_to(folder));
    }
    Application owner = finder.owner_of(environment.value_or(folder));
    if (is_interpreter) {
      owner.python = full;
    }
    return {owner};
  });
}

std::string
describe(const Application& application)
{
  if (application.name.empty()) {
    return to_text(application.folder);
  }
  if (application.launcher.empty()) {
    return application.name;
  }
  if (contains(application.launcher, application.name)) {
    return application.launcher;
  }
  return fmt::format("{} ({})", application.name, application.launcher);
}

} // namespace oldflame

#include "apply/safeguards.hpp"

#include "base/pattern.hpp"
#include "base/url.hpp"
#include "hook/hook.hpp"

namespace oldflame {
namespace {

const char*
pip_settings_name()
{
  return host_os() == Os::windows ? "pip.ini" : "pip.conf";
}

std::string
without_constraint_line(std::string_view text)
{
  Strings kept;
  for (const auto line : split(text, '\n')) {
    if (!contains(line, k_constraints_name)) {
      kept.emplace_back(line);
    }
  }
  return join(kept, "\n");
}

// The address stands on a line of its own, which pip reads as going on from the one before. It
// would hide the constraints that the user has set elsewhere, so those are named again.
std::string
with_constraint_line(const std::string& original, const Path& constraints, const Strings& others)
{
  static const Pattern k_setting(
    R"((?m)^\[install\].*\n(?:[^\[\n].*\n|\n)*?constraint\s*[=:].*\n)");
  static const Pattern k_section(R"((?m)^\[install\].*\n)");
  std::string text = without_constraint_line(original);
  if (!text.empty() && !text.ends_with('\n')) {
    text += '\n';
  }
  std::string added = fmt::format("    {}\n", file_url(constraints));
  auto place = k_setting.find(text);
  if (place.empty()) {
    Strings named = {"constraint ="};
    std::ranges::copy_if(others, std::back_inserter(named), [](const std::string& other) {
      return without_passwords(other) == other;
    });
    added = join(named, " ") + "\n" + added;
    place = k_section.find(text);
  }
  if (place.empty()) {
    return text + "[install]\n" + added;
  }
  return text.insert(static_cast<size_t>(place[0].data() - text.data()) + place[0].size(), added);
}

class SafeguardWriter
{
public:
  SafeguardWriter(const SafeguardRequest& request, const LockedEnvironment& environment)
    : m_request(request), m_python(request.python),
      m_staging(environment.staging_folder() / "safeguards"),
      m_installed(installed_packages(m_python.prefix, m_python.site_packages))
  {
  }

  Result<Safeguards>
  prepare()
  {
    m_result.constraints = m_python.prefix / k_constraints_name;
    TRY_ASSIGN(const Strings constraints, constraint_lines());
    TRY(put(m_result.constraints, join(constraints, "\n") + "\n"));

    const Path settings = m_python.prefix / pip_settings_name();
    TRY_ASSIGN(const std::string text, exists_at(settings) ? read_file(settings) : "");
    TRY(put(settings,
            with_constraint_line(
              text, m_result.constraints, m_request.settings.configured_constraint_files())));

    Strings switches = m_request.recipe ? m_request.recipe->requirements.switches
                                        : hook_switches_in(m_python.site_packages);
    for (const std::string& name : m_request.switches) {
      add_once(switches, name);
    }
    const auto hook = m_request.hook ? hook_files(*m_request.hook) : hook_files(switches);
    for (const std::string& name : hook_file_names()) {
      const Path file = m_python.site_packages / to_path(name);
      if (hook.contains(name)) {
        TRY(put(file, hook.at(name)));
      } else if (exists_at(file)) {
        m_changes.push_back({.path = file});
      }
    }
    if (!m_request.uv_project.empty() && m_request.recipe) {
      TRY(pin_project());
    }
    return m_result;
  }

  const std::vector<FileChange>&
  changes() const
  {
    return m_changes;
  }

private:
  Path
  next_staged()
  {
    return m_staging / std::to_string(m_changes.size());
  }

  Result<>
  put(const Path& file, const std::string& text)
  {
    if (exists_at(file)) {
      TRY_ASSIGN(const std::string present, read_file(file));
      if (present == text) {
        return {};
      }
    }
    const Path staged = next_staged();
    TRY(write_file(staged, text));
    if (exists_at(file)) {
      TRY(copy_permissions(file, staged));
    }
    m_changes.push_back({.path = file, .staged = staged});
    return {};
  }

  // The cache may be cleared, so a wheel that is named for later has to be kept elsewhere.
  Result<Path>
  keep_wheel(const Path& wheel, const Path& parent)
  {
    const Path kept = parent / k_kept_wheels_folder / wheel.filename();
    if (file_status(kept).size != file_status(wheel).size) {
      const Path staged = next_staged();
      TRY(make_directories(m_staging));
      TRY(duplicate_file(wheel, staged));
      m_changes.push_back({.path = kept, .staged = staged});
    }
    return kept;
  }

  // Whether plain `pip install` would bring the very files that the recipe has.
  bool
  is_usual_wheel() const
  {
    const auto* source = m_request.recipe->from<WheelSource>();
    return source != nullptr && source->index.empty() && m_request.recipe->transforms.empty();
  }

  Result<std::string>
  pin_of(const std::string& name)
  {
    const Recipe& recipe = *m_request.recipe;
    if (const InstalledPackage* installed = find_package(m_installed, name)) {
      return name + "==" + installed->version;
    }
    if (const auto wheel = m_request.wheels.find(name);
        wheel != m_request.wheels.end() && !is_usual_wheel()) {
      TRY_ASSIGN(const Path kept, keep_wheel(wheel->second, m_python.prefix));
      return name + " @ " + file_url(kept);
    }
    const Version& version = name == "torch" ? recipe.torch : recipe.requirements.matching.at(name);
    if (is_usual_wheel() || name == "torch") {
      return fmt::format("{}=={}", name, version);
    }
    // No index has this version, so pip fails instead of bringing one that does not fit.
    return fmt::format("{}=={}+oldflame  # use `oldflame install --with {}`", name, version, name);
  }

  Result<Strings>
  earlier_pins_with_limits() const
  {
    const Path& file = m_result.constraints;
    TRY_ASSIGN(const std::string text, exists_at(file) ? read_file(file) : "");
    Strings pins = m_request.limits;
    RequirementList limits;
    limits.requirements = pins;
    const Strings limited = limits.names(m_python.markers);
    for (const auto line : lines(text)) {
      const auto pin = Requirement::parse(line);
      if (!pin || !has(limited, pin->name)) {
        pins.emplace_back(line);
      }
    }
    std::ranges::sort(pins);
    return pins;
  }

  Result<Strings>
  constraint_lines()
  {
    if (!m_request.recipe) {
      return earlier_pins_with_limits();
    }
    Strings names = {"torch"};
    for (const auto& [name, version] : m_request.recipe->requirements.matching) {
      names.push_back(name);
    }
    Strings pins;
    for (const std::string& name : names) {
      TRY_ASSIGN(std::string pin, pin_of(name));
      pins.push_back(std::move(pin));
    }
    append(pins, m_request.limits);
    return pins;
  }

  Result<>
  pin_project()
  {
    const Path& project = m_request.uv_project;
    UvPins pins = {.overrides = {}, .constraints = m_request.limits};
    for (const auto& [name, wheel] : m_request.wheels) {
      TRY_ASSIGN(const Path kept, keep_wheel(wheel, project));
      pins.overrides.push_back(fmt::format(
        "{} @ file:///${{PROJECT_ROOT}}/{}/{}", name, k_kept_wheels_folder, kept.filename()));
    }
    for (const auto& [name, version] : m_request.recipe->requirements.matching) {
      if (!m_request.wheels.contains(name)) {
        pins.overrides.push_back(fmt::format("{}=={}", name, version));
      }
    }
    const Path file = project / k_project_file;
    TRY_ASSIGN(const std::string text, read_file(file));
    const auto edited = with_uv_pins(text, pins);
    if (edited == text) {
      return {};
    }
    TRY_ASSIGN(const bool may_edit, edited ? m_request.may_edit_project(uv_lines(pins)) : false);
    if (!may_edit) {
      m_result.project_lines = uv_lines(pins);
      return {};
    }
    m_result.edited_project = file;
    return put(file, *edited);
  }

  const SafeguardRequest& m_request;
  const Interpreter& m_python;
  Path m_staging;
  std::vector<InstalledPackage> m_installed;
  std::vector<FileChange> m_changes;
  Safeguards m_result;
};

} // namespace

Result<Safeguards>
add_safeguards(const SafeguardRequest& request,
               const LockedEnvironment& environment,
               Transaction& transaction)
{
  SafeguardWriter writer(request, environment);
  TRY_ASSIGN(Safeguards safeguards, writer.prepare());
  TRY(transaction.apply(writer.changes()));
  return safeguards;
}

Result<bool>
remove_safeguard_lines(const Path& file)
{
  const bool is_project = file.filename() == k_project_file;
  if (!is_project && file.filename() != pip_settings_name()) {
    return false;
  }
  // After an earlier install, the line for pip has to stay, and its constraints are back.
  if (!is_project && exists_at(file.parent_path() / k_constraints_name)) {
    return true;
  }
  TRY_ASSIGN(const std::string text, read_file(file));
  TRY(write_file(file, is_project ? without_uv_pins(text) : without_constraint_line(text)));
  return true;
}

} // namespace oldflame

#include "apply/safeguards.hpp"

#include "apply/uv_project.hpp"
#include "base/url.hpp"
#include "installer/pip_guard.hpp"
#include "python/project_file.hpp"

namespace oldflame {
namespace {

// `lines`, and those of `earlier` about other packages.
Strings
with_earlier_lines(const Strings& lines, const Strings& earlier)
{
  const auto name_in = [](const std::string& line) {
    return Listed::parse(without_reason(line)).name;
  };
  Strings names;
  std::ranges::transform(lines, std::back_inserter(names), name_in);
  Strings all;
  std::ranges::copy_if(earlier, std::back_inserter(all), [&](const std::string& line) {
    return !has(names, name_in(line));
  });
  append(all, lines);
  return all;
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
    TRY(hold_pip());
    const auto hook = hook_files(m_request.hook);
    for (const std::string& name : hook_file_names()) {
      const Path file = m_python.site_packages / to_path(name);
      if (hook.contains(name)) {
        TRY(put(file, hook.at(name)));
      } else if (exists_at(file)) {
        m_changes.push_back({.path = file});
      }
    }
    if (!m_request.uv_project.empty()) {
      TRY(pin_project());
    }
    return m_result;
  }

  const std::vector<FileChange>&
  changes() const
  {
    return m_changes;
  }

  // Once the changes are made.
  Result<Strings>
  finish(Transaction& transaction) const
  {
    if (!m_is_project_pinned || !transaction.has_changes()) {
      return Strings();
    }
    return renew_uv_lock(
      m_request.uv_project, m_moved, m_python, m_request.settings, m_staging, transaction);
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
    return fmt::format("{}=={}+oldflame  # Use `oldflame install --with {}` to get one that fits.",
                       name,
                       version,
                       name);
  }

  Result<Strings>
  constraint_lines()
  {
    if (!m_request.recipe) {
      TRY_ASSIGN(const Strings earlier, standing_constraints(m_python));
      return with_earlier_lines(m_request.limits, earlier);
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
  hold_pip()
  {
    m_result.constraints = m_python.prefix / k_constraints_name;
    TRY_ASSIGN(const Strings constraints, constraint_lines());
    if (!constraints.empty() || exists_at(m_result.constraints)) {
      TRY(put(m_result.constraints, join(constraints, "\n") + "\n"));
      for (const auto& [name, text] : pip_guard_files()) {
        TRY(put(m_python.site_packages / name, text));
      }
    } else {
      m_result.constraints.clear();
    }
    const Path settings = pip_settings_file(m_python.prefix);
    TRY_ASSIGN(const std::string text, exists_at(settings) ? read_file(settings) : "");
    const std::string rest = without_constraint_setting(text);
    if (rest != text && trim(rest) == "[install]") {
      m_changes.push_back({.path = settings});
    } else if (rest != text) {
      TRY(put(settings, rest));
    }
    return {};
  }

  // With no recipe, the pins on PyTorch stay as they are.
  Result<UvPins>
  project_pins(const std::string& project_text)
  {
    UvPins pins = m_request.recipe ? UvPins() : uv_pins_in(project_text);
    for (const auto& [name, wheel] : m_request.wheels) {
      TRY_ASSIGN(const Path kept, keep_wheel(wheel, m_request.uv_project));
      add_once(pins.overrides, name);
      pins.wheels[name] = fmt::format("{}/{}", k_kept_wheels_folder, kept.filename());
    }
    if (m_request.recipe) {
      for (const auto& [name, version] : m_request.recipe->requirements.matching) {
        if (!pins.wheels.contains(name)) {
          pins.overrides.push_back(fmt::format("{}=={}", name, version));
        }
      }
    }
    RequirementList limits;
    std::ranges::transform(
      m_request.limits, std::back_inserter(limits.requirements), without_reason);
    pins.constraints = with_earlier_lines(limits.requirements, pins.constraints);

    const Strings limited = limits.names(m_python.markers);
    for (const InstalledPackage& package : m_installed) {
      const InstalledPackage* before = find_package(m_request.before, package.name);
      const bool has_moved = before != nullptr && before->version != package.version;
      // No index has a version with a label of its own.
      if ((has_moved || has(limited, package.name)) && !pins.wheels.contains(package.name)
          && !package.version.empty() && !contains(package.version, "+")) {
        m_moved[package.name] = package.version;
      }
    }
    pins.overrides = with_earlier_lines(
      overrides_for(m_request.uv_project, m_moved, m_python.markers), pins.overrides);
    return pins;
  }

  Result<>
  pin_project()
  {
    const Path file = m_request.uv_project / k_project_file;
    TRY_ASSIGN(const std::string text, read_file(file));
    TRY_ASSIGN(const UvPins pins, project_pins(text));
    if (pins.overrides.empty() && pins.constraints.empty() && m_moved.empty()) {
      return {};
    }
    const auto edited = with_uv_pins(text, pins);
    if (edited != text) {
      TRY_ASSIGN(const bool may_edit, edited ? m_request.may_edit_project(uv_lines(pins)) : false);
      if (!may_edit) {
        m_result.project_lines = uv_lines(pins) + "# Then run: uv lock\n";
        return {};
      }
      m_result.edited_project = file;
      TRY(put(file, *edited));
    }
    m_is_project_pinned = true;
    return {};
  }

  const SafeguardRequest& m_request;
  const Interpreter& m_python;
  Path m_staging;
  std::vector<InstalledPackage> m_installed;
  std::vector<FileChange> m_changes;
  MovedPackages m_moved;
  bool m_is_project_pinned = false;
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
  TRY_ASSIGN(safeguards.notes, writer.finish(transaction));
  return safeguards;
}

Result<bool>
remove_safeguard_lines(const Path& file)
{
  const bool is_project = file.filename() == k_project_file;
  if (!is_project && file != pip_settings_file(file.parent_path())) {
    return false;
  }
  // After an earlier install, the line for pip has to stay, and its constraints are back.
  if (!is_project && exists_at(file.parent_path() / k_constraints_name)) {
    return true;
  }
  TRY_ASSIGN(const std::string text, read_file(file));
  const std::string rest = is_project ? without_uv_pins(text) : without_constraint_setting(text);
  TRY(write_file(file, rest));
  return !contains(rest, k_kept_wheels_folder);
}

} // namespace oldflame

#include "apply/launch_changes.hpp"

#include "base/pattern.hpp"
#include "base/system.hpp"
#include "machine/launch_state.hpp"

namespace oldflame {
namespace {

std::string
flag_text(const SetLaunch& flag)
{
  return flag.value.empty() ? flag.name : flag.name + " " + flag.value;
}

// The flags that may not stand beside this one, itself first.
Strings
rivals_of(const Launch& launch, const SetLaunch& flag)
{
  Strings rivals = {flag.name};
  for (const std::string& group : launch.rivals) {
    const auto members = tokens(group, ",");
    for (const std::string_view member : members) {
      if (has(members, flag.name) && flag.value != k_absent_flag) {
        add_once(rivals, std::string(member));
      }
    }
  }
  return rivals;
}

std::string
what_to_do_by_hand(const Application& application, const SetLaunch& setting)
{
  const Launch& launch = application.launch;
  if (!setting.name.starts_with('-')) {
    return fmt::format("Set the variable {} to {} wherever you start {}.",
                       setting.name,
                       setting.value,
                       describe(application));
  }
  std::string where = launch.flags_by_hand;
  if (where.empty()) {
    where = "in the command or shortcut with which you start " + describe(application);
  }
  return setting.value == k_absent_flag ? fmt::format("Take out {} {}.", setting.name, where)
                                        : fmt::format("Add {} {}.", flag_text(setting), where);
}

// Makes one setting. An edit counts only if following the scripts again shows that it works.
class LaunchEditor
{
public:
  LaunchEditor(const Launch& launch, const SetLaunch& setting, LaunchChanges changes)
    : m_launch(launch), m_setting(setting), m_changes(std::move(changes))
  {
  }

  std::optional<LaunchChanges>
  edit()
  {
    const size_t ways = follow_launch(m_launch, m_changes.edited).size();
    for (m_way = 0; m_way < ways; ++m_way) {
      if (m_setting.name.starts_with('-') ? !set_flag() : !set_variable()) {
        return std::nullopt;
      }
    }
    return m_changes;
  }

private:
  ScriptRun
  run() const
  {
    const auto runs = follow_launch(m_launch, m_changes.edited);
    return m_way < runs.size() ? runs[m_way] : ScriptRun();
  }

  bool
  is_set() const
  {
    const ScriptRun now = run();
    if (!m_setting.name.starts_with('-')) {
      const ScriptValue value = now.value(m_setting.name);
      return value.set_at && value.text == m_setting.value;
    }
    return std::ranges::all_of(flags_of(m_launch, now), [&](const Strings& flags) {
      return has_flag(flags, m_setting.name, m_setting.value)
             && std::ranges::all_of(rivals_of(m_launch, m_setting), [&](const std::string& name) {
                  return name == m_setting.name || !has(flags, name);
                });
    });
  }

  Strings&
  lines_of(const Path& file)
  {
    if (!m_changes.edited.contains(file)) {
      m_changes.edited[file] = ScriptText::read(file);
      m_changes.originals[file] = m_changes.edited[file].saved();
    }
    return m_changes.edited[file].lines;
  }

  // The line's own text is never shown, since it may hold a password.
  void
  propose(std::string_view change, const ScriptLine& line)
  {
    m_changes.proposal.push_back(fmt::format("{} line {} of {}.", change, line.number, line.file));
  }

  void
  take_out(const std::string& flag, bool has_value)
  {
    const Pattern pattern(fmt::format(
      R"((?:^|[\s"'=])({}{})(?:[\s"')&^\\]|$))", flag, has_value ? R"([ =][^\s"']+)" : ""));
    for (const ScriptLine& line : run().lines) {
      if (!pattern.is_in(line.text)) {
        continue;
      }
      std::string& text = lines_of(line.file).at(line.number - 1);
      for (auto found = pattern.group(text); !found.empty(); found = pattern.group(text)) {
        const auto at = static_cast<size_t>(found.data() - text.data());
        const bool is_before_space = text.compare(at + found.size(), 1, " ") == 0;
        // An empty line after a "^" would swallow the next one.
        text.replace(at, found.size() + (is_before_space ? 1 : 0), at == 0 ? " " : "");
        propose(fmt::format("Take {} out of", flag), line);
      }
    }
  }

  // Right after the program's name, which is ahead of any comment, redirection or next command.
  void
  add_to_command(const ScriptStart& start)
  {
    const Pattern pattern(fmt::format(R"((?i)\Q{}\E["']?)", start.program));
    Strings& lines = lines_of(start.line.file);
    for (ScriptLine line = start.line; line.number <= lines.size(); ++line.number) {
      std::string& text = lines[line.number - 1];
      if (const auto found = pattern.find(text); !found.empty()) {
        const auto end = static_cast<size_t>(found[0].data() - text.data()) + found[0].size();
        text.insert(end, " " + flag_text(m_setting));
        propose(fmt::format("Add {} to", flag_text(m_setting)), line);
        return;
      }
    }
  }

  void
  insert_line(const ScriptLine& before, const std::string& text)
  {
    Strings& lines = lines_of(before.file);
    std::string ending = is_batch_file(before.file) ? "\r\n" : "\n";
    if (const size_t end = lines.empty() ? std::string::npos : lines[0].find_first_of("\r\n");
        end != std::string::npos) {
      ending = lines[0].substr(end);
    }
    const size_t index = std::min(before.number - 1, lines.size());
    if (index > 0 && lines[index - 1].find_first_of("\r\n") == std::string::npos) {
      lines[index - 1] += ending;
    }
    lines.insert(lines.begin() + static_cast<ptrdiff_t>(index), text + ending);
    propose(fmt::format("Add `{}` as", text), {before.file, index + 1});
  }

  // Before each start, last first. Settings that are read after that get it at their end.
  bool
  add_line(const std::string& text)
  {
    const LaunchChanges before = m_changes;
    const ScriptRun now = run();
    for (auto start = now.starts.rbegin(); start != now.starts.rend(); ++start) {
      insert_line(start->line, text);
    }
    if (!is_set() && m_launch.scripts_are_settings) {
      m_changes = before;
      insert_line({m_launch.scripts.back(), SIZE_MAX}, text);
    }
    return is_set();
  }

  bool
  set_flag()
  {
    if (is_set()) {
      return true;
    }
    const bool is_removal = m_setting.value == k_absent_flag;
    for (const std::string& flag : rivals_of(m_launch, m_setting)) {
      take_out(flag, flag == m_setting.name && !is_removal && !m_setting.value.empty());
    }
    const std::string& shared = m_launch.flags_variable;
    if (is_removal) {
      return is_set();
    }
    if (!shared.empty()) {
      return add_line(run().is_batch
                        ? fmt::format("set {0}=%{0}% {1}", shared, flag_text(m_setting))
                        : fmt::format(R"(export {0}="${0} {1}")", shared, flag_text(m_setting)));
    }
    for (const ScriptStart& start : run().starts) {
      add_to_command(start);
    }
    return is_set();
  }

  bool
  set_variable()
  {
    const ScriptRun now = run();
    const ScriptValue value = now.value(m_setting.name);
    const bool is_in_the_way = value.set_at && (value.unclear || !value.text.empty());
    if (is_set() || (!is_in_the_way && m_changes.hook_variables.contains(m_setting.name))) {
      return true;
    }
    return add_line(now.is_batch ? fmt::format(R"(set "{}={}")", m_setting.name, m_setting.value)
                                 : fmt::format("export {}={}", m_setting.name, m_setting.value));
  }

  const Launch& m_launch;
  const SetLaunch& m_setting;
  LaunchChanges m_changes;
  size_t m_way = 0; // of starting it
};

// Nothing if the scripts cannot be made to have the setting.
std::optional<LaunchChanges>
with_scripts_edited(const Application& application,
                    const Path& environment,
                    const SetLaunch& setting,
                    const LaunchChanges& changes)
{
  static const Pattern k_plain(R"(^[\w-]+ [\w.,:=/+-]*$)"); // as both languages take it unquoted
  if (!k_plain.is_in(setting.name + " " + setting.value)) {
    return std::nullopt;
  }
  auto edited = catching([&] {
                  return LaunchEditor(application.launch, setting, changes).edit();
                }).value_or(std::nullopt);
  // The journal's paths are relative, and none leads to another drive.
  const auto can_be_undone = [&](const auto& script) {
    return !path_in_journal(environment, script.first).empty();
  };
  return edited && std::ranges::all_of(edited->edited, can_be_undone) ? edited : std::nullopt;
}

} // namespace

Result<LaunchChanges>
plan_launch_changes(const Application& application,
                    const Path& environment,
                    const std::vector<SetLaunch>& settings)
{
  LaunchChanges changes;
  for (const SetLaunch& setting : settings) {
    const bool suits_hook = !setting.name.starts_with('-') && !setting.name.starts_with("LD_")
                            && !setting.name.starts_with("PYTHON");
    if (suits_hook) {
      changes.hook_variables[setting.name] = setting.value;
      changes.proposal.push_back(fmt::format(
        "Set {}={} whenever this environment's Python starts.", setting.name, setting.value));
    }
    const auto edited = with_scripts_edited(application, environment, setting, changes);
    changes = edited.value_or(changes);
    const LaunchState state = read_launch_state(application, {}, changes.edited);
    const bool is_left_to_hook =
      suits_hook && (edited || std::ranges::none_of(state.variables, [&](const auto& variables) {
                       return variables.contains(setting.name);
                     }));
    if (!is_left_to_hook && !state.holds(setting.name, setting.value)) {
      changes.by_hand.push_back({setting, what_to_do_by_hand(application, setting)});
    }
  }
  TRY(check_interrupt());
  return changes;
}

Result<>
apply_launch_changes(const LaunchChanges& changes,
                     LockedEnvironment& environment,
                     Transaction& transaction)
{
  std::vector<FileChange> files;
  for (const auto& [script, text] : changes.edited) {
    TRY_ASSIGN(const std::string now, read_file(script));
    if (now != changes.originals.at(script)) {
      return failure("{} has just been changed by something else; run this again", script);
    }
    const Path staged = environment.staging_folder() / fmt::format("script-{}", files.size());
    TRY(write_file(staged, text.saved()));
    TRY(copy_permissions(script, staged));
    // A link stays a link.
    const bool is_link = file_status(script, false).kind == FileKind::link;
    files.push_back({.path = is_link ? real_path(script) : script, .staged = staged});
  }
  return transaction.apply(files);
}

} // namespace oldflame

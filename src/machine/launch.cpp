#include "machine/launch.hpp"

namespace oldflame {

std::vector<ScriptRun>
follow_launch(const Launch& launch, const ScriptTexts& edited)
{
  if (launch.scripts_are_settings && !launch.scripts.empty()) {
    return {follow_scripts(launch.scripts, launch.programs, edited)};
  }
  std::vector<ScriptRun> runs;
  for (const Path& script : launch.scripts) {
    // The folder's other scripts may be anything, so one that cannot be followed starts nothing.
    ScriptRun run = catching([&] {
                      return follow_scripts({script}, launch.programs, edited);
                    }).value_or(ScriptRun());
    std::erase_if(run.starts, [&](const ScriptStart& start) {
      return !launch.cpu_flag.empty() && has(start.arguments, launch.cpu_flag);
    });
    if (!run.starts.empty()) {
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

std::vector<Strings>
flags_of(const Launch& launch, const ScriptRun& run)
{
  const std::string shared =
    launch.flags_variable.empty() ? "" : run.value(launch.flags_variable).text;
  std::vector<Strings> all;
  for (size_t index = 0; index < std::max<size_t>(run.starts.size(), 1); ++index) {
    const std::string own = run.starts.empty() ? "" : join(run.starts[index].arguments, " ");
    const std::string text = fmt::format("{} {}", own, shared);
    const auto words = tokens(text, " \t\n=\"'");
    all.emplace_back(words.begin(), words.end());
  }
  return all;
}

bool
has_flag(const Strings& flags, const std::string& name, const std::string& value)
{
  const auto last = std::find(flags.rbegin(), flags.rend(), name);
  if (last == flags.rend() || value == k_absent_flag) {
    return last == flags.rend() && value == k_absent_flag;
  }
  return value.empty() || (last != flags.rbegin() && *(last - 1) == value);
}

} // namespace oldflame

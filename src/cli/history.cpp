#include "cli/history.hpp"

#include "base/quoting.hpp"
#include "cli/terminal.hpp"
#include "examine/locate.hpp"

#include <fmt/chrono.h>

namespace oldflame {
namespace {

constexpr uint64_t k_least_kept_to_mention = 1'000'000;

std::string
command_for(const Path& root, Strings words)
{
  words.insert(words.begin(), "oldflame");
  words.push_back(to_text(root));
  return fmt::format("    {}\n", shell_command(host_os(), words));
}

std::string
past_change_text(const PastChange& change)
{
  std::string text = change.kind == ChangeKind::install ? "Installed or repaired" : "Retargeted";
  if (change.time) {
    text += fmt::format(" on {:%Y-%m-%d at %H:%M}", fmt::localtime(*change.time));
  }
  text += change.is_finished ? "" : ", and not finished";
  text += fmt::format("; keeps {}\n", human_size(change.kept.bytes));
  text += package_changes_text(change.packages);
  text += other_files_text(change.files);
  return text + "\n";
}

Json
past_change_json(const PastChange& change)
{
  Strings files;
  std::ranges::transform(change.files, std::back_inserter(files), to_text);
  const auto time = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(change.time.value_or(0)));
  return {{"kind", change.kind == ChangeKind::install ? "install" : "retarget"},
          {"finished", change.is_finished},
          {"time", change.time ? Json(time) : Json()},
          {"bytes", change.kept.bytes},
          {"packages", package_changes_json(change.packages)},
          {"files", files}};
}

Result<Answer>
history_answer(const Path& root)
{
  TRY_ASSIGN(const auto history, read_history(root));
  const DiskUse kept = kept_for_undoing(root);
  Answer answer = {
    .text = {},
    .json = {
      {"folder", to_text(root)}, {"bytes", kept.bytes}, {"freed", 0}, {"changes", Json::array()}}};
  if (kept.bytes == 0) {
    answer.text =
      fmt::format("oldflame keeps nothing in {}, and has nothing to undo there.\n", root);
    return answer;
  }
  answer.text = fmt::format("{} keeps {} in order to undo what oldflame has changed there.\n{}\n",
                            root,
                            human_size(kept.bytes),
                            shared_text(kept));
  for (const PastChange& change : history) {
    answer.text += past_change_text(change);
    answer.json["changes"].push_back(past_change_json(change));
  }
  const bool is_only_retargeted = !history.empty() && history.back().kind == ChangeKind::retarget;
  answer.text += "To undo the last change:\n"
                 + command_for(root, {is_only_retargeted ? "retarget" : "fix", "--undo"});
  answer.text += "To free the space, and keep the environment as it is for good:\n"
                 + command_for(root, {"history", "--free"});
  return answer;
}

Result<Answer>
free_history(const Invocation& invocation, const Path& root)
{
  const DiskUse asked_about = kept_for_undoing(root);
  if (asked_about.bytes == 0) {
    return history_answer(root);
  }
  show(Stream::err,
       wrap("",
            fmt::format("This frees {} in {}. Everything there goes on working as it does now, but "
                        "`--undo` can no longer put back what oldflame has replaced.",
                        human_size(asked_about.freed_bytes),
                        root)));
  TRY_ASSIGN(const bool agrees, invocation.has_option("--yes") ? true : ask_yes_no("Free it?"));
  if (!agrees) {
    return refusal("nothing was freed, as you chose");
  }
  // A change that was cut off is taken back here, while its files are still there.
  TRY_ASSIGN(auto environment, LockedEnvironment::lock(root, invocation.progress));
  const DiskUse kept = kept_for_undoing(root);
  TRY(forget_history(environment));
  TRY_ASSIGN(Answer answer, history_answer(root));
  answer.text = freed_text(kept);
  answer.json["freed"] = kept.freed_bytes;
  return answer;
}

Result<Answer>
run_history(const Invocation& invocation)
{
  Path root = absolute_path(invocation.path("PATH").value_or("."));
  if (!is_folder(root / k_state_folder)) { // or else its Python need not even start
    const Whereabouts whereabouts = {.named = invocation.path("PATH"),
                                     .command = {"oldflame", "history"}};
    TRY_ASSIGN(const Located located, locate(whereabouts, Described()));
    if (!located.python && located.frozen.empty()) {
      return has_no_python(whereabouts, located.application, root);
    }
    root = located.python ? located.python->prefix : located.frozen;
  }
  return invocation.has_option("--free") ? free_history(invocation, root) : history_answer(root);
}

} // namespace

Subcommand
history_command()
{
  using enum Option::Takes;
  return {"history",
          "Show what oldflame has changed in an environment, or free what it keeps there",
          "oldflame history",
          {{.name = "PATH",
            .takes = one,
            .placeholder = "",
            .help = "The application's folder, an environment or a Python; else the current "
                    "folder, then the active environment",
            .optional = true},
           {"--free", nothing, "", "Delete the replaced files, after which nothing can be undone"},
           {"--yes", nothing, "", "With --free: do not ask"}},
          run_history};
}

std::string
kept_files_text(const Path& root, const DiskUse& kept)
{
  if (kept.bytes < k_least_kept_to_mention) {
    return "";
  }
  return fmt::format("What oldflame replaced is kept for --undo, and takes {}. To free that once "
                     "all works:\n{}",
                     human_size(kept.bytes),
                     command_for(root, {"history", "--free"}));
}

std::string
package_changes_text(const std::vector<VersionChange>& changes)
{
  std::vector<Strings> rows;
  for (const auto& [name, before, after] : changes) {
    if (before && after) {
      rows.push_back({name, *before == *after ? *after + ", replaced" : *before + " -> " + *after});
    } else if (before || after) {
      rows.push_back({name, before ? *before + ", removed" : *after + ", added"});
    }
  }
  return format_table(rows);
}

std::string
other_files_text(const Paths& files)
{
  Strings names;
  for (const Path& file : files) {
    const std::string name = to_text(file.filename());
    const bool is_hook = name.starts_with("_oldflame_") || name == "oldflame-hook.pth";
    add_once(names, is_hook ? "the start-up hook" : name);
  }
  return names.empty() ? "" : wrap("  Files: ", join_prose(names, "and"));
}

Json
package_changes_json(const std::vector<VersionChange>& changes)
{
  Json list = Json::array();
  for (const auto& [name, before, after] : changes) {
    list.push_back({{"name", name},
                    {"before", before ? Json(*before) : Json()},
                    {"after", after ? Json(*after) : Json()}});
  }
  return list;
}

std::string
freed_text(const DiskUse& removed)
{
  std::string text = fmt::format("Freed {}.", human_size(removed.freed_bytes));
  if (removed.bytes > removed.freed_bytes) {
    text += fmt::format(" Another {} is still in use elsewhere, by an environment or uv's cache.",
                        human_size(removed.bytes - removed.freed_bytes));
  }
  return text + "\n";
}

std::string
shared_text(const DiskUse& use)
{
  if (human_size(use.bytes) == human_size(use.freed_bytes)) {
    return "";
  }
  return fmt::format(
    "Only {} of that can be freed: an environment or uv's cache shares the rest.\n",
    human_size(use.freed_bytes));
}

} // namespace oldflame

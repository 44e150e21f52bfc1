#include "cli/undo.hpp"

#include "apply/safeguards.hpp"
#include "base/quoting.hpp"
#include "cli/terminal.hpp"
#include "journal/journal.hpp"

namespace oldflame {
namespace {

Answer
answer_for_undone(const Undone& undone, const Path& folder, Strings command)
{
  constexpr size_t k_most_named = 6;
  std::string what = join_prose(undone.restored, "and");
  if (undone.restored.size() > k_most_named) {
    what = count_of(undone.restored.size(), "package");
  }
  const bool has_kept = !undone.changed.empty() || !undone.needed.empty();
  std::string text = wrap("",
                          fmt::format("Put {} in {} back as before the last install.",
                                      what.empty() ? "the settings" : what,
                                      folder));
  if (undone.restored.empty() && has_kept) {
    text = wrap("", fmt::format("No package in {} was put back.", folder));
  }
  Strings kept = undone.changed;
  for (const std::string& name : undone.changed) {
    text += wrap("  ", fmt::format("{} stays, because you have changed it since.", name));
  }
  for (const auto& [name, user] : undone.needed) {
    kept.push_back(name);
    text += wrap("  ", fmt::format("{} stays, because {} now needs it.", name, user));
  }
  for (const Path& file : undone.edited_files) {
    text += wrap("  ", fmt::format("{} stays, because you have edited it since.", file));
  }
  if (!undone.changed.empty()) {
    command.emplace_back("--force");
    text += "To put back the earlier version of what you changed as well:\n"
            + fmt::format("    {}\n", shell_command(host_os(), command));
  }
  return {0, text, {{"restored", undone.restored}, {"kept", kept}}};
}

} // namespace

Result<Answer>
run_undo(const Invocation& invocation, const Path& folder, const Strings& command)
{
  if (invocation.has_option("--dry-run")) {
    return bad_input("--undo and --dry-run cannot be used together");
  }
  const auto confirm = [&](const Strings& broken) -> Result<bool> {
    const std::string what = join_prose(broken, "and");
    show(Stream::err, wrap("", "Undoing would break what was installed since: " + what + "."));
    auto agrees = invocation.has_option("--yes") ? true : ask_yes_no("Undo all the same?");
    if (!agrees) {
      return with_context(what, agrees.error());
    }
    return agrees;
  };
  TRY_ASSIGN(auto environment, LockedEnvironment::lock(folder, invocation.progress));
  TRY_ASSIGN(Undone undone,
             undo_last_install(environment,
                               {.pytorch_names = invocation.catalog.packages.pytorch,
                                .spares_nothing = invocation.has_option("--force"),
                                .confirm = confirm}));
  Paths left;
  for (const Path& file : undone.edited_files) {
    TRY_ASSIGN(const bool is_mended, remove_safeguard_lines(file));
    if (!is_mended) {
      left.push_back(file);
    }
  }
  undone.edited_files = left;
  return answer_for_undone(undone, folder, command);
}

} // namespace oldflame

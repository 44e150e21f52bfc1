#include "cli/undo.hpp"

#include "apply/conda_pins.hpp"
#include "apply/safeguards.hpp"
#include "base/quoting.hpp"
#include "cli/history.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "inspect/verdict.hpp"
#include "journal/undo_plan.hpp"

namespace oldflame {
namespace {

// PyTorch's own libraries, as the plan would put them back.
LibrarySet
returning_pytorch(const Catalog& catalog, const JournalEntry& entry)
{
  LibrarySet libraries;
  for (const JournalFile& file : entry.files) {
    const bool returns = !file.saved.empty() && may_hold_code(file.path);
    if (returns && catalog.library(base_name(file.path)).role == Role::pytorch) {
      best_effort(catching([&] {
        FileSource source(entry.folder / to_path(file.saved));
        libraries.add(catalog, file.path, source);
      }));
    }
  }
  return libraries;
}

struct CardOutlook
{
  std::optional<bool> is_served = {}; // unset where that is not known
  std::string text = {};
};

CardOutlook
card_outlook(const Invocation& invocation, const UndoPlan& plan)
{
  const Catalog& catalog = invocation.catalog;
  const LibrarySet libraries = returning_pytorch(catalog, plan.entry);
  const bool is_pytorch_undone = std::ranges::any_of(
    plan.packages, [&](const auto& change) { return has(catalog.packages.pytorch, change.name); });
  if (!is_pytorch_undone && !libraries.has_pytorch) {
    return {.text = "Whatever that change had cured comes back."};
  }
  if (std::ranges::none_of(plan.entry.files,
                           [&](const JournalFile& file) {
                             return !file.saved.empty()
                                    && has(catalog.packages.pytorch, file.package);
                           })
      && !libraries.has_pytorch) {
    return {false, "The environment is then without PyTorch, as it was before."};
  }
  Machine machine = read_machine(invocation).value_or(Described()).machine;
  machine = with_driver(catalog, machine);
  const auto devices = devices_of(catalog, machine);
  if (devices.empty()) {
    return {.text = "If the earlier PyTorch could not use your card, it cannot use it now either."};
  }
  if (judge(libraries, devices).verdict <= Verdict::partial) {
    return {true, ""};
  }
  Strings cards;
  std::ranges::transform(machine.gpus, std::back_inserter(cards), &Gpu::name);
  return {false, fmt::format("The earlier PyTorch cannot use your {}.", join_prose(cards, "and"))};
}

std::string
what_goes_back_text(const UndoPlan& plan)
{
  return package_changes_text(plan.packages) + other_files_text(plan.settings);
}

std::string
what_stays_text(const UndoPlan& plan, Strings command)
{
  std::string text;
  for (const std::string& name : plan.changed) {
    text += wrap("  ", fmt::format("{} stays, because you have changed it since.", name));
  }
  for (const auto& [name, user] : plan.needed) {
    text += wrap("  ", fmt::format("{} stays, because {} now needs it.", name, user));
  }
  if (!plan.changed.empty()) {
    command.emplace_back("--force");
    text += fmt::format("To put back the earlier version of what you changed as well:\n    {}\n",
                        shell_command(host_os(), command));
  }
  return text;
}

std::string
objections_text(const UndoPlan& plan)
{
  std::string text = plan.objections.empty() ? "" : "This undo touches what has come since:\n";
  for (const std::string& objection : plan.objections) {
    text += wrap("  - ", objection);
  }
  if (!plan.edited_files.empty()) {
    text += wrap("",
                 fmt::format("A copy of {} that you have edited would be kept.",
                             count_of(plan.edited_files.size(), "file")));
  }
  return text;
}

Json
undo_json(const UndoPlan& plan, const CardOutlook& card)
{
  Strings restored;
  std::ranges::transform(plan.packages, std::back_inserter(restored), &VersionChange::name);
  Strings edited;
  std::ranges::transform(plan.edited_files, std::back_inserter(edited), to_text);
  return {{"undone", false},
          {"restored", restored},
          {"kept", plan.entry.spared},
          {"packages", package_changes_json(plan.packages)},
          {"objections", plan.objections},
          {"edited_files", edited},
          {"edited_files_folder", nullptr},
          {"serves_card", card.is_served ? Json(*card.is_served) : Json()}};
}

Result<>
require_consent(const Invocation& invocation, const UndoPlan& plan)
{
  if (plan.objections.empty()) {
    return {};
  }
  show(Stream::err, objections_text(plan));
  const auto agrees = invocation.has_option("--yes") ? true : ask_yes_no("Undo all the same?");
  if (!agrees) {
    return with_context(join(plan.objections, "; "), agrees.error());
  }
  if (!*agrees) {
    return refusal("nothing was undone, because {}", join(plan.objections, "; "));
  }
  return {};
}

// From settings that the user has edited since, oldflame's own lines are taken out if they can be.
Result<std::string>
mend_edited_settings(const Path& root, const Paths& files, const Strings& undone_pins)
{
  std::string text;
  for (const Path& file : files) {
    TRY_ASSIGN(bool is_mended, remove_conda_pins(root, file, undone_pins));
    TRY_ASSIGN(is_mended, is_mended ? true : remove_safeguard_lines(file));
    if (!is_mended) {
      text += wrap("  ", fmt::format("{} stays, because you have edited it since.", file));
    }
  }
  return text;
}

Answer
cut_off_answer(const Path& folder, const std::optional<Strings>& taken_back)
{
  UndoPlan nothing;
  Answer answer = {.text = {}, .json = undo_json(nothing, {})};
  if (taken_back) {
    answer.text = fmt::format("{} is as it was before the change that was cut off.\n", folder);
    answer.json.update({{"undone", true}, {"restored", *taken_back}});
  } else {
    answer.text = wrap("",
                       fmt::format("A change to {} was cut off, or is still under way. An undo "
                                   "would take that change back, and no other.",
                                   folder));
  }
  return answer;
}

} // namespace

Result<Answer>
run_undo(const Invocation& invocation, const Path& folder, const Strings& command)
{
  const bool is_dry_run = invocation.has_option("--dry-run");
  if (is_dry_run && is_interrupted(folder)) { // the lock would take it back
    return cut_off_answer(folder, std::nullopt);
  }
  TRY_ASSIGN(auto environment, LockedEnvironment::lock(folder, invocation.progress));
  if (environment.recovered_install()) {
    return cut_off_answer(folder, environment.recovered_install());
  }
  invocation.progress.say("Looking for what you have changed since");
  TRY_ASSIGN(
    const UndoPlan plan,
    plan_undo(environment.root(), invocation.catalog.packages, invocation.has_option("--force")));
  const CardOutlook card = card_outlook(invocation, plan);
  Answer answer = {.text = {}, .json = undo_json(plan, card)};
  const std::string card_text = card.text.empty() ? "" : wrap("", card.text);
  if (is_dry_run) {
    answer.text = fmt::format("An undo would put {} back as before the last install:\n{}{}{}{}\n"
                              "This was a dry run: nothing was changed.\n",
                              folder,
                              what_goes_back_text(plan),
                              what_stays_text(plan, command),
                              objections_text(plan),
                              card_text);
    return answer;
  }
  TRY(require_consent(invocation, plan));
  const Strings pins = own_conda_pins(environment.root());
  TRY_ASSIGN(const UndoOutcome outcome, carry_out_undo(environment, plan));
  TRY_ASSIGN(const std::string settings_text,
             mend_edited_settings(environment.root(), outcome.edited_settings, pins));
  answer.json.update(
    {{"undone", true}, {"edited_files_folder", or_null(to_text(outcome.set_aside_in))}});
  answer.text = plan.packages.empty() && !plan.entry.spared.empty()
                  ? fmt::format("No package in {} was put back.\n", folder)
                  : fmt::format("Put {} back as before the last install:\n", folder);
  answer.text += what_goes_back_text(plan) + settings_text + what_stays_text(plan, command);
  if (!outcome.set_aside_in.empty()) {
    answer.text += fmt::format("What you had edited is kept in {}\n", outcome.set_aside_in);
  }
  answer.text += card_text;
  if (card.is_served != true) {
    answer.text += fmt::format("To repair it again:\n    {}\n",
                               shell_command(host_os(), {"oldflame", "fix", to_text(folder)}));
  }
  return answer;
}

} // namespace oldflame

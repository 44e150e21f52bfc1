#include "cli/retarget_output.hpp"

#include "base/quoting.hpp"
#include "cli/terminal.hpp"
#include "hook/hook.hpp"
#include "python/wheel.hpp"
#include "rewrite/retarget_note.hpp"

namespace oldflame {
namespace {

std::string
describe_change(const ChangedFile& file)
{
  Strings parts;
  if (file.tally.converted > 0) {
    parts.push_back(
      fmt::format("{} of {}", file.tally.converted, count_of(file.containers, "container")));
  }
  if (file.text) {
    parts.emplace_back("the code that TorchScript writes");
  }
  if (file.arch_list) {
    parts.emplace_back("the list that PyTorch warns from");
  }
  return join(parts, ", and ");
}

Strings
lowering_notes(const Catalog& catalog, const Retargeted& result)
{
  Strings notes;
  const auto branch = branch_of_compiler(catalog, result.lowered->compiler);
  if (branch) {
    notes.push_back(fmt::format(
      "It needs driver {} or newer, and now has code for Kepler cards alone.", *branch));
  }
  for (const auto& left : result.left) {
    notes.push_back(fmt::format(
      "{} has code without PTX, whose kernels cannot run on a {} card.", left.first, result.to));
  }
  for (const std::string& id : result.hook) {
    notes.push_back(fmt::format("Through a start-up hook, {}.", describe_hook_switch(id)));
  }
  if (branch && !result.lowered->probed) {
    notes.push_back(
      fmt::format("No {} card was asked whether its driver takes such code.", result.to));
  }
  return notes;
}

std::string
what_comes_next(const Path& input, const Retargeted& result)
{
  const bool is_in_place = result.output.empty();
  std::string text = "Lowered code has not been run on a Kepler card by this project";
  if (!result.lowered) {
    text = fmt::format("Its {} need at most {} registers and {} bytes of shared memory, which a {} "
                       "card has. Relabelled code has not been run on such a card by this project",
                       count_of(result.needs.kernels, "kernel"),
                       result.needs.registers,
                       result.needs.shared_memory,
                       result.to);
  }
  text +=
    is_in_place ? ", so run `oldflame verify`:" : ", so run `oldflame verify` after installing it:";
  std::string command = shell_command(host_os(), {"oldflame", "verify", "--venv", to_text(input)});
  if (!is_in_place) {
    // A wheel for the other system is installed there, from wherever it has been copied to.
    const Os os = os_of_wheel(result.output).value_or(host_os());
    const Path file = os == host_os() ? result.output : result.output.filename();
    command = shell_command(os, {"pip", "install", "--force-reinstall", to_text(file)});
  }
  return fmt::format("{}\n    {}\n", wrap("", text), command);
}

} // namespace

Answer
retarget_answer(const Catalog& catalog, const Path& input, const Retargeted& result)
{
  Answer answer;
  answer.json = {{"input", to_text(input)}, {"output", or_null(to_text(result.output))}};
  answer.json.update(retarget_json(catalog, result));
  Strings notes;
  if (result.lowered && !result.files.empty()) {
    answer.json["probed"] = result.lowered->probed;
    answer.json["modules"] = {{"compiled", result.lowered->compiled},
                              {"reused", result.lowered->reused}};
    notes = lowering_notes(catalog, result);
  }
  append(notes, result.warnings);
  answer.json["notes"] = notes;

  std::vector<Strings> rows;
  for (const ChangedFile& file : result.files) {
    rows.push_back({file.path, describe_change(file)});
  }
  if (result.files.empty()) {
    answer.text =
      fmt::format("{} has code for {} already, so nothing was written.\n", input, result.to);
  } else if (result.output.empty()) {
    answer.text =
      fmt::format("{}, until --undo, in {}\n", result.lowered ? "Lowered" : "Relabelled", input);
  } else {
    answer.text = fmt::format("Wrote {}\n", result.output);
  }
  answer.text += format_table(rows);
  for (const std::string& note : notes) {
    answer.text += wrap("Note: ", note);
  }
  if (!result.files.empty()) {
    answer.text += "\n" + what_comes_next(input, result);
  }
  return answer;
}

} // namespace oldflame

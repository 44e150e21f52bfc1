#include "cli/notices.hpp"
#include "cli/retarget_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "python/wheel.hpp"
#include "rewrite/in_place.hpp"

namespace oldflame {
namespace {

constexpr std::array k_lowering_options = {
  "--ptx-compiler", "--gpu", "--driver", "--os", "--machine"};

// Where the lowered code will run. This computer's driver counts only if it has such a card.
Result<Machine>
read_target_machine(const Invocation& invocation, const Path& input, Arch card)
{
  Description description = description_of(invocation);
  const auto wheel_os = os_of_wheel(input);
  if (wheel_os && description.os.empty() && description.file.empty()) {
    description.os = os_id(*wheel_os);
  }
  TRY_ASSIGN(Described described, resolve_description(invocation.catalog, description));
  Machine& machine = described.machine;
  if (!description.gpus.empty()) {
    TRY(require_known_gpus(invocation.catalog, machine));
  }
  if (std::ranges::any_of(machine.gpus, [&](const Gpu& gpu) { return gpu.arch == card; })) {
    return with_driver(invocation.catalog, std::move(machine));
  }
  if (description.driver.empty() && description.file.empty()) {
    machine.driver.reset();
  }
  return std::move(machine);
}

Result<Retargeting>
read_retargeting(const Invocation& invocation, const Path& input)
{
  const Arch usual = invocation.catalog.retarget.to;
  const auto to = invocation.has_option("--to") ? Arch::parse(invocation.text("--to")) : usual;
  if (!to) {
    return bad_input(
      "--to takes a compute capability like {}, not '{}'", usual, invocation.text("--to"));
  }
  TRY_ASSIGN(const LoweringRules lowering, load_lowering_rules());
  Retargeting retargeting = {.to = to};
  if (*to == lowering.to) {
    retargeting.ptx_compiler = invocation.path("--ptx-compiler").value_or(Path());
    TRY_ASSIGN(retargeting.machine, read_target_machine(invocation, input, *to));
    return retargeting;
  }
  for (const char* name : k_lowering_options) {
    if (invocation.has_option(name)) {
      return bad_input("{} is for lowering, which needs --to {}", name, lowering.to);
    }
  }
  return retargeting;
}

Result<Answer>
run_undo_retarget(const Path& folder, Progress& progress)
{
  TRY_ASSIGN(const Strings files, undo_retarget(folder, progress));
  Answer answer = {.text = fmt::format("Nothing in {} is relabelled or lowered.\n", folder),
                   .json = {{"restored", files}}};
  if (!files.empty()) {
    answer.text = fmt::format("Put back {} in {}.\n", count_of(files.size(), "file"), folder);
  }
  return answer;
}

// With nobody to ask it goes on, since the folder was named for just this.
Result<>
announce_in_place(const Invocation& invocation, const Path& folder, Arch card)
{
  const std::string extensions = extensions_notice(invocation.catalog, folder, card);
  show(Stream::err,
       running_notice({folder, folder / "bin", folder / "Scripts"}, folder) + extensions);
  if (!extensions.empty() && !invocation.has_option("--yes")
      && !ask_yes_no("Go ahead?").value_or(true)) {
    return refusal("nothing was changed");
  }
  return check_interrupt();
}

Result<Answer>
run_retarget(const Invocation& invocation)
{
  const Catalog& catalog = invocation.catalog;
  const Path input = invocation.path("PATH").value();
  const bool is_in_place = is_folder(input);
  if (!is_in_place && !is_file(input)) {
    return bad_input("there is no wheel or environment at {}", input);
  }
  if (is_in_place && invocation.has_option("--output")) {
    return bad_input("--output is for a wheel; an environment is changed in place");
  }
  if (invocation.has_option("--undo")) {
    if (!is_in_place) {
      return bad_input("--undo is for an environment; a wheel's original is never changed");
    }
    return run_undo_retarget(input, invocation.progress);
  }
  TRY_ASSIGN(const Retargeting retargeting, read_retargeting(invocation, input));
  Retargeted result;
  if (is_in_place) {
    TRY(announce_in_place(invocation, input, *retargeting.to));
    TRY_ASSIGN(result, retarget_environment(catalog, input, invocation.progress, retargeting));
  } else {
    const Path folder = invocation.path("--output").value_or(input.parent_path());
    TRY_ASSIGN(result, retarget_wheel(catalog, input, folder, invocation.progress, retargeting));
  }
  return retarget_answer(catalog, input, result);
}

} // namespace

Subcommand
retarget_command()
{
  using enum Option::Takes;
  Options options = with_machine_options(
    {{"PATH", one, "", "A wheel, or the folder of an environment or application"},
     {"--undo", nothing, "", "Put back an environment's original files"},
     {"--yes", nothing, "", "Do not ask before changing an extension that oldflame does not know"},
     {"--to", one, "CC", "3.5 relabels sm_37 code, and is the default; 3.0 compiles the PTX"},
     {"--output", one, "DIR", "Where to write; beside the wheel if not given"},
     {"--ptx-compiler", one, "LIBRARY", "For 3.0: another driver's compiler than this machine's"}});
  std::erase_if(options, [](const Option& option) { return option.name == "--python"; });
  return {"retarget",
          "Make a wheel, or an environment in place, serve a 3.5 or a 3.0 card",
          "oldflame retarget torch-2.0.1-cp311-cp311-manylinux1_x86_64.whl --output wheels",
          options,
          run_retarget};
}

} // namespace oldflame

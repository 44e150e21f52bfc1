#include "cli/frozen_answer.hpp"

#include "apply/frozen.hpp"
#include "base/quoting.hpp"
#include "cli/notices.hpp"
#include "cli/plan_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "hook/hook.hpp"
#include "journal/journal.hpp"
#include "machine/machine_file.hpp"

namespace oldflame {
namespace {

// A sentence without its full stop.
std::string
describe_frozen_repair(const FrozenRepair& repair)
{
  const bool is_lowering = repair.retargeting.to == k_lowered;
  Strings parts;
  if (repair.exchange) {
    parts.push_back(fmt::format("exchanges the program's GPU libraries for those of {}, a download "
                                "that is usually of 2 to 4 GB",
                                build_title(*repair.exchange)));
  }
  if (repair.retargeting.to) {
    parts.emplace_back(
      is_lowering
        ? "has the driver compile PyTorch's kernels for this card, which takes many minutes"
        : "relabels PyTorch's GPU code for this card");
  }
  for (const std::string& name : repair.switches) {
    parts.push_back("adds a start-up hook by which " + describe_hook_switch(name));
  }
  return "This " + join_prose(parts, "and");
}

std::string
frozen_proposal(const Catalog& catalog, const Path& folder, const FrozenRepair& repair)
{
  std::string text = wrap(
    "",
    fmt::format(
      "PyTorch is packed into the program in {}. {}. The old files are kept, so it can be undone.",
      folder,
      describe_frozen_repair(repair)));
  text += running_notice({is_file(folder) ? folder.parent_path() : folder}, repair.home);
  if (repair.retargeting.to && !repair.exchange) {
    text += extensions_notice(catalog, repair.home, *repair.retargeting.to);
  }
  return text;
}

Result<Answer>
undo_frozen(const Invocation& invocation, const Path& home)
{
  Strings files;
  const bool is_dry_run = invocation.has_option("--dry-run");
  if (is_dry_run) {
    TRY_ASSIGN(const auto entries, read_journal(home));
    for (const JournalEntry& entry : entries) {
      for (const JournalFile& file : entry.files) {
        if (!file.saved.empty() && !file.path.ends_with("/RECORD")) {
          add_once(files, file.path);
        }
      }
    }
  } else {
    TRY_ASSIGN(LockedEnvironment locked, LockedEnvironment::lock(home, invocation.progress));
    TRY_ASSIGN(files, undo_replacements(locked));
  }
  if (files.empty()) {
    return refusal("oldflame has changed nothing in {} that it could undo", home);
  }
  return Answer{.text = fmt::format(
                  fmt::runtime(is_dry_run ? "This would put back {} in {}. Nothing was changed.\n"
                                          : "Put back {} in {}. The program is as it came.\n"),
                  count_of(files.size(), "file"),
                  home),
                .json = {{"restored", files}}};
}

// Adds what is still wrong, and what no longer is.
void
add_frozen_findings(const Problems& before,
                    const Problems& after,
                    const Json& remedy,
                    Answer& answer)
{
  answer.json.update({{"cured", Json::array()}, {"left", Json::array()}});
  for (const Problem& problem : before) {
    const bool stays = std::ranges::any_of(after, [&](const Problem& other) {
      return other.cause == problem.cause && other.outlook != Outlook::should_work;
    });
    if (problem.outlook != Outlook::should_work && !stays) {
      answer.json["cured"].push_back(finding_json(Finding{problem.cause, problem.summary}));
      answer.json["cured"].back()["remedy"] = remedy;
    }
  }
  for (const Problem& problem : after) {
    if (problem.outlook != Outlook::should_work) {
      answer.json["left"].push_back(finding_json(Finding{problem.cause, problem.summary}));
      answer.text += wrap("Still wrong: ", problem.summary);
      answer.status = problem.outlook == Outlook::will_not_work ? 1 : answer.status;
    }
  }
}

// Asks about each in turn, until one has been carried out.
Result<FrozenRepair>
try_frozen_repairs(const Invocation& invocation,
                   const Path& folder,
                   std::vector<FrozenRepair> repairs)
{
  Result<FrozenRepair> outcome;
  for (FrozenRepair& repair : repairs) {
    if (!outcome) {
      invocation.progress.say("That did not work: " + outcome.error().message);
    }
    repair.retargeting.ptx_compiler = invocation.path("--ptx-compiler").value_or(Path());
    show(Stream::err, frozen_proposal(invocation.catalog, folder, repair) + "\n");
    TRY_ASSIGN(const bool agrees, invocation.has_option("--yes") ? true : ask_yes_no("Go ahead?"));
    if (!agrees) {
      return refusal("nothing was changed");
    }
    outcome =
      repair_frozen(invocation.catalog, repair, invocation.progress).map([&] { return repair; });
    if (outcome || !check_interrupt()) {
      break;
    }
  }
  return outcome;
}

} // namespace

Result<Answer>
answer_frozen(const Invocation& invocation, const Described& described, const Located& located)
{
  const Catalog& catalog = invocation.catalog;
  const Path home = packaged_home(located.frozen).value();
  const bool is_dry_run = invocation.has_option("--dry-run");
  if (invocation.has_option("--undo")) {
    return undo_frozen(invocation, home);
  }
  if (!is_dry_run && is_interrupted(home)) {
    TRY(LockedEnvironment::lock(home, invocation.progress)); // which takes that change back
  }
  TRY_ASSIGN(const Request request, read_request(invocation));
  TRY_ASSIGN(const Situation situation, examine(catalog, described, located));
  TRY_ASSIGN(const Problems before, diagnose(catalog, situation));
  Answer answer = {.text = "",
                   .json = {{"machine", machine_to_json(catalog, situation.machine)},
                            {"frozen", to_text(home)},
                            {"installed", false},
                            {"changed", false},
                            {"route", nullptr}}};
  const auto repairs = plan_frozen_repairs(catalog, *situation.report, situation.machine, request);
  const bool is_to_do = repairs && !repairs->empty() && !is_dry_run;
  const auto done =
    is_to_do ? try_frozen_repairs(invocation, located.frozen, *repairs) : Result<FrozenRepair>();
  if (!repairs || !done) {
    add_frozen_findings(before, before, {}, answer);
    answer.error = repairs ? done.error() : repairs.error();
    return answer;
  }
  if (repairs->empty()) {
    answer.text = "Nothing was changed: the program's PyTorch has all the code that it can have "
                  "for this card.\n";
    add_frozen_findings(before, before, {}, answer);
    return answer;
  }
  const FrozenRepair& repair = is_dry_run ? repairs->front() : *done;
  const std::string& version = situation.torch().version;
  const std::string torch = version.substr(0, version.find('+'));
  answer.json["route"] =
    repair.exchange ? route_json(*repair.exchange)
    : repair.retargeting.to
      ? Json{{"kind",
              route_id(repair.retargeting.to == k_lowered ? RouteKind::lower
                                                          : RouteKind::retarget)},
             {"torch", torch}}
      : Json();
  answer.json["hook"] = repair.switches;
  const Json remedy =
    remedy_json(ReplaceTorch{VersionSpec::parse("==" + torch).value_or(VersionSpec())});
  if (is_dry_run) {
    answer.text = frozen_proposal(catalog, located.frozen, repair)
                  + "\nThis was a dry run: nothing was changed.\n";
    Problems untouched = before;
    std::erase_if(untouched, [](const Problem& problem) {
      return std::ranges::any_of(problem.remedies, [](const Remedy& one) {
        return std::holds_alternative<ReplaceTorch>(one);
      });
    });
    add_frozen_findings(before, untouched, remedy, answer);
    answer.status = 0;
    return answer;
  }
  answer.json.update({{"installed", true}, {"changed", true}});
  answer.text = wrap("",
                     "The program's PyTorch now has code for this card. oldflame cannot run checks "
                     "inside a packed program, so start it to see whether it works.");
  TRY_ASSIGN(const Situation now, examine(catalog, described, located));
  TRY_ASSIGN(const Problems after, diagnose(catalog, now));
  add_frozen_findings(before, after, remedy, answer);
  answer.text +=
    fmt::format("To put it back as it was:\n    {}\n",
                shell_command(host_os(), {"oldflame", "fix", "--undo", to_text(located.frozen)}));
  return answer;
}

Finding
frozen_next_step(const Catalog& catalog, const Situation& situation, const Request& request)
{
  const auto repairs = plan_frozen_repairs(catalog, *situation.report, situation.machine, request);
  if (!repairs) {
    const std::string& reason = repairs.error().message;
    return {"no-route", to_upper(reason.substr(0, 1)) + reason.substr(1)};
  }
  if (repairs->empty()) {
    return {"no-route",
            "PyTorch is packed into this program, and no more can be done for it there."};
  }
  return {"best-route",
          fmt::format("PyTorch is packed into this program. {}:",
                      describe_frozen_repair(repairs->front())),
          fix_command(situation.site, request)};
}

} // namespace oldflame

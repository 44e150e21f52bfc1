#include "base/quoting.hpp"
#include "base/system.hpp"
#include "cli/plan_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "cli/verify_output.hpp"
#include "machine/probe.hpp"
#include "rewrite/stamp.hpp"
#include "verify/report.hpp"

#include <fmt/chrono.h>

namespace oldflame {
namespace {

Json
verification_note(const Machine& here, const Verification& verification)
{
  return {{"gpu", join_prose(verification.cards(), "and")},
          {"driver", or_null(here.driver)},
          {"os", os_id(here.os)},
          {"date", fmt::format("{:%F}", fmt::gmtime(std::time(nullptr)))}};
}

// `kind` is that of the route by which this PyTorch came.
std::string
step_after_failure(const Invocation& invocation,
                   const Verification& verification,
                   const Interpreter& python,
                   std::string_view kind)
{
  const std::string path = to_text(python.executable);
  std::string_view lead = "This tries to mend it, and asks before it changes anything:";
  Strings words = {"oldflame", "fix", path};
  if (verification.torch.empty() || verification.machine_fault() != nullptr) {
    lead = "This looks for the cause, and changes nothing:";
    words = {"oldflame", "doctor", "--python", path};
  } else if (verification.has_wrong_results() && (kind == "retarget" || kind == "lower")) {
    lead = "Its code was made for another card, and changed for this one. This compiles a PyTorch "
           "for this very card instead, which takes hours, and asks first:";
    append(words, {"--route", "build"});
  } else if (verification.fitness() == Fitness::partial
             && has(verification.failed_layers(), k_memory_layer)) {
    lead = "Close other programs that use the card, such as games and browsers; nvidia-smi shows "
           "how much they hold. Then run this again:";
    words = {"oldflame", "verify", "--python", path};
  } else if (verification.fitness() == Fitness::partial
             && verification.mending_switches().empty()) {
    return "";
  }
  for (const char* option : {"--gpu", "--driver", "--machine"}) {
    for (const std::string& value : invocation.all(option)) {
      append(words, {option, value});
    }
  }
  return fmt::format("\n{}    {}\n", wrap("", lead), shell_command(host_os(), words));
}

// The records take the place of the usual text, which has paths in it.
void
show_reports(const std::vector<ReportFields>& reports, Answer& answer)
{
  Strings records;
  answer.json["reports"] = Json::array();
  for (const ReportFields& fields : reports) {
    std::string& record = records.emplace_back();
    Json object = Json::object();
    for (const auto& [name, value] : fields) {
      record += fmt::format("{}: {}\n", name, value);
      object[name] = value;
    }
    answer.json["reports"].push_back(std::move(object));
  }
  answer.text = join(records, "\n");
}

Result<Answer>
run_verify(const Invocation& invocation)
{
  const Catalog& catalog = invocation.catalog;
  const std::string device = to_lower(trim(invocation.text("--device")));
  if (invocation.has_option("--device") && device != "cpu" && device != "cuda") {
    return bad_input("--device takes cpu or cuda, not '{}'. To check one card of several, name it "
                     "with --gpu",
                     invocation.text("--device"));
  }
  if (!environment_variable("MOCK_CARD").empty()
      && (invocation.has_option("--report") || invocation.has_option("--stamp"))) {
    return bad_input("--report and --stamp are for a real card, and the mock card runs no kernel");
  }
  TRY_ASSIGN(const Described described, read_machine(invocation));
  const Machine& machine = described.machine;
  if (const auto known = require_known_gpus(catalog, machine); !known && machine.described) {
    return machine_error(catalog, machine, known.error());
  }
  TRY_ASSIGN(const Interpreter python,
             locate_python(whereabouts_to_read(invocation, "verify", machine), described));
  const Machine here = machine.described ? probe_machine(catalog) : machine;
  const VerifyRequest request = {.python = python,
                                 .wanted = machine,
                                 .here = here,
                                 .thorough = invocation.has_option("--thorough"),
                                 .on_cpu = device == "cpu"};
  TRY_ASSIGN(const Verification verification, verify(catalog, request, invocation.progress));

  const Status status = verification.status();
  const bool needs_gpu =
    invocation.has_option("--require-gpu") || (!here.gpus.empty() && !request.on_cpu);
  const bool is_no = status == Status::failed || (status == Status::not_run && needs_gpu);
  Answer answer = {is_no ? 1 : 0,
                   fmt::format("{}\n\n{}", python.executable, verification_text(verification)),
                   verification_json(verification)};
  answer.json["python"] = to_text(python.executable);
  if (status == Status::failed) {
    TRY_ASSIGN(const std::string kind,
               verification.has_wrong_results() ? installed_kind(catalog, request, verification)
                                                : "");
    answer.text += step_after_failure(invocation, verification, python, kind);
  }
  if (invocation.has_option("--report")) {
    TRY_ASSIGN(const auto reports, make_reports(catalog, request, verification));
    show_reports(reports, answer);
    invocation.progress.say(
      verification.cards().empty()
        ? fmt::format("This record says nothing of a card, because {}.",
                      verification.why_not_on_gpu)
        : "Nothing has been sent. To help others with this card, open an issue on oldflame's page, "
          "choose \"Result on my card\", and paste this:");
  }
  if (const auto wheel = invocation.path("--stamp")) {
    const auto stamped =
      status == Status::passed
        ? stamp_wheel(catalog, *wheel, python.site_packages, verification_note(here, verification))
        : refusal("{} was not stamped, because the checks did not pass on a card", *wheel);
    answer.error = stamped ? std::nullopt : std::optional(stamped.error());
    answer.text += stamped ? fmt::format("Noted that in the manifest of {}.\n", *wheel) : "";
  }
  return answer;
}

} // namespace

Subcommand
verify_command()
{
  using enum Option::Takes;
  return {
    "verify",
    "Run real kernels on the card and compare the results with the CPU's",
    "oldflame verify --venv torch-env",
    with_machine_options(
      {{"--venv", one, "DIR", "The environment to check; else --python, or the active one"},
       {"--thorough", nothing, "", "Also compare every operator with the CPU, which takes minutes"},
       {"--device", one, "cpu", "Let the CPU stand in for the card, to try the checks themselves"},
       {"--report", nothing, "", "Print a short record to share, with no personal details"},
       {"--stamp", one, "WHEEL", "If all pass on a card, note that in the wheel that is installed"},
       {"--require-gpu",
        nothing,
        "",
        "Exit with 1 if nothing ran on a GPU, even where there is none"}}),
    run_verify};
}

} // namespace oldflame

#include "verify/worker.hpp"

#include "base/embedded.hpp"
#include "base/json.hpp"
#include "hook/hook.hpp"
#include "python/byte_code.hpp"
#include "verify/blame.hpp"
#include "verify/sweep_tally.hpp"

namespace oldflame {
namespace {

constexpr std::string_view k_event_mark = "@oldflame ";
constexpr std::string_view k_watchdog_line = "Timeout ("; // as Python's faulthandler prints it

// Returns the path of the one to run.
Result<Path>
write_scripts(const CheckWorkspace& workspace)
{
  const auto write = [&](std::string_view name) {
    return workspace.write(name, embedded_file(fmt::format("src/verify/{}", name)));
  };
  for (const char* part :
       {"adaptations", "database", "layers", "list", "operators", "outcomes", "speed"}) {
    TRY(write(fmt::format("check_{}.py", part)));
  }
  return write("checks.py");
}

std::string
headline(std::string_view error)
{
  constexpr size_t k_width = 400;
  const auto all = lines(error);
  return std::string(all.empty() ? "" : all.front().substr(0, k_width));
}

CardSpeed
read_speed(const std::string& gpu, const Json& times)
{
  const auto ratio = [&](const char* work) {
    constexpr double k_tick = 1e-9;
    return times.at("cpu").at(work).get<double>()
           / std::max(times.at("device").at(work).get<double>(), k_tick);
  };
  return {.gpu = gpu,
          .matrix_product = ratio("product"),
          .convolution = ratio("convolution"),
          .free_bytes = optional_field<uint64_t>(times, "free")};
}

class Worker
{
public:
  Worker(const VerifyRequest& request,
         const CheckPlan& plan,
         const CheckWorkspace& workspace,
         Progress& progress)
    : m_request(request), m_plan(plan), m_workspace(workspace), m_progress(progress)
  {
    m_result.why_not_on_gpu = plan.why_not_on_gpu;
  }

  Result<Verification>
  run_all()
  {
    constexpr int k_most_processes = 60; // each costs seconds, and by then the answer is plain
    TRY_ASSIGN(const Path script, write_scripts(m_workspace));
    for (int started = 0; !m_is_over && started < k_most_processes; ++started) {
      TRY(run_once(script));
    }
    m_progress.advance(1, 1);
    append(m_result.checks, m_sweep.checks());
    return m_result;
  }

private:
  struct OpenCheck
  {
    std::string key;
    Check check;
    std::string operator_name;         // if it is one of the sweep's
    std::optional<uint64_t> free = {}; // bytes of the card's memory, when last seen
  };

  Json
  plan_json() const
  {
    return {{"patience", CheckWorkspace::patience().count()},
            {"done", m_done},
            {"on_cpu", m_request.on_cpu},
            {"thorough", m_request.thorough},
            {"why_not_on_gpu", m_result.why_not_on_gpu},
            {"unwanted", m_plan.unwanted},
            {"given_up", m_given_up},
            {"companions", m_plan.companions},
            {"required_companions", m_request.companions},
            {"switches", m_plan.switches},
            {"switched_off", m_request.switched_off}};
  }

  Result<>
  run_once(const Path& script)
  {
    TRY_ASSIGN(const Path plan, m_workspace.write("plan.json", json_text(plan_json())));
    Command command =
      python_command(m_request.python.executable, {"-B", to_text(script), to_text(plan)});
    offer_byte_code_cache(command);
    command.environment["CUDA_LAUNCH_BLOCKING"] = "1";
    command.environment["USE_PYTORCH_KERNEL_CACHE"] = "0";
    command.environment["PYTORCH_TENSOREXPR_FALLBACK"] = "0"; // or a failure to compile is hidden
    command.environment[k_hook_variable] = "";
    // Python ends itself when one check takes too long. This is for when it cannot.
    command.timeout = 4 * CheckWorkspace::patience();
    command.watch = [this](std::string_view more) { return take(more); };

    const size_t done_before = m_done.size();
    m_has_used_card = false;
    m_pending.clear();
    m_printed.clear();
    TRY_ASSIGN(const Finished finished, run(command));
    TRY(m_trouble);
    const bool got_on = m_done.size() > done_before;
    if (finished.how == Finished::How::timed_out && got_on && !m_is_over) {
      m_open.reset(); // it has not had its full time
      return {};
    }
    if (!m_open && (m_is_over ? finished.succeeded() : got_on)) {
      return {};
    }
    if (!m_open) {
      const char* title = m_is_over ? "Python ends cleanly" : "Python starts and goes on";
      m_open = OpenCheck{"python", {"python", "loading", title}, ""};
      m_open->check.is_optional = m_is_over;
      m_open->check.loss = m_is_over ? "Python may crash as a program ends" : "";
      m_is_over = true;
    }
    return close({{"status", "failed"}}, "Python " + how_it_ended(finished));
  }

  std::string
  how_it_ended(Finished finished) const
  {
    finished.out = m_printed + m_pending;
    if (const size_t at = finished.out.rfind(k_watchdog_line); at != std::string::npos) {
      finished.how = Finished::How::timed_out;
      finished.out.resize(at);
    }
    return finished.complaint();
  }

  // False if the work cannot go on.
  bool
  take(std::string_view more)
  {
    constexpr size_t k_kept = size_t{1} << 16;
    m_pending += more;
    size_t start = 0;
    for (size_t end = 0; m_trouble && (end = m_pending.find('\n', start)) != std::string::npos;
         start = end + 1) {
      const auto line = std::string_view(m_pending).substr(start, end - start + 1);
      if (!line.starts_with(k_event_mark)) {
        m_printed += line;
      } else if (const auto outcome = read_json(line.substr(k_event_mark.size()),
                                                [&](const Json& event) { return follow(event); })) {
        m_trouble = *outcome;
      }
    }
    m_pending.erase(0, start);
    for (std::string* text : {&m_pending, &m_printed}) {
      text->erase(0, text->size() - std::min(text->size(), k_kept));
    }
    return m_trouble.has_value();
  }

  Result<>
  follow(const Json& event)
  {
    if (event.contains("start")) {
      open(event);
    } else if (event.contains("end") && m_open) {
      return close(event, event.value("detail", ""));
    } else if (event.contains("cards")) {
      m_cards = event.at("cards").get<Strings>();
    } else if (event.contains("why_not_on_gpu")) {
      m_result.why_not_on_gpu = event.value("why_not_on_gpu", "");
    } else if (event.contains("operators") && !m_sweep.is_announced()) {
      m_sweep.announce(event.value("operators", size_t{0}));
      m_progress.say("Checking: every operator against the CPU, which takes some minutes");
    } else if (event.contains("finished")) {
      m_is_over = true;
    }
    return {};
  }

  void
  open(const Json& event)
  {
    m_open = OpenCheck{event.value("start", ""),
                       {.id = event.value("id", ""),
                        .layer = event.value("layer", ""),
                        .title = event.value("title", ""),
                        .gpu = event.value("gpu", "")},
                       event.value("operator", ""),
                       optional_field<uint64_t>(event, "free")};
    m_printed.clear();
    if (m_open->operator_name.empty() && !event.value("listed", false)) {
      m_progress.say(fmt::format("Checking: {}", m_open->check.title));
    }
  }

  Result<>
  close(const Json& event, const std::string& detail)
  {
    const auto status = event.at("status").get<std::string>();
    OpenCheck ended = *std::exchange(m_open, std::nullopt);
    Check& check = ended.check;
    check.detail = event.contains("end") ? headline(detail) : detail;
    if (status == status_id(Status::passed)) {
      check.status = Status::passed;
      note_facts(check, event);
    } else if (status == status_id(Status::failed)) {
      check.status = Status::failed;
      check.is_wrong_result = event.value("wrong", false);
    }
    const auto free = event.contains("free") ? optional_field<uint64_t>(event, "free") : ended.free;
    if (ended.operator_name.empty() && check.status == Status::failed) {
      note_failure(check);
      TRY(assign_blame(check, m_printed + detail, free));
    }
    const bool is_crowded_out = check.layer == k_memory_layer && free && m_has_used_card;
    m_has_used_card = m_has_used_card || !check.gpu.empty();
    if (is_crowded_out) {
      return {}; // the next process tries it again, without the libraries of the earlier checks
    }
    m_done[ended.key] = status;
    if (!ended.operator_name.empty()) {
      if (has_failed_for_room(check, free)) {
        check.status = Status::not_run;
      }
      m_sweep.add(ended.key, ended.operator_name, check, event.value("compared", false));
      m_progress.advance(m_sweep.done(), m_sweep.total());
      return {};
    }
    if (check.status == Status::failed && check.id == "kernels" && !check.gpu.empty()) {
      consider_giving_up(check);
    }
    m_result.checks.push_back(std::move(check));
    return {};
  }

  void
  note_facts(const Check& check, const Json& event)
  {
    if (check.id == "import") {
      m_result.torch = event.value("torch", "");
      m_result.cuda = optional_field<std::string>(event, "cuda").value_or("");
      m_result.folder = to_path(event.value("folder", ""));
    } else if (event.contains("speed")) {
      m_result.speeds.push_back(read_speed(check.gpu, event.at("speed")));
    }
  }

  // After the first kernels have failed on a card. Every later check would only say the same.
  void
  consider_giving_up(const Check& check)
  {
    if (has(m_plan.cards_without_code(m_result.folder), check.gpu)) {
      add_once(m_result.cards_without_code, check.gpu);
    } else if (check.layer != k_memory_layer) {
      return;
    }
    m_given_up.push_back(check.gpu);
    m_is_over =
      std::ranges::all_of(m_cards, [&](const auto& card) { return has(m_given_up, card); });
  }

  // What follows from a failure, unless its error says otherwise.
  void
  note_failure(Check& check)
  {
    if (check.id == "import") {
      m_result.why_not_on_gpu = "PyTorch cannot be imported";
      m_is_over = true;
    } else if (check.id == "hook") {
      check.is_about_machine = true;
    } else if (check.id == "devices") {
      m_result.why_not_on_gpu = "CUDA does not start";
      check.is_about_machine = !m_result.cuda.empty();
      if (m_result.cuda.empty()) {
        check.layer = "PyTorch"; // it was built for the CPU only
      }
    }
  }

  const VerifyRequest& m_request;
  const CheckPlan& m_plan;
  const CheckWorkspace& m_workspace;
  Progress& m_progress;

  Verification m_result;
  SweepTally m_sweep;
  std::map<std::string, std::string> m_done; // each check's status, by the script's key for it
  std::optional<OpenCheck> m_open;
  std::string m_pending; // an unfinished line
  std::string m_printed; // by anything but the script, since the last check started
  Result<> m_trouble;
  Strings m_cards;              // the names of those to be checked
  Strings m_given_up;           // likewise
  bool m_has_used_card = false; // in the present process
  bool m_is_over = false;
};

} // namespace

Result<Verification>
run_python_checks(const VerifyRequest& request,
                  const CheckPlan& plan,
                  const CheckWorkspace& workspace,
                  Progress& progress)
{
  return Worker(request, plan, workspace, progress).run_all();
}

} // namespace oldflame

#include "compile/compile.hpp"

#include "base/files.hpp"
#include "base/url.hpp"
#include "compile/findings.hpp"
#include "compile/watcher.hpp"
#include "explain/explain.hpp"

namespace oldflame {
namespace {

constexpr std::string_view k_out_of_memory = "build-out-of-memory"; // a cause that explain knows

// The log holds one attempt, so that an error that was mended is not explained again.
Result<File>
start_log(const Path& log)
{
  for (int number = 1; is_file(log); ++number) {
    const Path earlier = Path(log).replace_extension(fmt::format("{}.log", number));
    if (!is_file(earlier)) {
      TRY(rename_file(log, earlier));
    }
  }
  return File::open(log, File::Mode::create);
}

class Compilation
{
public:
  Compilation(const Catalog& catalog,
              const BuildJob& job,
              const BuildTarget& package,
              Progress& progress)
    : m_catalog(catalog), m_job(job), m_package(package), m_findings(job), m_progress(progress)
  {
  }

  Result<bool>
  run_to_end(Command command)
  {
    command.environment["PYTHONUNBUFFERED"] = "1";
    command.environment["NINJA_STATUS"] = "[%f/%t] ";
    command.watch = [this](std::string_view output) { return take(output); };
    uint64_t jobs = parse_number(command.environment["MAX_JOBS"]).value_or(1);
    for (;;) {
      m_log.reset();
      TRY_ASSIGN(m_log, start_log(log_of(m_job)));
      m_logged = 0;
      m_watcher = BuildWatcher();
      m_is_whole_pytorch =
        m_package.is_pytorch && !is_file(m_package.source / "build" / ".ninja_log");
      command.environment["MAX_JOBS"] = std::to_string(jobs);
      command.environment["CMAKE_BUILD_PARALLEL_LEVEL"] = std::to_string(jobs);
      if (m_job.options.stop_at) {
        command.timeout = std::chrono::ceil<std::chrono::milliseconds>(
          *m_job.options.stop_at - std::chrono::steady_clock::now());
        command.timeout = std::max(*command.timeout, std::chrono::milliseconds(1));
      }
      const auto finished = run(command);
      read_line(std::exchange(m_unfinished, ""));
      TRY(finished);
      TRY(m_written);
      if (!m_difference.empty()) {
        TRY(remove_entry(m_package.source / "build" / "CMakeCache.txt")); // it would remember that
        return failure("{} Its words are near the end of {}", m_difference, log_of(m_job));
      }
      if (finished->succeeded() || finished->how == Finished::How::timed_out) {
        return finished->succeeded();
      }
      TRY_ASSIGN(const std::vector<LogFinding> causes, explain());
      const bool lacks_memory =
        std::ranges::find(causes, k_out_of_memory, &LogFinding::cause) != causes.end();
      if (lacks_memory && jobs > 1) {
        jobs /= 2;
        m_progress.say(
          fmt::format("A compiler ran out of memory; going on with {}", count_of(jobs, "job")));
      } else if (lacks_memory) {
        return stop(
          *finished,
          "Even one compiler ran out of memory: close other programs, or add swap space.");
      } else if (is_worth_retrying()) {
        m_progress.say("nvcc failed, as this version does at random; going on");
      } else if (causes.empty()) {
        return stop(*finished, "");
      } else {
        return stop(*finished,
                    causes[0].summary + "\n  " + causes[0].fix
                      + (causes[0].command.empty() ? "" : "\n    " + causes[0].command));
      }
    }
  }

private:
  // Output is taken by whole lines, so that no password is cut in two.
  bool
  take(std::string_view output)
  {
    constexpr size_t k_longest_line = size_t{1} << 20;
    for (const char c : output) {
      m_unfinished += c;
      if (c == '\n' || c == '\r' || m_unfinished.size() >= k_longest_line) {
        read_line(std::exchange(m_unfinished, ""));
      }
    }
    return m_written && m_difference.empty();
  }

  void
  read_line(std::string_view raw)
  {
    std::string line = without_passwords(raw);
    for (const std::string& assignment : m_job.options.variables) {
      if (const Variable given = Variable::parse(assignment); given.shown_value() != given.value) {
        line = replace_all(line, given.value, given.shown_value());
      }
    }
    if (m_written) {
      m_written = m_log->write_at(m_logged, as_bytes(line));
      m_logged += line.size();
    }
    m_watcher.read(trim(line));
    if (m_package.is_pytorch && m_difference.empty()) {
      m_difference = m_findings.read(trim(line));
    }
    if (m_watcher.total == 0 || !m_difference.empty()) {
      return;
    }
    if (!std::exchange(m_is_configured, true) && !m_findings.confirmed().empty()) {
      m_progress.say(fmt::format("CMake found the {} that were chosen",
                                 join_prose(m_findings.confirmed(), "and")));
    }
    m_progress.advance(work_in_steps(m_watcher.done, m_is_whole_pytorch),
                       work_in_steps(m_watcher.total, m_is_whole_pytorch));
  }

  // Ninja's total is the work that was left, so it shrinks while the build gets further.
  bool
  is_worth_retrying()
  {
    constexpr int k_tries_at_one_file = 3;
    const bool is_unreliable = std::ranges::any_of(
      m_job.rules->retries, [&](const Scope& scope) { return scope.covers(m_job.key()); });
    if (!is_unreliable || !m_watcher.cuda_file_failed) {
      return false;
    }
    if (m_watcher.total < m_least_left) {
      m_least_left = m_watcher.total;
      m_tries = 0;
    }
    return ++m_tries < k_tries_at_one_file;
  }

  // A log that cannot be explained is no reason to hide the build's own error.
  Result<std::vector<LogFinding>>
  explain() const
  {
    const auto explained = explain_log(m_catalog, log_of(m_job), m_job.machine);
    TRY(check_interrupt());
    return explained ? explained->findings : std::vector<LogFinding>();
  }

  Unexpected
  stop(const Finished& finished, const std::string& advice) const
  {
    std::string text = "the build " + finished.complaint();
    if (!m_watcher.first_error.empty()) {
      text = "the build failed. The first error is:\n    " + m_watcher.first_error;
    }
    if (!advice.empty()) {
      text += "\n  " + advice;
    }
    return failure(
      "{}\n  The same command goes on from here. The whole log is {}", text, log_of(m_job));
  }

  const Catalog& m_catalog;
  const BuildJob& m_job;
  const BuildTarget& m_package;
  FindingChecker m_findings;
  Progress& m_progress;
  BuildWatcher m_watcher;
  std::optional<File> m_log;
  uint64_t m_logged = 0;
  Result<> m_written;
  std::string m_unfinished;
  std::string m_difference;
  bool m_is_configured = false;
  bool m_is_whole_pytorch = false; // with nothing left by an earlier attempt
  uint64_t m_least_left = UINT64_MAX;
  int m_tries = 0;
};

} // namespace

Result<bool>
compile(const Catalog& catalog,
        const BuildJob& job,
        const BuildTarget& package,
        Command command,
        Progress& progress)
{
  return catching([&] {
    return or_throw(Compilation(catalog, job, package, progress).run_to_end(std::move(command)));
  });
}

Path
log_of(const BuildOrder& order)
{
  return order.work_folder() / "build.log";
}

} // namespace oldflame

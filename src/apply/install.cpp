#include "apply/install.hpp"

#include "apply/machine_checks.hpp"
#include "base/file_lock.hpp"
#include "diagnose/explain.hpp"
#include "machine/probe.hpp"

namespace oldflame {
namespace {

constexpr ptrdiff_t k_most_spoilt_downloads = 3;

// Routes that have this in common stand or fall together when it cannot be reached.
std::optional<std::pair<Channel, bool>>
server_of(const Candidate& candidate)
{
  if (candidate.binary == nullptr) {
    return std::nullopt;
  }
  return std::pair(candidate.binary->channel, candidate.binary->is_default);
}

// Whether what went wrong with one route would go wrong with another.
bool
rules_out(const FailedAttempt& failed, const Route& route, const Target& target)
{
  const Candidate& candidate = route.candidate;
  switch (failed.cause.blame) {
  case Blame::source: // hours of compiling are no cure for a connection
    return compiles(candidate.kind) || server_of(candidate) == server_of(failed.candidate);
  case Blame::python:
    return route.recipe.from<CondaSource>() == nullptr && target.python_for(candidate) == nullptr;
  case Blame::transform:
    return candidate.kind == failed.candidate.kind;
  case Blame::requirement:
    return candidate.release == failed.candidate.release;
  case Blame::application:
    return candidate.release->torch <= failed.candidate.release->torch;
  case Blame::machine:
    return true;
  case Blame::release:
  case Blame::missing:
    break;
  }
  return false;
}

// Each of these has cost gigabytes, so a fault that recurs is taken to be the machine's.
bool
has_failed_enough(const std::vector<FailedAttempt>& failed)
{
  const FailedAttempt& last = failed.back();
  const auto spoilt = std::ranges::count_if(failed, [](const FailedAttempt& attempt) {
    return attempt.cause.blame == Blame::release || attempt.cause.blame == Blame::application;
  });
  const auto in_that_layer = std::ranges::count_if(failed, [&](const FailedAttempt& attempt) {
    return !last.cause.layer.empty() && attempt.cause.layer == last.cause.layer;
  });
  const bool is_any_release_in_conflict = last.cause.blame == Blame::requirement
                                          && !contains(to_lower(last.reason), "torch")
                                          && !contains(last.reason, "numpy");
  return spoilt >= k_most_spoilt_downloads || in_that_layer > 1 || is_any_release_in_conflict;
}

// What `explain` makes of a failed check, where it knows the cause.
Result<std::string>
explanation_of(const Catalog& catalog, const Machine& machine, const std::string& reason)
{
  TRY_ASSIGN(const Explanation explained, explain_text(catalog, reason, machine));
  if (explained.findings.empty()) {
    return "";
  }
  const LogFinding& finding = explained.findings.front();
  const std::string text = fmt::format("\n  {} {}", finding.summary, finding.fix);
  return finding.command.empty() ? text : text + "\n    " + finding.command;
}

Error
final_error(const InstallPlan& plan, const std::vector<FailedAttempt>& failed)
{
  const auto any_is = [&](Blame blame) {
    return std::ranges::any_of(failed, [&](const auto& one) { return one.cause.blame == blame; });
  };
  std::string message = "nothing could be installed, and the environment is as it was.";
  std::map<Blame, int> counts;
  for (const FailedAttempt& attempt : failed) {
    // A long row of releases that are missing, or that the application rules out, says no more.
    if (++counts[attempt.cause.blame] <= k_most_spoilt_downloads) {
      message += fmt::format("\n  {}: {}", attempt.candidate.title(), attempt.reason);
    }
  }
  const bool is_about_application = any_is(Blame::requirement) || any_is(Blame::application);
  const auto build = std::ranges::find_if(
    plan.plan.routes, [](const Route& route) { return compiles(route.candidate.kind); });
  if (any_is(Blame::source)) {
    message +=
      "\n  Check the connection, then run the same command again: what has been downloaded "
      "is kept. --torch-index names a mirror of PyTorch's own index.";
  } else if (build != plan.plan.routes.end() && !is_about_application && !failed.empty()
             && !compiles(failed.back().candidate.kind)
             && (any_is(Blame::release) || any_is(Blame::transform))) {
    message += fmt::format("\n  Compiling remains, and takes hours:\n    {}", build->command);
  }
  const bool is_answer = is_about_application && !any_is(Blame::source) && !any_is(Blame::release);
  return {is_answer ? ErrorKind::refused : ErrorKind::failed, message};
}

class QueueRun
{
public:
  QueueRun(const Catalog& catalog,
           const InstallPlan& plan,
           const Consent& consent,
           Progress& progress)
    : m_catalog(catalog), m_plan(plan), m_consent(consent), m_progress(progress),
      m_here(plan.plan.machine.described ? probe_machine(catalog) : plan.plan.machine)
  {
  }

  InstallOutcome
  run()
  {
    m_outcome.installed = work_through();
    return std::move(m_outcome);
  }

private:
  Result<Installed>
  work_through()
  {
    TRY(require_working_driver(m_plan.plan.machine, m_here));
    for (const Route& route : m_plan.queue) {
      if (std::ranges::any_of(m_outcome.failed, [&](const FailedAttempt& failed) {
            return rules_out(failed, route, *m_plan.target);
          })) {
        continue;
      }
      Attempt attempt(m_catalog, m_plan, route, m_here, m_consent, m_progress);
      const auto cost = attempt.prepare();
      TRY(check_interrupt());
      if (cost) {
        TRY_ASSIGN(const bool agreed, m_consent.route(route, *cost));
        if (!agreed) {
          return refusal("nothing was installed, as you chose");
        }
        TRY(take_locks());
      }
      auto installed =
        cost.and_then([&](const auto&) { return attempt.carry_out(*m_environment); });
      if (installed) {
        m_outcome.route = route;
        return installed;
      }
      TRY(note_failure({route.candidate, installed.error().message, attempt.cause()}));
      if (has_failed_enough(m_outcome.failed)) {
        break;
      }
    }
    return Unexpected(final_error(m_plan, m_outcome.failed));
  }

  // Not before the first question, at which the user may leave it waiting for hours.
  Result<>
  take_locks()
  {
    if (m_environment) {
      return {};
    }
    const Path& folder = m_plan.target->folder;
    TRY_ASSIGN(auto environment, LockedEnvironment::lock(folder, m_progress));
    m_environment.emplace(std::move(environment));
    if (!is_as_planned(m_plan)) {
      m_outcome.is_outdated = true;
      return refusal("{} has changed since the plan was shown, so nothing was done. Run the same "
                     "command again to see what it would do now.",
                     folder);
    }
    TRY_ASSIGN(m_cache_lock, wait_for_lock(cache_lock_file(), m_progress));
    return {};
  }

  // Fails if no other route can do better.
  Result<>
  note_failure(const FailedAttempt& failed)
  {
    m_outcome.failed.push_back(failed);
    if (failed.cause.blame == Blame::machine) {
      const bool is_from_check = !failed.cause.layer.empty();
      TRY_ASSIGN(const std::string explanation,
                 is_from_check ? explanation_of(m_catalog, m_here, failed.reason) : "");
      return failure("{}{}", failed.reason, explanation);
    }
    const std::string title = failed.candidate.title();
    const auto& earlier = m_outcome.failed;
    const bool is_repeated =
      earlier.size() > 1 && earlier[earlier.size() - 2].cause.blame == failed.cause.blame;
    if (failed.cause.blame == Blame::requirement) {
      m_progress.say(title + " is passed over: the packages do not fit it");
    } else if (failed.cause.blame != Blame::missing) {
      m_progress.say(fmt::format("{} was not installed: {}\n", title, failed.reason));
    } else if (!is_repeated) {
      m_progress.say(failed.reason + "\nLooking for another release");
    }
    return {};
  }

  const Catalog& m_catalog;
  const InstallPlan& m_plan;
  const Consent& m_consent;
  Progress& m_progress;
  Machine m_here;
  InstallOutcome m_outcome;
  std::optional<LockedEnvironment> m_environment;
  std::optional<File> m_cache_lock;
};

} // namespace

Path
cache_lock_file()
{
  return cache_directory() / "install.lock";
}

InstallOutcome
install(const Catalog& catalog, const InstallPlan& plan, const Consent& consent, Progress& progress)
{
  return QueueRun(catalog, plan, consent, progress).run();
}

Result<Undone>
undo_install(const Path& folder, const UndoRequest& request, Progress& progress)
{
  TRY_ASSIGN(auto environment, LockedEnvironment::lock(folder, progress));
  TRY_ASSIGN(Undone undone, undo_last_install(environment, request));
  Paths left;
  for (const Path& file : undone.edited_files) {
    TRY_ASSIGN(const bool is_mended, remove_safeguard_lines(file));
    if (!is_mended) {
      left.push_back(file);
    }
  }
  undone.edited_files = left;
  return undone;
}

} // namespace oldflame

#include "apply/install.hpp"

#include "apply/machine_checks.hpp"
#include "base/file_lock.hpp"
#include "catalog/adaptations.hpp"
#include "explain/explain.hpp"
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
  case Blame::too_old:
  case Blame::no_pytorch:
  case Blame::no_build:
  case Blame::declined:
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

// For someone who cannot reach PyTorch's own index, and whose Python leaves no other source.
std::string
other_python_advice(const Catalog& catalog, const InstallPlan& plan)
{
  const auto is_from_usual_index = [](const Candidate& candidate) {
    return candidate.binary != nullptr && candidate.binary->is_default && candidate.can_lead();
  };
  Machine any_python = plan.plan.machine;
  any_python.python.reset();
  const auto others = ranked_candidates(catalog, any_python, plan.asked.request);
  const auto found = std::ranges::find_if(others, is_from_usual_index);
  if (found == others.end() || std::ranges::any_of(plan.plan.candidates, is_from_usual_index)) {
    return "";
  }
  return fmt::format("\n  Python {0} would do without that index: pip's usual one has {1} for it. "
                     "`oldflame install` makes such an environment with --python {0} and a new "
                     "--venv folder.",
                     usual_python(found->pythons),
                     found->title());
}

Error
final_error(const Catalog& catalog,
            const InstallPlan& plan,
            const std::optional<Error>& without_route,
            const std::vector<FailedAttempt>& failed)
{
  const auto any_is = [&](Blame blame) {
    return std::ranges::any_of(failed, [&](const auto& one) { return one.cause.blame == blame; });
  };
  std::string message = "nothing could be installed, and the environment is as it was.";
  if (without_route) {
    message += "\n  " + without_route->message;
  }
  if (without_route && failed.empty()) {
    return {without_route->kind, message};
  }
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
    message += other_python_advice(catalog, plan);
  } else if (build != plan.plan.routes.end() && !is_about_application && !failed.empty()
             && !compiles(failed.back().candidate.kind)
             && (any_is(Blame::release) || any_is(Blame::transform))) {
    message += fmt::format("\n  Compiling remains, and takes hours:\n    {}", build->command);
  }
  const bool is_answer = is_about_application && !any_is(Blame::source) && !any_is(Blame::release);
  return {is_answer ? ErrorKind::refused : ErrorKind::failed, message};
}

Result<>
require_known_switches(const Strings& switches)
{
  TRY_ASSIGN(const auto adaptations, load_adaptations());
  Strings known;
  for (const Adaptation& adaptation : adaptations) {
    known.push_back(adaptation.name);
  }
  for (const std::string& name : switches) {
    if (!has(known, name)) {
      return bad_input(
        "there is no adaptation '{}'. There are {}.", name, join_prose(known, "and"));
    }
  }
  return {};
}

// Whether the application's own files allow that release.
bool
meets_pins(const Recipe& recipe, const std::vector<Requirement>& pins)
{
  return std::ranges::all_of(pins, [&](const Requirement& pin) {
    const auto companion = recipe.requirements.matching.find(pin.name);
    if (companion != recipe.requirements.matching.end()) {
      return pin.allows(companion->second.text());
    }
    return pin.name != "torch" || pin.allows(recipe.torch.text());
  });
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
  struct Ending
  {
    const Repair* repair;
    Result<Installed> installed;
    FailureCause cause = {};
    bool has_started = false;
  };

  bool
  is_ruled_out(const Repair& repair) const
  {
    return repair.route && std::ranges::any_of(m_outcome.failed, [&](const FailedAttempt& failed) {
             return rules_out(failed, *repair.route, *m_plan.target);
           });
  }

  Result<Installed>
  work_through()
  {
    TRY(require_known_switches(m_plan.asked.switches));
    TRY(require_working_driver(m_plan.plan.machine, m_here));
    for (const Repair& repair : m_plan.repairs) {
      if (is_ruled_out(repair)) {
        continue;
      }
      TRY_ASSIGN(const Ending ending, try_it_or_newer(repair));
      if (ending.installed) {
        m_outcome.route = ending.repair->route;
        return ending.installed;
      }
      TRY(note_failure(ending));
      if (!m_outcome.failed.empty() && has_failed_enough(m_outcome.failed)) {
        break;
      }
    }
    return Unexpected(final_error(m_catalog, m_plan, m_without_route, m_outcome.failed));
  }

  // The downloads of a later PyTorch than the repair would leave, the newest first. One that loses
  // cuDNN is worse than an older version of a package.
  std::vector<const Repair*>
  newer_than(const Repair& repair, Patience patience) const
  {
    std::vector<const Repair*> newer;
    const InstalledPackage* present = find_package(m_plan.installed, "torch");
    if (m_keeps_release || (!repair.route && present == nullptr)) {
      return newer;
    }
    const auto own =
      repair.route ? repair.route->recipe.torch : Version::parse_prefix(present->version);
    const bool may_lose_cudnn =
      patience != Patience::none
      || (repair.route && repair.route->candidate.cudnn_state == CudnnState::off);
    Strings names = m_catalog.packages.companions;
    names.emplace_back("torch");
    const Markers markers = m_plan.target->existing ? m_plan.target->existing->markers : Markers();
    const auto pins = listed_by(m_plan.asked.application).take(names, markers);
    for (const Repair& other : m_plan.repairs) {
      if (!other.route || other.route->recipe.torch <= own || is_ruled_out(other)) {
        continue;
      }
      const Candidate& candidate = other.route->candidate;
      if (!compiles(candidate.kind) && meets_pins(other.route->recipe, pins)
          && (may_lose_cudnn || candidate.cudnn_state != CudnnState::off)) {
        newer.push_back(&other);
      }
    }
    std::ranges::stable_sort(
      newer, std::greater(), [](const Repair* one) { return one->route->recipe.torch; });
    return newer;
  }

  // For a package that is too new: the newest PyTorch that loses nothing, then an older version of
  // the package, then any newer PyTorch, and at last the package is left as it is.
  Result<Ending>
  try_it_or_newer(const Repair& repair)
  {
    for (const Patience patience : {Patience::none, Patience::steps_back}) {
      if (newer_than(repair, patience).empty()) {
        continue;
      }
      TRY_ASSIGN(const Ending own, attempt(repair, patience));
      if (own.installed || own.cause.blame != Blame::too_old) {
        return own;
      }
      TRY_ASSIGN(const auto newer, try_newer(own, patience));
      if (newer) {
        return *newer;
      }
    }
    return attempt(repair, Patience::leaves_it);
  }

  // Nothing if none of them does better. At most one is downloaded.
  Result<std::optional<Ending>>
  try_newer(const Ending& own, Patience patience)
  {
    const std::string& complaint = own.installed.error().message;
    for (const Repair* other : newer_than(*own.repair, patience)) {
      if (is_ruled_out(*other) || other->route->recipe.torch < own.cause.oldest_pytorch) {
        continue;
      }
      TRY_ASSIGN(const Ending ending,
                 attempt(*other, patience, complaint + ". A newer PyTorch should cure that."));
      const Blame blame = ending.cause.blame;
      if (ending.installed && own.repair->route) {
        m_outcome.failed.push_back({own.repair->route->candidate, complaint, own.cause});
      }
      if (ending.installed || (blame == Blame::machine && ending.has_started)) {
        return ending;
      }
      if (blame == Blame::declined || blame == Blame::machine) {
        m_progress.say(ending.installed.error().message + "\nKeeping to the older PyTorch");
        m_keeps_release = true;
        break;
      }
      TRY(note_failure(ending));
      if (ending.has_started && blame != Blame::source && blame != Blame::missing) {
        break;
      }
    }
    return std::nullopt;
  }

  Result<bool>
  agrees_to(const Repair& repair, const Proposal& proposal)
  {
    if (has(m_agreed, &repair)) {
      return true;
    }
    TRY_ASSIGN(const bool agrees, m_consent.proposal(proposal));
    if (agrees) {
      m_agreed.push_back(&repair);
    }
    return agrees;
  }

  // It fails itself only where nothing else may be tried.
  Result<Ending>
  attempt(const Repair& repair, Patience patience, const std::string& reason = "")
  {
    Attempt attempt(m_catalog, m_plan, repair, m_here, m_consent, m_progress);
    auto proposal = attempt.prepare();
    TRY(check_interrupt());
    if (!proposal) {
      return Ending{&repair, Unexpected(proposal.error()), attempt.cause()};
    }
    proposal->reason = reason;
    TRY_ASSIGN(const bool agrees, agrees_to(repair, *proposal));
    if (!agrees) {
      return Ending{&repair, refusal("nothing was installed, as you chose"), {Blame::declined}};
    }
    TRY(take_locks());
    auto installed = attempt.carry_out(*m_environment, patience);
    return Ending{&repair, std::move(installed), attempt.cause(), true};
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
  note_failure(const Ending& ending)
  {
    const Error& error = ending.installed.error();
    const Blame blame = ending.cause.blame;
    if (blame == Blame::declined || blame == Blame::no_build) {
      return Unexpected(error);
    }
    if (ending.repair->route) {
      m_outcome.failed.push_back({ending.repair->route->candidate, error.message, ending.cause});
    }
    if (blame == Blame::machine) {
      const bool is_from_check = !ending.cause.layer.empty();
      TRY_ASSIGN(const std::string explanation,
                 is_from_check ? explanation_of(m_catalog, m_here, error.message) : "");
      return failure("{}{}", error.message, explanation);
    }
    if (!ending.repair->route) {
      if (blame != Blame::no_pytorch || m_plan.repairs.size() == 1) {
        m_without_route = error;
      }
      return {};
    }
    const FailedAttempt& failed = m_outcome.failed.back();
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
  std::optional<Error> m_without_route; // why the repair that has none failed
  std::vector<const Repair*> m_agreed;
  bool m_keeps_release = false; // the user wants no newer PyTorch, or there is no room for one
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

Result<Proposal>
propose(const Catalog& catalog, const InstallPlan& plan, Progress& progress)
{
  std::optional<Proposal> first;
  const auto take_note = [&](const Proposal& proposal) -> Result<bool> {
    first = proposal;
    return false;
  };
  const InstallOutcome outcome = install(catalog, plan, {.proposal = take_note}, progress);
  if (!first) {
    return Unexpected(outcome.installed.error());
  }
  return *first;
}

} // namespace oldflame

#include "explain/log_findings.hpp"

#include "explain/known_facts.hpp"

namespace oldflame {
namespace {

// docs/catalog.md has the forms, which the catalog has checked.
Remedy
parse_remedy(std::string_view line)
{
  const auto words = tokens(line);
  const std::string_view kind = words.at(0);
  const Strings rest(words.begin() + 1, words.end());
  if (kind == "torch") {
    return ReplaceTorch{rest.empty() ? VersionSpec() : or_throw(VersionSpec::parse(rest[0]))};
  }
  if (kind == "install") {
    return ChangePackages{.wanted = rest};
  }
  if (kind == "remove") {
    return ChangePackages{.removed = rest};
  }
  if (kind == "adapt") {
    return Adapt{rest.at(0)};
  }
  if (kind == "flag") {
    return SetLaunch{rest.at(0), rest.size() > 1 ? rest[1] : ""};
  }
  const size_t sign = rest.at(0).find('=');
  return SetLaunch{rest[0].substr(0, sign), rest[0].substr(sign + 1)};
}

// Whether the environment's files show that it would change nothing.
bool
is_in_place(const Remedy& remedy, const Situation& situation)
{
  if (!situation.report) {
    return false;
  }
  if (const auto* other = std::get_if<ReplaceTorch>(&remedy)) {
    const auto release = Version::parse_prefix(situation.torch().version);
    return release && other->needed.allows(*release) && situation.torch().fit == TorchFit::has_code;
  }
  if (const auto* adapt = std::get_if<Adapt>(&remedy)) {
    return has(situation.switches, adapt->hook_switch);
  }
  if (const auto* setting = std::get_if<SetLaunch>(&remedy)) {
    return situation.launch.holds(setting->name, setting->value);
  }
  const auto* change = std::get_if<ChangePackages>(&remedy);
  const auto& packages = situation.packages.visible;
  const auto is_met = [&](const std::string& line) {
    const auto wanted = Requirement::parse(line);
    const InstalledPackage* package = wanted ? find_package(packages, wanted->name) : nullptr;
    return package != nullptr && wanted->allows(package->version);
  };
  return change != nullptr && std::ranges::all_of(change->wanted, is_met)
         && std::ranges::none_of(change->removed, is_met);
}

// Throws ThrownError.
class RuleJudge
{
public:
  RuleJudge(const Catalog& catalog,
            const Situation& situation,
            const Problems& diagnosis,
            const Log& log)
    : m_catalog(catalog), m_situation(situation), m_diagnosis(diagnosis), m_rules(log.rules),
      m_scan(log.scan), m_facts(known_facts(catalog, situation, diagnosis, log)),
      m_application(application_in(m_rules, m_scan, situation.application.program))
  {
    if (m_application != nullptr) {
      m_facts.set("application", m_application->title);
      m_facts.set("application_id", m_application->id);
    }
  }

  std::vector<LogFinding>
  findings()
  {
    for (const ErrorRule& rule : m_rules.rules) {
      if (!rule.is_symptom) {
        apply(rule);
      }
    }
    for (const ErrorRule& rule : m_rules.rules) {
      if (rule.is_symptom && m_findings.empty()) {
        apply(rule);
      }
    }
    // A PyTorch that is known only by its name may have been relabelled since.
    if (m_findings.empty() ? m_scan.first_error.has_value() : m_situation.report.has_value()) {
      add_the_rest();
    }
    return std::move(m_findings);
  }

private:
  bool
  fits(const ErrorRule& rule, const Facts& facts) const
  {
    const auto cc = Version::parse(m_facts.text("cc"));
    return rule.os.value_or(m_situation.machine.os) == m_situation.machine.os
           && (rule.card.empty() || (cc && rule.card.allows(*cc)))
           && (rule.not_card.empty() || !cc || !rule.not_card.allows(*cc))
           && std::ranges::all_of(rule.when, [&](const auto& test) { return facts.holds(test); });
  }

  // The name that `explain` has for one of doctor's causes.
  const std::string&
  name_of(const Problem& problem) const
  {
    for (const ErrorRule& rule : m_rules.rules) {
      if (rule.problem == problem.cause && fits(rule, m_facts)) {
        return rule.cause;
      }
    }
    return problem.cause;
  }

  bool
  is_told(const Problem& problem) const
  {
    return std::ranges::any_of(m_findings, [&](const LogFinding& found) {
      return found.doctors_cause == problem.cause && found.subject == problem.subject;
    });
  }

  // The problem of doctor's that the rule is about, or null.
  const Problem*
  problem_for(const ErrorRule& rule, const Facts& facts) const
  {
    for (const Problem& problem : m_diagnosis) {
      const bool is_it =
        rule.problem.empty() ? name_of(problem) == rule.cause : problem.cause == rule.problem;
      const bool is_anothers = problem.cause == "package-lacks-code" && facts.holds("package")
                               && !problem.subject.starts_with(facts.text("package"));
      if (is_it && !is_anothers && problem.outlook != Outlook::should_work && !is_told(problem)) {
        return &problem;
      }
    }
    return nullptr;
  }

  void
  apply(const ErrorRule& rule)
  {
    const LogMatch* worded = earliest_match(m_scan, rule.patterns);
    const auto match = worded != nullptr ? std::optional(*worded) : exception_for(rule, m_scan);
    // A line has one cause, and a cause is told once.
    if (!match || earliest_match(m_scan, rule.unless) != nullptr
        || (!rule.also.empty() && earliest_match(m_scan, rule.also) == nullptr)
        || std::ranges::any_of(m_findings, [&](const LogFinding& found) {
             return found.cause == rule.cause || found.where.number == match->number;
           })) {
      return;
    }
    const Culprit culprit = culprit_of(m_rules, m_scan, *match, m_application);
    Facts facts = m_facts;
    add_culprit_facts(m_catalog, m_situation, culprit, facts);
    if (!match->value.empty()) {
      facts.set("value", match->value);
    }
    const Problem* problem = problem_for(rule, facts);
    if (fits(rule, facts) && (rule.problem.empty() || problem != nullptr)) {
      m_findings.push_back(finding_of(rule, facts, culprit, problem));
      m_findings.back().where = *match;
    }
  }

  LogFinding
  finding_of(const ErrorRule& rule,
             const Facts& facts,
             const Culprit& culprit,
             const Problem* problem) const
  {
    // The application's own switches are what its user can reach.
    std::vector<const Phrases*> phrases;
    for (const Program* program : {m_application, culprit.library}) {
      if (program != nullptr) {
        phrases.push_back(&program->advice);
      }
    }
    phrases.push_back(&m_rules.phrases);
    const Advice fix = fill_in(rule.fix, facts, phrases);
    std::string summary = fill_in(rule.summary, facts, phrases).text;

    LogFinding finding;
    if (problem != nullptr) {
      finding = {*problem};
      finding.doctors_cause = problem->cause;
      summary =
        rule.problem.empty() ? summary : std::string(trim(problem->summary + " " + summary));
    } else {
      finding.outlook = Outlook::will_not_work;
      finding.is_certain = !rule.is_symptom;
      finding.subject = facts.text("caller");
      for (const std::string& line : fix.remedies) {
        if (const Remedy remedy = parse_remedy(line); !is_in_place(remedy, m_situation)) {
          finding.remedies.push_back(remedy);
        } else if (&line == &fix.remedies.front()) {
          finding.is_cured = true;
        }
      }
    }
    finding.cause = rule.cause;
    finding.summary = std::move(summary);
    finding.fix = fix.text;
    finding.command = fix.command;
    finding.library = culprit.library == nullptr ? "" : culprit.library->id;
    return finding;
  }

  // An error in words that no rule has may still come from what is wrong with the environment.
  void
  add_the_rest()
  {
    const bool knows_no_cause = m_findings.empty();
    for (const Problem& problem : m_diagnosis) {
      const bool is_about_card =
        problem.cause == "no-gpu" || problem.cause == "gpu-unknown" || problem.cause == "jetson";
      if (problem.outlook < Outlook::partly || is_about_card || is_told(problem)) {
        continue;
      }
      LogFinding finding = {problem};
      finding.doctors_cause = problem.cause;
      finding.cause = name_of(problem);
      if (knows_no_cause && m_findings.empty()) {
        finding.where = *m_scan.first_error;
        finding.summary +=
          " The log's error is in no words that oldflame knows, and may come from that.";
      }
      m_findings.push_back(std::move(finding));
    }
  }

  const Catalog& m_catalog;
  const Situation& m_situation;
  const Problems& m_diagnosis;
  const ErrorRules& m_rules;
  const LogScan& m_scan;
  Facts m_facts;
  const Program* m_application;
  std::vector<LogFinding> m_findings;
};

} // namespace

Result<std::vector<LogFinding>>
log_findings(const Catalog& catalog,
             const Situation& situation,
             const Problems& diagnosis,
             const Log& log)
{
  return catching([&] { return RuleJudge(catalog, situation, diagnosis, log).findings(); });
}

} // namespace oldflame

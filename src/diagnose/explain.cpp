#include "diagnose/explain.hpp"

#include "diagnose/library_advice.hpp"
#include "diagnose/log_environment.hpp"
#include "diagnose/log_facts.hpp"
#include "diagnose/log_site.hpp"
#include "machine/identify.hpp"

namespace oldflame {
namespace {

// Throws ThrownError.
class RuleJudge
{
public:
  RuleJudge(const Catalog& catalog,
            const ErrorRules& rules,
            const LogScan& scan,
            const Explanation& explanation,
            const Facts& facts)
    : m_catalog(catalog), m_rules(rules), m_scan(scan), m_machine(explanation.machine),
      m_site(explanation.site), m_facts(facts), m_application(application_in(rules, scan))
  {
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
    return std::move(m_findings);
  }

private:
  bool
  fits_log(const ErrorRule& rule) const
  {
    const auto cc = Version::parse(m_facts.text("cc"));
    return (rule.also.empty() || earliest_match(m_scan, rule.also) != nullptr)
           && earliest_match(m_scan, rule.unless) == nullptr
           && rule.os.value_or(m_machine.os) == m_machine.os
           && (rule.card.empty() || (cc && rule.card.allows(*cc)))
           && (rule.not_card.empty() || !cc || !rule.not_card.allows(*cc));
  }

  // With what holds for this one error.
  Facts
  facts_at(const LogMatch& match, const Culprit& culprit) const
  {
    Facts facts = m_facts;
    if (!match.value.empty()) {
      facts.set("value", match.value);
    }
    if (!culprit.caller.empty()) {
      facts.set("caller", culprit.caller);
    }
    const Program* library = culprit.library;
    if (library != nullptr && library->id == "torch") {
      facts.set("by_torch");
    } else if (library != nullptr) {
      facts.set("library", library->title);
      facts.set("library_id", library->id);
      facts.set(library->uses_torch ? "library_on_torch" : "library_alone");
    }
    if (library != nullptr && !library->package.empty()) {
      facts.set("package", library->package);
      const auto cuda = Version::parse(facts.text("torch_cuda"));
      if (const auto serving =
            or_throw(serving_version(m_catalog, m_machine, m_site, library->package, cuda))) {
        facts.set(serving->command.empty() ? "no_serving_version" : "serving_version",
                  serving->text,
                  serving->command);
      }
    }
    return facts;
  }

  void
  apply(const ErrorRule& rule)
  {
    const LogMatch* match = earliest_match(m_scan, rule.patterns);
    // A line has one cause, and a cause is told once.
    if (match == nullptr || !fits_log(rule)
        || std::ranges::any_of(m_findings, [&](const LogFinding& found) {
             return found.cause == rule.cause || found.where.number == match->number;
           })) {
      return;
    }
    const Culprit culprit = culprit_of(m_rules, m_scan, *match, m_application);
    const Facts facts = facts_at(*match, culprit);
    if (!std::ranges::all_of(rule.when, [&](const auto& test) { return facts.holds(test); })) {
      return;
    }
    // The application's own switches are what its user can reach.
    std::vector<const Phrases*> phrases;
    for (const Program* program : {m_application, culprit.library}) {
      if (program != nullptr) {
        phrases.push_back(&program->advice);
      }
    }
    phrases.push_back(&m_rules.phrases);
    const Advice fix = fill_in(rule.fix, facts, phrases);
    m_findings.push_back({.cause = rule.cause,
                          .where = *match,
                          .summary = fill_in(rule.summary, facts, phrases).text,
                          .fix = fix.text,
                          .command = fix.command,
                          .library = culprit.library == nullptr ? "" : culprit.library->id});
  }

  const Catalog& m_catalog;
  const ErrorRules& m_rules;
  const LogScan& m_scan;
  const Machine& m_machine;
  const Site& m_site;
  const Facts& m_facts;
  const Program* m_application;
  std::vector<LogFinding> m_findings;
};

bool
has_choice(const Gpu& gpu, Arch arch)
{
  return std::ranges::find(gpu.choices, arch, &ChipChoice::arch) != gpu.choices.end();
}

// An error is worth explaining even where a name, like GT 710, covers several chips.
void
assume_newest_chips(Explanation& explanation, Facts& facts)
{
  for (Gpu& gpu : explanation.machine.gpus) {
    if (!gpu.arch && !gpu.choices.empty()) {
      const ChipChoice& newest = *std::ranges::max_element(gpu.choices, {}, &ChipChoice::arch);
      gpu.arch = newest.arch;
      facts.set("oldest_chip", std::ranges::min(gpu.choices, {}, &ChipChoice::arch).arch.text());
      explanation.notes.push_back(
        fmt::format("The {} was sold with several chips, and this assumes the newest, of compute "
                    "capability {}. On its machine, `oldflame doctor` tells which it is.",
                    gpu.name,
                    newest.arch));
    }
  }
}

Machine
with_what_was_said(Machine machine, const Description& said, const Machine& given)
{
  if (!said.os.empty() || !said.file.empty()) {
    machine.os = given.os;
    machine.os_version = given.os_version;
  }
  if (!said.gpus.empty() || !said.file.empty()) {
    const Gpu* logged = oldest_gpu(machine);
    const auto logged_arch = logged == nullptr ? std::nullopt : logged->arch;
    machine.gpus = given.gpus;
    machine.jetson = given.jetson;
    for (Gpu& gpu : machine.gpus) {
      if (logged_arch && has_choice(gpu, *logged_arch)) {
        gpu.arch = logged_arch;
      }
    }
  }
  if (!said.driver.empty() || !said.file.empty()) {
    machine.driver = given.driver;
  }
  if (given.python) {
    machine.python = given.python;
  }
  return machine;
}

// `facts` are the log's own.
Result<Explanation>
explain_scan(const Catalog& catalog,
             const ErrorRules& rules,
             const LogScan& scan,
             Facts facts,
             Explanation explanation,
             const Request& request,
             const std::optional<Interpreter>& named)
{
  Machine& machine = explanation.machine;
  assume_newest_chips(explanation, facts);
  TRY(recognise_jetson(machine));
  if (!machine.jetson.empty()) {
    facts.set("jetson");
  }
  const Program* application = application_in(rules, scan);
  explanation.site = site_in(scan, facts, application, machine.os);
  explanation.first_error = scan.first_error;
  if (application != nullptr) {
    facts.set("application", application->title);
    facts.set("application_id", application->id);
  }
  TRY(add_environment_facts(catalog, scan, named, explanation, facts));
  TRY(add_derived_facts(catalog, machine, explanation.site, request, facts));
  TRY_ASSIGN(explanation.findings, catching([&] {
               return RuleJudge(catalog, rules, scan, explanation, facts).findings();
             }));
  return explanation;
}

template <typename Scan>
Result<Explanation>
explain_for_user(const Catalog& catalog, const LogContext& context, const Scan& read)
{
  TRY_ASSIGN(const ErrorRules rules, load_error_rules());
  TRY_ASSIGN(Described described, resolve_description(catalog, context.machine));
  if (!context.environment.empty()) {
    TRY_ASSIGN(described.interpreter, python_of(context.environment));
  }
  TRY_ASSIGN(const LogScan scan, read(rules));
  const Facts facts = facts_in(rules, scan);
  Explanation explanation;
  explanation.machine = with_what_was_said(
    machine_in(catalog, scan, facts, described.machine), context.machine, described.machine);
  return explain_scan(
    catalog, rules, scan, facts, explanation, context.request, described.interpreter);
}

template <typename Scan>
Result<Explanation>
explain_own_work(const Catalog& catalog, const Machine& machine, const Scan& read)
{
  TRY_ASSIGN(const ErrorRules rules, load_error_rules());
  TRY_ASSIGN(const LogScan scan, read(rules));
  Explanation explanation;
  explanation.machine = machine;
  return explain_scan(catalog, rules, scan, facts_in(rules, scan), explanation, {}, std::nullopt);
}

} // namespace

Result<Explanation>
explain_log(const Catalog& catalog, const Path& log, const LogContext& context)
{
  return explain_for_user(
    catalog, context, [&](const ErrorRules& rules) { return scan_log(rules, log); });
}

Result<Explanation>
explain_text(const Catalog& catalog, std::string_view text, const LogContext& context)
{
  return explain_for_user(
    catalog, context, [&](const ErrorRules& rules) { return scan_message(rules, text); });
}

Result<Explanation>
explain_log(const Catalog& catalog, const Path& log, const Machine& machine)
{
  return explain_own_work(
    catalog, machine, [&](const ErrorRules& rules) { return scan_log(rules, log); });
}

Result<Explanation>
explain_text(const Catalog& catalog, std::string_view text, const Machine& machine)
{
  return explain_own_work(
    catalog, machine, [&](const ErrorRules& rules) { return scan_message(rules, text); });
}

} // namespace oldflame

#include "apply/step_back.hpp"

#include <fmt/chrono.h>

namespace oldflame {
namespace {

constexpr std::array k_months_back = {6, 12, 18, 24, 30, 36, 48, 60};
constexpr int k_most_bounds = 6;
constexpr int k_small_steps = 3;

std::string
date_months_ago(int months)
{
  constexpr std::time_t k_month = std::time_t{30} * 24 * 60 * 60;
  return fmt::format("{:%F}", fmt::gmtime(std::time(nullptr) - months * k_month));
}

} // namespace

BackwardSearch::BackwardSearch(Version torch, Strings named, bool can_use_dates)
  : m_torch(std::move(torch)), m_named(std::move(named)), m_uses_dates(can_use_dates)
{
}

const StepBack&
BackwardSearch::step() const
{
  return m_step;
}

bool
BackwardSearch::is_exhausted() const
{
  return m_is_exhausted;
}

const std::map<std::string, std::string>&
BackwardSearch::complaints() const
{
  return m_complaints;
}

const Strings&
BackwardSearch::tolerated() const
{
  return m_tolerated;
}

void
BackwardSearch::tolerate(const std::string& package)
{
  add_once(m_tolerated, package);
}

Strings
BackwardSearch::newly_failing(const std::vector<ImportFailure>& failures) const
{
  Strings names;
  for (const ImportFailure& failed : failures) {
    if (!has(m_named, failed.package) && !m_complaints.contains(failed.package)) {
      names.push_back(failed.package);
    }
  }
  return names;
}

// Starts again without the packages that need not import, if there are any.
void
BackwardSearch::give_up()
{
  const size_t tolerated_before = m_tolerated.size();
  for (const auto& [package, complaint] : m_complaints) {
    if (!has(m_named, package)) {
      tolerate(package);
    }
  }
  m_is_exhausted = m_tolerated.size() == tolerated_before;
  if (!m_is_exhausted) {
    m_complaints.clear();
    m_failed_versions.clear();
    m_step = {};
    m_dates_tried = 0;
    m_bounds_tried = 0;
  }
}

void
BackwardSearch::bound_versions()
{
  m_step.as_of.clear();
  m_step.bounds.clear();
  for (const auto& [package, failed] : m_failed_versions) {
    const Version version = Version::parse_prefix(failed).value_or(Version());
    // A whole series goes at each step, and after a few steps a whole major version.
    const bool is_large_step = m_bounds_tried >= k_small_steps && version.part(0) > 0;
    const Version bound = is_large_step ? Version(version.part(0), 0) : version.series();
    m_step.bounds.push_back(fmt::format("{}<{}", package, bound));
  }
  if (++m_bounds_tried > k_most_bounds) {
    give_up();
  }
}

void
BackwardSearch::go_back(const std::vector<ImportFailure>& failures, Progress& progress)
{
  bool has_any = false;
  for (const ImportFailure& failed : failures) {
    if (has(m_tolerated, failed.package)) {
      continue;
    }
    has_any = true;
    const std::string complaint = fmt::format("{} {} does not import with PyTorch {}: {}",
                                              failed.package,
                                              failed.version,
                                              m_torch,
                                              failed.reason);
    progress.say(complaint + "\nLooking for an older version");
    m_complaints.emplace(failed.package, complaint);
    add_once(m_step.packages, failed.package);
    m_failed_versions[failed.package] = failed.version;
  }
  if (!has_any) {
    return;
  }
  if (m_uses_dates && m_dates_tried < k_months_back.size()) {
    m_step.as_of = date_months_ago(k_months_back.at(m_dates_tried++));
  } else {
    bound_versions();
  }
}

void
BackwardSearch::go_around()
{
  if (m_step.as_of.empty()) {
    give_up();
    return;
  }
  m_uses_dates = false;
  bound_versions();
}

} // namespace oldflame

#pragma once

#include "apply/import_check.hpp"
#include "apply/package_choice.hpp"

namespace oldflame {

// Looks for older versions of packages that do not import, further back with each step. No resolver
// can see a check that a package makes at import, but the versions of an earlier day were tested
// with one another, and with the PyTorch of that day.
class BackwardSearch
{
public:
  // The `named` packages have to import. Any other is left as it is if no version of it does.
  BackwardSearch(Version torch, Strings named, bool can_use_dates);

  // What to try now; at first, nothing is held back.
  const StepBack& step() const;
  bool is_exhausted() const;

  // Why the newest version of each package that is being looked for did not import.
  const std::map<std::string, std::string>& complaints() const;

  // Packages whose failure no longer counts.
  const Strings& tolerated() const;
  void tolerate(const std::string& package);

  // Those that are neither named nor being looked for yet.
  Strings newly_failing(const std::vector<ImportFailure>& failures) const;

  // After these failures.
  void go_back(const std::vector<ImportFailure>& failures, Progress& progress);

  // After the step could not be resolved, as when the index gives no dates.
  void go_around();

private:
  void bound_versions();
  void give_up();

  Version m_torch;
  Strings m_named;
  Strings m_tolerated;
  std::map<std::string, std::string> m_complaints;
  bool m_is_exhausted = false;
  bool m_uses_dates;
  size_t m_dates_tried = 0;
  int m_bounds_tried = 0;
  std::map<std::string, std::string> m_failed_versions; // the oldest so far, by package
  StepBack m_step;
};

} // namespace oldflame

#pragma once

#include "inspect/verdict.hpp"
#include "repair/install_plan.hpp"

namespace oldflame {

// What the application and the environment say about which PyTorch to take.
class Preference
{
public:
  // Takes PyTorch and its companions out of the plan's packages, since the route decides which
  // variant of them comes, and adds those companions to its request.
  static Result<Preference> read(const Catalog& catalog, InstallPlan& plan);

  // Refused, with the conflict, if what the user asked for rules out every candidate, or if a
  // repair would replace a PyTorch that is not known and has nothing wrong with it.
  Result<> require_possible(const std::vector<Candidate>& candidates) const;

  // Those that meet what the user asked for, the most fitting first.
  std::vector<Candidate> in_order(std::vector<Candidate> candidates) const;

  // Whether the installed PyTorch is this candidate, or is what it would be made from.
  bool can_keep_installed(const Candidate& candidate) const;

  // What the user should know of that choice: each pin that it does not meet.
  Strings remarks_on(const Candidate& candidate) const;

private:
  struct Demand
  {
    std::string by; // a package or a file
    Requirement requirement;

    bool allows(const Candidate& candidate) const;
  };

  explicit Preference(const Catalog& catalog);

  Result<> read_application(const Application& application, const Markers& markers);
  Result<> read_environment(const InstallPlan& plan);
  bool is_installed_variant(const Candidate& candidate) const;
  ptrdiff_t distance_from_wanted(const Version& torch) const;

  const Catalog* m_catalog;
  std::vector<Demand> m_asked;     // on the command line, or in a file named there
  std::vector<Demand> m_pinned;    // in the application's own files
  std::vector<Demand> m_installed; // by the packages that are there
  std::optional<Version> m_installed_torch;
  std::optional<Version> m_installed_cuda;
  Verdict m_installed_verdict = Verdict::no; // looked at only for a repair
  bool m_is_from_conda = false;
  bool m_has_named_release = false;
  bool m_is_repair = false;
  bool m_needs_wheel = false; // the application's project will name it
};

} // namespace oldflame

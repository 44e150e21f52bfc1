#pragma once

#include "repair/install_plan.hpp"

namespace oldflame {

// Which PyTorch to take, by what the user, the application and the environment say. It refers to
// its arguments.
class Preference
{
public:
  // Whether routes are tried at all, or the PyTorch that is there, or none, is left alone.
  enum class Routes
  {
    none,
    after_leaving_alone,
    only
  };

  // Takes PyTorch and its companions out of `asked.packages`, since the route decides which variant
  // of them comes, and adds the companions that are needed to its request.
  Preference(const Catalog& catalog,
             const Situation& situation,
             const Problems& problems,
             InstallRequest& asked);

  Routes routes_among(const std::vector<Candidate>& candidates) const;

  // Refused, with the conflict, if what the user asked for rules out every candidate.
  Result<> require_possible(const std::vector<Candidate>& candidates) const;

  // Those that meet what the user asked for, the most fitting first.
  std::vector<Candidate> in_order(std::vector<Candidate> candidates) const;

  // Whether the installed PyTorch is this candidate, or is what it would be made from.
  bool can_keep_installed(const Candidate& candidate) const;

  // What the user should know of that choice: each pin that it does not meet.
  Strings remarks_on(const Candidate& candidate) const;

private:
  void read_problems(const Problems& problems);
  bool is_installed_variant(const Candidate& candidate) const;
  ptrdiff_t distance_from_wanted(const Version& torch) const;

  const Catalog& m_catalog;
  const Situation& m_situation;
  const InstallRequest& m_request;
  std::vector<Demand> m_asked;  // on the command line, or in a file named there
  std::vector<Demand> m_needed; // by the packages that are there, or by a log
  std::optional<Version> m_installed_release;
  bool m_has_named_release;
  bool m_serves; // the installed PyTorch can use the card as it is
  bool m_is_damaged = false;
  bool m_is_outgrown = false; // something there would rather have another release
};

} // namespace oldflame

#pragma once

#include "repair/install_plan.hpp"

namespace oldflame {

// A bound on a package beside PyTorch.
struct Limit
{
  std::string requirement; // "transformers<4.47"
  std::string why = {};    // a sentence, where the user should hear of it
  bool holds_back = false; // newer releases are known to exist, so even a new install is told
};

struct Limits
{
  std::vector<Limit> bounds;
  Strings floors = {}; // constraints for a first try

  Strings lines() const;

  // The first that names the package and has a reason, or null.
  const Limit* on(const std::string& package) const;
};

// What must hold beside that PyTorch: the pins of its recipe, if it has one, and the bounds that no
// metadata shows.
Limits
limits_for(const InstallRules& rules, const std::optional<Version>& torch, const Recipe* recipe);

} // namespace oldflame

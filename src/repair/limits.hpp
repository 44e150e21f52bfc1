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

  // Sentences to show for a package that turns out to be installed, by its name.
  std::multimap<std::string, std::string> notes;

  Strings lines() const;

  Strings notes_for(const std::vector<InstalledPackage>& installed) const;

  // The first that names the package and has a reason, or null.
  const Limit* on(const std::string& package) const;
};

// What must hold beside the route's PyTorch: its own pins, the bounds that no import shows, and the
// versions of other packages that have code for the cards.
Result<Limits> limits_for(const Catalog& catalog, const InstallPlan& plan, const Route& route);

} // namespace oldflame

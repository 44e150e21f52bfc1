#pragma once

#include "apply/proposal.hpp"
#include "base/json.hpp"

namespace oldflame {

// The machine, the application and its Python, and what was passed over.
std::string install_preamble(const Catalog& catalog, const InstallPlan& plan);

// What would be done, for the user to agree to. It names every package that changes.
std::string proposal_text(const InstallPlan& plan, const Proposal& proposal);

// "numpy 2.1.0 to 1.26.4", for each.
Strings change_texts(const std::vector<PackageChange>& changes);
Json changes_json(const std::vector<PackageChange>& changes);

// The name and version of each that is installed: first those that the user named.
Json packages_json(const InstallPlan& plan, std::vector<PackageChange> changes);

} // namespace oldflame

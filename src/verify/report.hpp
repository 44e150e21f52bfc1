#pragma once

#include "verify/verify.hpp"

namespace oldflame {

using ReportFields = std::vector<std::pair<std::string, std::string>>;

// The kind of route, or "unknown". It is told by how the installed code differs from what its
// publisher ships, which also holds for an environment that was made by hand.
Result<std::string>
installed_kind(const Catalog& catalog, const VerifyRequest& request, const Verification& found);

// A record of the outcome for each card, to be sent to the project. It is made of versions, model
// names and layers alone, never of a path or an error's text, which could name a person.
// docs/verify.md describes the fields.
Result<std::vector<ReportFields>> make_reports(const Catalog& catalog,
                                               const VerifyRequest& request,
                                               const Verification& verification);

} // namespace oldflame

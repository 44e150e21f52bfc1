#pragma once

#include "repair/advice.hpp"

// The place where a failing program's packages are, and the commands that change them there.

namespace oldflame {

// The routes for an existing PyTorch of that version, or for none if it is empty. As with `fix`,
// the download whose release is nearest to it comes first.
Result<Plan> plan_in_place(const Catalog& catalog,
                           const Machine& machine,
                           const Site& site,
                           const Request& request,
                           std::string_view torch);

// The environment that the user is in: the active one, or that of the current folder's application.
Result<std::optional<Path>> current_python();

} // namespace oldflame

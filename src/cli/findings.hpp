#pragma once

#include "repair/advice.hpp"

// Problems as `doctor`, `fix` and `install` tell them.

namespace oldflame {

struct Finding
{
  std::string cause;
  std::string summary;
  std::string fix = {}; // a command to paste, where there is one
  std::optional<Remedy> remedy = {};
};

// With what the plan's first repair does about it. That of another PyTorch is left to be told once.
Finding finding_for(const Catalog& catalog,
                    const Problem& problem,
                    const Site& site,
                    const InstallPlan* plan,
                    const Request& request);

std::string finding_text(std::string_view lead, const Finding& finding);
Json finding_json(const Finding& finding);

} // namespace oldflame

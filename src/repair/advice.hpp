#pragma once

#include "base/json.hpp"
#include "logs/phrasing.hpp"
#include "repair/install_plan.hpp"

// The one place where a remedy becomes a sentence, a command and JSON.

namespace oldflame {

// What to tell someone at that site of a remedy from remedy_in. `plan` may be null where the card
// is unknown; the command then finds the route itself.
Advice
advice_for(const Remedy& remedy, const Site& site, const InstallPlan* plan, const Request& request);

// {kind, package, version}, or null for none.
Json remedy_json(const std::optional<Remedy>& remedy);

// The command that runs pip there, for `action` "install" or "uninstall".
std::string pip_command(const Site& site, const std::string& action, const Strings& arguments = {});

// `oldflame fix` for that place.
std::string fix_command(const Site& site, const Request& request);

// "PyTorch 2.14.1 for CUDA 12.6 (cu126)".
std::string build_title(const Route& route);

} // namespace oldflame

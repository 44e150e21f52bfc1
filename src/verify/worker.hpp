#pragma once

#include "verify/verify.hpp"
#include "verify/workspace.hpp"

#include <functional>

namespace oldflame {

// What checks.py is to do, beyond what the request says.
struct CheckPlan
{
  Strings companions;         // to be checked if they are installed
  Strings switches;           // that the start-up hook must have applied
  Strings unwanted;           // the names of cards to leave out
  std::string why_not_on_gpu; // if that is known beforehand

  // The names of the cards for which the PyTorch in that folder has no code.
  std::function<Strings(const Path&)> cards_without_code;
};

// Runs checks.py in the request's Python: once, and again for the rest after each check that fails,
// crashes or hangs. It gives up on a card that has no code or no room for the first kernel. The
// result has every check but those of the device code.
Result<Verification> run_python_checks(const VerifyRequest& request,
                                       const CheckPlan& plan,
                                       const CheckWorkspace& workspace,
                                       Progress& progress);

} // namespace oldflame

#pragma once

#include "verify/verify.hpp"
#include "verify/workspace.hpp"

namespace oldflame {

// The names of the machine's cards for which PyTorch's own kernels have no code, as `inspect` sees
// it.
Strings cards_without_code(const Catalog& catalog, const Machine& here, const Path& torch_folder);

// Adds the checks of the device code to `verification`, which has the others: `device-code`, the
// verdict of `inspect`, and for each kind of card on which CUDA started, `containers`, the
// driver's. What the driver or a check on the card has shown outranks what `inspect` expects.
Result<> check_device_code(const Catalog& catalog,
                           const VerifyRequest& request,
                           const CheckWorkspace& workspace,
                           Progress& progress,
                           Verification& verification);

} // namespace oldflame

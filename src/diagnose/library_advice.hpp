#pragma once

#include "diagnose/site.hpp"

namespace oldflame {

// Which versions of a package with kernels of its own serve the machine's cards, and the command
// that installs one there; or that none does. Nothing if that is not known. `cuda` is that of the
// PyTorch beside it.
Result<std::optional<Advice>> serving_version(const Catalog& catalog,
                                              const Machine& machine,
                                              const Site& site,
                                              const std::string& package,
                                              const std::optional<Version>& cuda);

} // namespace oldflame

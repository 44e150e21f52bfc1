#pragma once

#include "python/requirements.hpp"
#include "python/wheel.hpp"

// More of what conda records of an installed package, in its file in conda-meta.

namespace oldflame {

// The files whose contents it records, by their paths in the environment and without sizes.
Result<std::vector<RecordRow>> conda_file_hashes(const InstalledPackage& package);

// A bound that pip could not state is left out.
Result<std::vector<Requirement>> conda_requirements(const InstalledPackage& package);

} // namespace oldflame

#pragma once

#include "base/progress.hpp"
#include "compile/job.hpp"

namespace oldflame {

// Refused, with what to do, unless the user accepts NVIDIA's terms for these parts.
Result<> ask_about_licences(const std::vector<Supply>& parts, const AcceptsLicence& accepts);

// Puts the job's missing parts into the cache, and finds them there. A part that a build can do
// without is left out if it cannot be had, or has no code for the card, and stays out until that
// build is finished.
Result<FoundParts> fetch_parts(const Catalog& catalog, const BuildJob& job, Progress& progress);

} // namespace oldflame

#pragma once

#include "diagnose/finding.hpp"
#include "examine/installed.hpp"
#include "machine/description.hpp"
#include "machine/toolchain.hpp"
#include "plan/plan.hpp"

namespace oldflame {

struct Diagnosis
{
  Outlook outlook = Outlook::will_not_work;
  std::vector<Finding> findings;     // the first gives the reason for the outlook
  size_t lead = 1;                   // how many of them make the short answer
  std::vector<Finding> notes;        // what is worth knowing, and changes no outlook
  std::vector<PythonReport> pythons; // the one that was judged is the first
  std::optional<Path> to_fix;        // the environment, if `oldflame fix` is what to do about it
  Toolchain toolchain;
  std::vector<Installation> compilers; // each g++, by its own path
};

// Judges one environment: that in `folder`, which may be an application's, or else the interpreter
// that was named, or else the active one or the current folder's, or else the first with a PyTorch.
// For a described machine the rest of this computer is left out, and with `is_elsewhere` all that
// was not named.
Result<Diagnosis> diagnose(const Catalog& catalog,
                           const Described& described,
                           const Path& folder,
                           const Request& request,
                           bool is_elsewhere = false);

} // namespace oldflame

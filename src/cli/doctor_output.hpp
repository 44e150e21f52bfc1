#pragma once

#include "cli/findings.hpp"
#include "machine/toolchain.hpp"

namespace oldflame {

// All that `doctor` says.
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

Json diagnosis_json(const Diagnosis& diagnosis);

std::string
diagnosis_text(const Catalog& catalog, const Machine& machine, const Diagnosis& diagnosis);

// For a bug report: it has no paths.
std::string report_text(const Catalog& catalog, const Machine& machine, const Diagnosis& diagnosis);

} // namespace oldflame

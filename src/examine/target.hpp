#pragma once

#include "examine/locate.hpp"
#include "plan/candidate.hpp"

namespace oldflame {

// Where PyTorch is to go: an environment that exists, or a folder for a new one.
struct Target
{
  Path folder;
  std::optional<Interpreter> existing;
  std::vector<Interpreter> bases; // Pythons to make a new one from, the preferred first

  // The Python that this candidate would be installed for, or null if one has to be fetched.
  const Interpreter* python_for(const Candidate& candidate) const;
};

// Nothing where no place was found, or the machine has another system than this one.
std::optional<Target> target_at(const Located& located, const Described& described);

// Fails unless oldflame may and can install there. The system's own Python needs `allows_system`.
Result<> require_installable(const Target& target, const Described& described, bool allows_system);

} // namespace oldflame

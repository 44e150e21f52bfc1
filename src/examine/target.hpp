#pragma once

#include "machine/description.hpp"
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

// The target that --venv and --python name, or else the active environment. Sets the machine's
// Python where the target fixes it. The system's own Python is refused unless `allows_system`, with
// which the Python on PATH is the last resort.
Result<Target>
choose_target(const std::optional<Path>& venv, Described& described, bool allows_system);

// Whether the folder is missing, or holds nothing but oldflame's lock.
bool is_free_for_environment(const Path& folder);

// The environment that already exists under those options, for commands that make none.
Result<Interpreter> choose_environment(const std::optional<Path>& venv, const Described& described);

} // namespace oldflame

#pragma once

#include "machine/applications.hpp"
#include "machine/description.hpp"

// Which environment the user means. Every command asks here.

namespace oldflame {

struct Whereabouts
{
  // Where to look when nothing is named, the current folder has no Python and none is active.
  enum class LastResort
  {
    none,
    path,  // the Python on PATH
    search // the first Python on the machine that has a PyTorch
  };

  std::optional<Path> named = {}; // an environment, an interpreter or an application's folder
  bool may_be_new = false;        // `named` may be a folder to make an environment in
  bool is_elsewhere = false; // the question is about another computer: only what is named counts
  LastResort last_resort = LastResort::none;
  Strings command = {}; // the words that name an environment to this command: "oldflame", "fix"
};

// At most one of `python`, `frozen` and `new_folder` is set.
struct Located
{
  Application application = {}; // as far as it is known
  std::optional<Interpreter> python = {};
  Path frozen = {}; // the folder of a program that has PyTorch packed into it
  Path new_folder = {};
  bool is_guess = false;
  std::vector<Interpreter> searched = {}; // all Pythons of the machine, if it came to a search
};

// The first of: what is named, by `named` or by --python; the application in the current folder;
// the active environment; the last resort. Fails where several are possible, and where a named
// folder has no Python: that is never swapped for another.
Result<Located> locate(const Whereabouts& whereabouts, const Described& described);

// The Python of that place, or else of the machine, for commands that cannot do without one.
Result<Interpreter> locate_python(const Whereabouts& whereabouts, const Described& described);

// The error for an application at `path` that has no Python, with what to do about it.
Unexpected
has_no_python(const Whereabouts& whereabouts, const Application& application, const Path& path);

// Whether the folder is missing, or holds nothing but oldflame's lock.
bool is_free_for_environment(const Path& folder);

} // namespace oldflame

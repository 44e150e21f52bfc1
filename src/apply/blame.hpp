#pragma once

#include "base/version.hpp"

#include <optional>
#include <string>

namespace oldflame {

// What a route's failure is laid to, which decides what is still worth trying.
enum class Blame
{
  release,     // this PyTorch; another may do better
  missing,     // its source does not have it
  source,      // the source cannot be reached, or sends something else
  python,      // no Python could be fetched
  transform,   // the card or its driver cannot take what would be made for it
  requirement, // the application's requirements rule this release out
  application, // the application does not import with it; a newer release may do
  too_old,     // a package wants a newer PyTorch, which is tried before anything else is
  no_pytorch,  // the packages need the PyTorch that this repair does without
  no_build,    // of an extension, or of the library used in its place; no release will do
  declined,    // the user said no
  machine,     // nothing will do: the disk is full, the driver broken, or the user pressed Ctrl-C
};

// Each stage of a route says here, before it starts, what its failure would be laid to.
struct FailureCause
{
  Blame blame = Blame::machine;
  std::string layer = {}; // that failed verification
  std::optional<Version> oldest_pytorch =
    {}; // that would do, if this one is too old and that is known
};

} // namespace oldflame

#pragma once

#include "base/system.hpp"
#include "machine/python.hpp"

// The kind of place where a program's packages are, which decides the commands that reach them.

namespace oldflame {

struct Site
{
  enum class Kind
  {
    unknown,
    environment, // a venv, a conda environment or an application's own Python
    system,      // the system's Python, or its user's own packages
    container,
    notebook,
    packaged, // a program with PyTorch frozen into it
    jetson,
  };

  // Paths are texts, since they may be those of another system.
  Kind kind = Kind::unknown;
  Os os = host_os();
  std::string folder = {}; // the environment, or else the application's folder
  std::string python = {};
  std::string application = {};
  bool has_pip = true;
  bool is_here = false; // the folder is on this computer

  // Whether an official wheel gets there by a pip command, and so without the start-up hook.
  bool is_left_to_pip() const;
};

// "container", as the rules for logs spell it.
std::string_view site_id(Site::Kind kind);

Site site_of(const Interpreter& python);

} // namespace oldflame

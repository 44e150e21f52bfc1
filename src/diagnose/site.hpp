#pragma once

#include "logs/phrasing.hpp"
#include "machine/python.hpp"
#include "plan/plan.hpp"

// The place where a failing program's packages are, and the commands that change them there.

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
};

// "container", as the rules for logs spell it.
std::string_view site_id(Site::Kind kind);

Site site_of(const Interpreter& python);

// The command that runs pip there, for `action` "install" or "uninstall".
std::string pip_command(const Site& site, const std::string& action, const Strings& arguments = {});

// `oldflame fix` for that place.
std::string fix_command(const Site& site, const Request& request);

// The routes for an existing PyTorch of that version, or for none if it is empty. As with `fix`,
// the download whose release is nearest to it comes first.
Result<Plan> plan_in_place(const Catalog& catalog,
                           const Machine& machine,
                           const Site& site,
                           const Request& request,
                           std::string_view torch);

// "PyTorch 2.14.1 for CUDA 12.6 (cu126)".
std::string build_title(const Route& route);

// How to get the plan's best route into that place. With no plan the card is unknown, and the
// command finds the route itself.
Advice replace_pytorch(const Site& site, const Plan* plan, const Request& request);

// The environment that the user is in: the active one, or that of the current folder's application.
Result<std::optional<Path>> current_python();

} // namespace oldflame

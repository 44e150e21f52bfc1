#pragma once

#include "base/error.hpp"
#include "base/path.hpp"
#include "machine/launch.hpp"

// Which Python an application runs on, from the layout of its folder. Nothing is run.

namespace oldflame {

struct Application
{
  std::string name = {};     // "ComfyUI", or its folder's name; empty for an environment by itself
  std::string launcher = {}; // what starts it, like "Stability Matrix", or empty
  Path folder = {};

  // Both are empty for an application or project that has no Python of its own.
  Path python = {}; // the interpreter
  Path environment = {};

  Paths requirements = {}; // its files that may pin PyTorch, pyproject.toml among them
  bool is_uv_project = false;
  std::string keep = {}; // sentences on how to stop it from reinstalling its own PyTorch, or empty

  std::string program = {}; // "ComfyUI", whatever starts it; empty if it is of no known kind
  Launch launch = {};
  Strings python_flags = {}; // that its interpreter is started with, like "-s"
};

// `path` is an application's or project's folder, anything inside one, an environment or an
// interpreter. There are several answers for a launcher with several applications, and for a
// folder with several environments of which none is active; each then has a Python. There is none
// if `path` is none of these things. Fails if it does not exist or cannot be read. Unless it is an
// environment or interpreter, it also fails, naming the line, if the application's settings are
// unclear about the environment or name one that is not there.
Result<std::vector<Application>> find_applications(const Path& path);

// "ComfyUI (Stability Matrix)", or for an environment by itself its folder.
std::string describe(const Application& application);

} // namespace oldflame

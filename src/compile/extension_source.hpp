#pragma once

#include "base/path.hpp"
#include "base/text.hpp"

namespace oldflame {

// The source of a package that is to be compiled against PyTorch.
struct ExtensionSource
{
  std::string name = {};    // in normal form
  std::string version = {}; // empty if only its build can tell
  Path folder = {};
  std::string address = {};        // with no folder: the requirement by which pip fetches it
  bool is_project = false;         // the folder has setup.py or pyproject.toml
  bool needs_torch = false;        // its build cannot start without PyTorch
  Strings build_requirements = {}; // but for PyTorch, and the tools that every build gets
};

// Reads what the folder says of itself. Nothing in it is run.
ExtensionSource read_extension_source(const Path& folder);

// The C++ and CUDA files in a folder that end in one of `endings`, like ".cu".
Paths source_files(const Path& folder, const Strings& endings);

} // namespace oldflame

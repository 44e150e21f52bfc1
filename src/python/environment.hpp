#pragma once

#include "machine/python.hpp"

// The packages in a Python environment, read from the records that their installers keep.

namespace oldflame {

// Inside an environment: what oldflame keeps in order to undo its changes.
constexpr const char* k_state_folder = ".oldflame";

struct InstalledPackage
{
  std::string name; // in normal form
  std::string version;
  bool from_conda = false;

  // The file that says what it installed: a RECORD, an egg's installed-files.txt, or its file in
  // conda-meta. For a package that has no such list, its metadata or its .egg-link.
  Path record;

  Path metadata = {}; // its METADATA or PKG-INFO; empty for conda's record

  // Every path that it installed, the record included.
  Result<Paths> files() const;
};

// A conda package that has a .dist-info folder is listed under both. A folder that cannot be read
// counts as empty; see require_readable.
std::vector<InstalledPackage> installed_packages(const Path& prefix, const Path& site_packages);

// Fails if a folder that installed_packages lists is there but cannot be read.
Result<> require_readable(const Path& prefix, const Path& site_packages);

// The files in __pycache__ that Python has compiled from those among `files`.
Paths byte_code_of(const Paths& files);

struct InstalledTorch
{
  Path folder;
  std::string version;
};

// Empty if the folder does not tell.
std::string torch_version_in(const Path& torch_folder);

// The series of the CUDA that it was built with; nothing for the CPU's, or if it does not tell.
std::optional<Version> torch_cuda_in(const Path& torch_folder);

// The PyTorch that this Python would import, found without importing it.
std::optional<InstalledTorch> find_torch(const Interpreter& python);

// The folders whose libraries the PyTorch in `torch_folder` may load.
Paths library_folders(const Interpreter& python, const Path& torch_folder);

// The one that Python sees under that name, or null.
const InstalledPackage* find_package(const std::vector<InstalledPackage>& packages,
                                     std::string_view name);

} // namespace oldflame

#pragma once

#include "inspect/package_support.hpp"
#include "python/environment.hpp"

// Where NVIDIA's libraries are, for packages that ask the system for them by name.

namespace oldflame {

// The files that fit those patterns, in their order, among PyTorch's libraries and NVIDIA's
// packages. The paths are within site-packages.
Strings library_files_in(const Path& site_packages, const Strings& patterns);

// The first pattern that no file fits, there or where the system looks. Empty if all do.
std::string missing_library_file(const Interpreter& python, const Strings& patterns);

struct PackageWithoutLibrary
{
  InstalledPackage package;
  std::string file; // "libcublas.so.12"
};

// Installed packages that have code for the cards, and stop at the first use of one for want of a
// library. `torch` and `cuda` are of the PyTorch beside them, if any.
Result<std::vector<PackageWithoutLibrary>> libraries_lacking(const Catalog& catalog,
                                                             const Machine& machine,
                                                             const Interpreter& python,
                                                             const std::optional<Version>& torch,
                                                             const std::optional<Version>& cuda);

} // namespace oldflame

#pragma once

#include "examine/installed.hpp"
#include "examine/package_files.hpp"
#include "inspect/package_libraries.hpp"
#include "python/requirements.hpp"

// What the packages of an environment are, ask for and have lost.

namespace oldflame {

// A requirement on PyTorch or a companion.
struct Demand
{
  std::string by; // a package with its version, or a file
  Requirement requirement;
};

// A library that a package's record lists, and that is gone.
struct LostFile
{
  std::string package;
  Path file;
};

// The oldest PyTorch that a package takes when it is imported, which its metadata does not say.
struct ImportFloor
{
  InstalledPackage package;
  Version torch;
};

struct PackageFacts
{
  std::vector<InstalledPackage> own = {};     // in the environment itself
  std::vector<InstalledPackage> visible = {}; // with those of its base, the one that counts first
  std::vector<Demand> demands = {};
  std::vector<UnmetRequirement> unmet = {};
  std::vector<LostFile> lost = {}; // at most one for each package
  std::vector<SharedFile> shared = {};
  std::vector<PackageCode> code = {};
  std::vector<PackageWithoutLibrary> without_library = {};
  std::vector<ImportFloor> floors = {};
  Strings needed_by_pytorch = {};
  Strings needed_by_others = {};
};

// The report must be of a Python.
Result<PackageFacts>
examine_packages(const Catalog& catalog, const PythonReport& report, const Machine& machine);

// Whether the package is PyTorch, or is built for one PyTorch and replaced with it.
bool goes_with_pytorch(const Catalog& catalog, const std::string& package);

} // namespace oldflame

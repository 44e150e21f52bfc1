#pragma once

#include "repair/limits.hpp"

namespace oldflame {

struct HeldBack
{
  std::string package;
  std::string version;
  std::string newest; // or the version that it replaces; empty where that was not looked up
  std::string why;
};

struct PackageOutcome
{
  std::optional<Version> torch;
  std::vector<InstalledPackage> before;
  std::vector<InstalledPackage> now;
  std::map<std::string, std::string> newest;          // of those that the user named
  std::map<std::string, std::string> import_failures; // why a newer version did not import
};

// The packages that are older than they would be beside the newest PyTorch.
std::vector<HeldBack>
find_held_back(const Catalog& catalog, const PackageOutcome& outcome, const Limits& limits);

// Lines for the constraints that keep the packages from the versions that did not import, in this
// repair or, by the `earlier` constraints, in one before.
Strings holding_lines(const PackageOutcome& outcome, std::string_view earlier);

} // namespace oldflame

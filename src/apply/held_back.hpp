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
  Version torch;
  std::vector<InstalledPackage> before;
  std::vector<InstalledPackage> now;
  std::map<std::string, std::string> newest;          // of those that the user named
  std::map<std::string, std::string> import_failures; // why a newer version did not import
};

// The packages that are older than they would be beside the newest PyTorch. Those that failed to
// import are added to `limits`, so that they stay as they are.
std::vector<HeldBack>
find_held_back(const Catalog& catalog, const PackageOutcome& outcome, Limits& limits);

} // namespace oldflame

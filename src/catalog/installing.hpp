#pragma once

#include "catalog/load.hpp"

// The typed view of data/installing.toml and data/import-checks.toml.

namespace oldflame {

struct PackageBound
{
  VersionSpec torch;
  std::string package;
  VersionSpec version;
  std::string why;                   // continues "Newer versions "
  std::optional<Version> floor = {}; // older versions are taken only if nothing else fits

  // "transformers<4.47".
  std::string requirement() const;
};

// A package that refuses an old PyTorch when it is imported, which no requirement of it shows.
struct RefusalCheck
{
  std::string package;
  std::string file;    // under site-packages
  std::string pattern; // finds in that file the oldest PyTorch that it takes
};

// A variable that some versions of a package need beside some of PyTorch.
struct NeededSetting
{
  std::string package;
  VersionSpec version;
  VersionSpec torch;
  std::string name;
  std::string value;
  std::string why; // continues "without it "
};

struct LibrarySize
{
  VersionSpec torch;
  Os os;
  bool only_usual;
  uint64_t bytes;
};

struct InstallRules
{
  std::vector<PackageBound> bounds;
  std::map<std::string, std::string> probes; // Python, by package
  Strings rejections;                        // patterns
  Strings unrelated_errors;                  // likewise
  std::map<std::string, std::string> cures;  // requirements, by the pattern of what they cure
  std::vector<RefusalCheck> checks;
  std::vector<NeededSetting> settings;
  std::vector<LibrarySize> sizes;

  // Null if every version is taken to go with that PyTorch.
  const PackageBound* bound_on(std::string_view package, const Version& torch) const;

  // For those versions of packages, by name. No variable is named twice.
  std::vector<const NeededSetting*>
  settings_for(const Version& torch, const std::map<std::string, std::string>& packages) const;

  // About how much comes along with a wheel.
  uint64_t library_bytes(const Version& torch, Os os, bool is_usual) const;
};

Result<InstallRules> load_install_rules(const DataFiles& files = current_data);

} // namespace oldflame

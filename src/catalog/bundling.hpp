#pragma once

#include "catalog/downloads.hpp"

// The typed view of data/bundling.toml. File names are compared in lower case.

namespace oldflame {

enum class Provider
{
  driver,
  system,
  visual_c,
  pytorch
};

struct Opening
{
  Strings by;
  Strings files;
  std::string if_named;
  bool optional;
};

struct LinkedLibraries
{
  Part part;
  std::optional<Os> os;
  Strings files;
  bool required;
};

struct NvidiaPackage
{
  Scope scope;
  VersionSpec cudnn;
  Strings files;
  std::string requirement;
  std::string folder;
};

struct BundleRules
{
  std::vector<std::pair<Provider, Strings>> outside;
  std::vector<Opening> opens;
  std::vector<LinkedLibraries> linked;
  std::vector<NvidiaPackage> nvidia_packages;

  // Nothing for a library that a wheel has to bring.
  std::optional<Provider> provider(std::string_view file_name) const;
  std::vector<const Opening*> opened_by(std::string_view file_name) const;

  // The one that has the file for a wheel of that CUDA and cuDNN, or null.
  const NvidiaPackage* package_with(std::string_view file_name,
                                    Os os,
                                    const Version& cuda,
                                    const std::optional<Version>& cudnn) const;
};

Result<BundleRules> load_bundle_rules(const DataFiles& files = current_data);

} // namespace oldflame

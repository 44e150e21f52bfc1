#pragma once

#include "installer/installer.hpp"
#include "python/requirement_list.hpp"
#include "repair/limits.hpp"

// Choosing, for the packages other than PyTorch that have device code, builds that serve the cards,
// with all that those need.

namespace oldflame {

// What is asked of pip or uv.
struct PackageOrder
{
  RequirementList list = {};
  ChangePackages change = {};
};

struct GpuRequest
{
  const Catalog& catalog;
  const Machine& machine;
  const Interpreter& python;
  Installer& installer;
  Path folder; // for amended wheels, which must stay there until they are installed
  std::optional<Version> torch = {}; // that will be there
  std::optional<Version> cuda = {};
  std::optional<Version> cudnn = {}; // where that is known better than by the release
  bool is_new_pytorch = false;
  std::vector<InstalledPackage> installed = {};
  std::string makers_index = {}; // stands in for every maker's own

  // What an order would change.
  std::function<Result<std::vector<ResolvedPackage>>(const PackageOrder&)> resolve = {};
};

struct GpuBuilds
{
  PackageOrder order;
  std::vector<ResolvedPackage> changes = {}; // that it would make
  std::vector<Limit> limits = {};
  std::map<std::string, Strings> library_files = {}; // patterns, by the module that needs them
  uint64_t library_bytes = 0;                        // about how much of those has to be downloaded
  Strings notes = {};

  // For each package that will not use the card: sentences on why, and on what to do instead.
  Strings unserved = {};
  bool lacks_library = false; // for one of those, only a library that a PyTorch may bring
};

// `order` with what those packages need added. It downloads nothing but the small wheels that it
// amends. If that cannot be resolved, the packages stay as they would have been, and are unserved.
Result<GpuBuilds> choose_gpu_builds(const GpuRequest& request, PackageOrder order);

// Whether packages with these names use the card by another library, and have no use for PyTorch.
Result<bool> do_without_pytorch(const InstallRules& rules,
                                const std::vector<ResolvedPackage>& packages);

} // namespace oldflame

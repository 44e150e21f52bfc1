#pragma once

#include "examine/torch_build.hpp"
#include "python/environment.hpp"

// The compiled libraries that an environment's packages own, by pip's records.

namespace oldflame {

// Those that the Python would see, the one that it prefers first.
std::vector<InstalledPackage> packages_of(const Interpreter& python);

struct OwnedLibraries
{
  const InstalledPackage* package;
  Paths files;
};

Result<std::vector<OwnedLibraries>> owned_libraries(const std::vector<InstalledPackage>& packages);

// Two packages that claim one file, of which only the later one's copy is left.
struct SharedFile
{
  InstalledPackage first;
  InstalledPackage second;
  Path file;
};

// One for each such pair.
std::vector<SharedFile> shared_files(const std::vector<OwnedLibraries>& owned);

// A package with kernels of its own.
struct PackageCode
{
  InstalledPackage package;
  Verdict verdict = Verdict::no_device_code;
  std::string misfit = {};     // for `no`: "needs compute capability 7.5; your GTX 1080 is 6.1"
  std::string unreadable = {}; // why some file could not be judged
};

// The packages, other than PyTorch and what belongs to it, that have device code or cannot be read.
Result<std::vector<PackageCode>> other_device_code(const Catalog& catalog,
                                                   const Machine& machine,
                                                   const std::vector<OwnedLibraries>& owned,
                                                   const std::optional<Version>& torch_cuda);

} // namespace oldflame

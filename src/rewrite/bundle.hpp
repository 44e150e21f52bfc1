#pragma once

#include "base/json.hpp"
#include "base/progress.hpp"
#include "rewrite/dependencies.hpp"

namespace oldflame {

struct BundleRequest
{
  Path wheel;
  Path output;       // a folder; if empty, nothing is written
  Paths search = {}; // before the usual places
  Paths beside =
    {}; // wheels or folders that are imported first, whose libraries need no second copy
  Json origin = {}; // to add to the manifest
  bool copy_libraries = true;
  bool nvidia_packages = false; // require those that have a library, instead of copying it
};

struct Bundled
{
  Path output; // empty if nothing was written
  Dependencies dependencies;
  Strings requirements;                 // NVIDIA's packages, whose libraries are not among those
  std::map<std::string, Path> licences; // by the library's path; empty where none was found
};

// Writes a copy of the wheel, under the same name, with the libraries that it needs, their licences
// and a manifest. Writes nothing if a library is missing.
Result<Bundled>
bundle_wheel(const Catalog& catalog, const BundleRequest& request, Progress& progress);

// Fails if there is a file of that name which oldflame did not make.
Result<> require_replaceable(const Path& wheel);

// All that is missing, with who needs it and where it was looked for.
std::string describe_missing(const Dependencies& dependencies);

} // namespace oldflame

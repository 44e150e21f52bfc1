#pragma once

#include "catalog/building.hpp"
#include "compile/extension_source.hpp"
#include "machine/python.hpp"
#include "plan/route.hpp"

#include <chrono>
#include <set>

namespace oldflame {

// Shows NVIDIA's terms, and tells whether the user accepts them.
using AcceptsLicence = std::function<bool(const std::string& terms)>;

// What the user said about a build, besides the machine and the release.
struct BuildOptions
{
  std::optional<Path> source;
  std::optional<Path> compiler;  // g++; on Windows a folder of build tools, or its script
  bool fetches_compiler = false; // even if the system has one that fits
  std::map<Part, Path> given;    // each a folder, or the archive or installer
  std::set<Part> without;
  std::string cache_store;
  std::string farm; // distcc's hosts, or "icecream"
  std::vector<ExtensionSource> extensions;
  Paths search;      // for libraries to bundle
  Strings enabled;   // features that are otherwise left out
  Strings variables; // NAME=VALUE, which override oldflame's
  std::optional<uint64_t> jobs;
  std::optional<std::chrono::steady_clock::time_point> stop_at;
  bool ptx = false;
  bool debug = false;
  bool develop = false;
  bool bundle = true;
  bool nvidia_packages = false; // the wheels require NVIDIA's, and do not hold their libraries

  AcceptsLicence accepts_licence;

  std::optional<Path> path_of(Part part) const;
};

// What is to be built, and how. Nothing in it depends on what is installed or fetched, and nothing
// changes it once it is made.
struct BuildOrder
{
  const BuildRules* rules = nullptr;
  BuildOptions options;
  Machine machine;
  Route route;
  Strings companions;
  Version python_version;

  // The environment whose PyTorch the extensions are compiled against. No PyTorch is built then.
  std::optional<Interpreter> beside;

  // It is for this system, so it can be carried out here and its parts are looked for.
  bool is_here() const;
  bool is_forced() const;

  // Of the route's recipe, which all that follows derives from.
  const BuildSource& source() const;

  BuildKey key() const;

  // "3.5", or "3.5;6.1+PTX".
  std::string arch_list() const;

  // "1.10.0+cu101", with ".forced" after it for a forced build.
  std::string version_of(const Version& release) const;

  std::vector<const SourceFix*> fixes() const;

  // In the cache: the log, the Python environment and, unless the user has it, the source.
  Path work_folder() const;
  Path source_folder() const;
};

// The request, narrowed to builds and to the release of --source and the toolkit of --cuda-home.
Result<Request>
narrow_to_build(const BuildRules& rules, Request request, const BuildOptions& options);

} // namespace oldflame

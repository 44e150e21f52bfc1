#pragma once

#include "catalog/load.hpp"

// data/cuda-packages.toml: the device code in the releases of packages other than PyTorch.

namespace oldflame {

// What a package does about the CUDA of the PyTorch beside it.
enum class Follows
{
  nothing, // it prefers PyTorch's cuBLAS and cuDNN, and can be given others
  major,   // it works only with a PyTorch for the same major version
  series,  // it has a library for each CUDA, and loads the one for PyTorch's
};

struct CudaPackage
{
  std::string name;
  Strings names; // patterns for the names that it is published under
  Follows follows = Follows::nothing;
  std::string note;
  std::string module = {};
  Strings loads = {};            // the names of NVIDIA's libraries that it asks the system for
  std::string on_processor = {}; // a sentence on how to do without the card
};

// One of NVIDIA's libraries, as pip installs it.
struct NvidiaLibrary
{
  std::string name;
  VersionSpec cuda; // of the builds that can use it
  std::optional<Version> cudnn;
  std::optional<Arch> min_arch;
  std::string requirement;
  uint64_t bytes;              // about how large its wheel is
  std::map<Os, Strings> files; // patterns, in the order of loading; none where it is not published
};

// Releases that work with a version of another package, although their metadata says otherwise.
struct Amendment
{
  std::string package;
  Version first;
  Version last;
  std::string taken; // the other package
  Version taken_version;
};

// What follows the version of a release that was amended.
constexpr std::string_view k_amended_label = "+oldflame";

// Releases of one package that have the same code for old cards.
struct PackageReleases
{
  std::string package;
  Os os;
  std::string first; // as pip spells them: "0.0.23.post1"
  std::string last;
  Version cuda;
  std::optional<Version> cudnn; // the major version that it loads, if any
  std::vector<Code> code;
  std::string index = {}; // its makers', if it is not on PyPI
};

struct PackageTable
{
  std::vector<CudaPackage> packages;
  std::vector<PackageReleases> builds; // each package's in ascending order
  std::vector<NvidiaLibrary> libraries;
  std::vector<Amendment> amendments;

  // By a name in normal form. Null for a package that was not measured.
  const CudaPackage* package(std::string_view name) const;
};

Result<PackageTable> load_package_table(const DataFiles& files = current_data);

} // namespace oldflame

#pragma once

#include "catalog/cuda_packages.hpp"
#include "machine/machine.hpp"

// Which releases of ctranslate2, onnxruntime-gpu and the like have code for a card, by measurements
// of their wheels. That a release has code is not a promise that it works.

namespace oldflame {

struct PackageQuery
{
  std::string package; // in normal form; "cupy" and each of its names stand for all of them
  std::vector<Device> devices;
  Os os = host_os();
  std::optional<Version> cuda = {}; // of the PyTorch beside it
  std::optional<Version> cudnn = {};
};

struct PackageSupport
{
  enum class Answer
  {
    serves,
    none,
    unknown
  };

  Answer answer = Answer::unknown;

  // These are set where it serves.
  std::string package = {};     // "cupy-cuda11x"
  std::string specifier = {};   // ">=3.0.0,<=3.24.0"
  std::string requirement = {}; // the two together
  bool includes_newest = false; // of the releases that were measured, so nothing is held back
  std::string caveat = {};      // sentences on what else it needs, or empty

  std::string newest = {}; // the last release of those
  std::string index = {};  // its makers', if it is not on PyPI

  // NVIDIA's libraries that it loads.
  Strings library_files = {}; // patterns, in the order of loading
  Strings libraries = {};     // requirements, for those that PyTorch does not bring
  Strings unobtainable = {};  // those that neither PyTorch nor pip has for the cards: "cuDNN 8"

  std::string reason = {};       // a sentence on why newer releases, or all, do not serve
  std::string on_processor = {}; // where none does, one on how to do without the card
};

// For the machine's cards, beside that PyTorch or none.
PackageQuery package_query(const Catalog& catalog,
                           const Machine& machine,
                           const std::string& package,
                           const std::optional<Version>& torch,
                           const std::optional<Version>& cuda);

// The build that `fix` takes and that `doctor` and `explain` name: versions_serving for that query.
Result<PackageSupport> build_serving(const Catalog& catalog,
                                     const Machine& machine,
                                     const std::string& package,
                                     const std::optional<Version>& torch,
                                     const std::optional<Version>& cuda);

// The newest run of releases that serves every device. Releases that can share PyTorch's CUDA and
// cuDNN libraries come before those that cannot.
PackageSupport versions_serving(const PackageTable& table, const PackageQuery& query);

// Whether that one release does. It is unknown if it lies outside what was measured.
PackageSupport
release_serves(const PackageTable& table, const PackageQuery& query, std::string_view version);

// The same, but a release after the last that was measured is taken to be like that one.
PackageSupport
release_may_serve(const PackageTable& table, const PackageQuery& query, std::string_view version);

} // namespace oldflame

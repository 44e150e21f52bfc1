#pragma once

#include "base/json.hpp"
#include "base/progress.hpp"
#include "catalog/catalog.hpp"
#include "python/wheel.hpp"

// A folder of wheels as a package index. docs/formats.md describes its list.

namespace oldflame {

constexpr const char* k_index_list_name = "oldflame-index.json";

struct IndexedWheel
{
  std::string path; // inside the folder, with forward slashes
  std::string url;  // where it is to be had, if not there
  WheelName name;
  uint64_t size = 0;
  uint64_t modified = 0;
  std::string sha256;
  std::string metadata_sha256;
  std::string requires_python;
  std::optional<Os> os;
  std::optional<Version> compiler_driver; // for a lowered wheel; see compiler_driver_of
  std::vector<Code> code;                 // empty for a wheel that suits any card
  std::optional<Version> cuda;
  std::optional<Version> glibc;
  std::optional<Version> glibcxx;
  Strings lacks; // libraries that it needs and does not hold
  Json verified; // from its manifest

  bool is_pytorch() const;

  // Its address, or else its path.
  const std::string& location() const;

  // False if a browser or a person has renamed it, so that no installer would take it.
  bool has_proper_name() const;

  bool serves(Arch card) const;
};

struct IndexUpdate
{
  std::vector<IndexedWheel> wheels;
  size_t read = 0; // the others were known from the last run
  std::vector<std::pair<std::string, std::string>> left_out; // with the reason
  std::vector<Arch> cards;                                   // that have a folder
};

// Writes the pages and the list for the wheels in `folder` and its subfolders. `address` is where
// the folder will be served, if that is known. With a `wheel_address` the wheels are linked there,
// and those that were listed at other addresses stay listed, though their files are gone.
Result<IndexUpdate> update_index(const Catalog& catalog,
                                 const Path& folder,
                                 const std::string& address,
                                 Progress& progress,
                                 const std::string& wheel_address = "");

// The wheels of the index at a URL or in a folder.
Result<std::vector<IndexedWheel>> read_index(const std::string& location);

// The catalog with that index's PyTorch wheels among its binaries.
Catalog
with_index(Catalog catalog, const std::string& location, const std::vector<IndexedWheel>& wheels);

} // namespace oldflame

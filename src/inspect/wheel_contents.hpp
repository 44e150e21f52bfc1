#pragma once

#include "binary/linkage.hpp"
#include "inspect/own_code.hpp"
#include "python/wheel.hpp"

namespace oldflame {

// A program or library in a wheel or folder.
struct LinkedFile
{
  std::string path; // with forward slashes
  Linkage linkage;
};

// All that the binaries of a wheel say about what it needs.
struct WheelContents
{
  WheelName name;
  LibrarySet library_set;
  std::vector<LinkedFile> files;

  // Adds one file. Throws ThrownError.
  void add(const Catalog& catalog, const std::string& path, ByteSource& source);
  void merge(WheelContents other);

  // By the wheel's name; nothing for a wheel that suits any system.
  std::optional<Os> os() const;

  std::optional<Version> glibc() const;
  std::optional<Version> glibcxx() const;
};

// The wheel's name. Throws ThrownError if the file is not a wheel, or not named like one.
WheelName checked_name(const ZipArchive& wheel, const Path& path);

// Throws ThrownError.
WheelContents read_wheel_contents(const Catalog& catalog, ZipArchive& wheel, const Path& path);

} // namespace oldflame

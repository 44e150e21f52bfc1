#pragma once

#include "base/path.hpp"
#include "base/version.hpp"

// The compilers and NVIDIA libraries that are installed. Their versions are read from their files;
// only vswhere is run.

namespace oldflame {

struct Installation
{
  Path folder;
  Version version;
};

struct VisualStudio
{
  std::string name; // "Visual Studio Community 2019"
  Installation installation;
  std::vector<Version> toolsets; // those with a compiler for x64, like 14.29.30133, ascending
};

struct Toolchain
{
  std::vector<Installation> cuda;
  std::vector<Installation> cudnn; // by the folder of its headers
  std::vector<VisualStudio> visual_studios;
};

Toolchain find_toolchain();

// Each g++ in those folders, or of those programs, with its own path as the `folder`. They are run.
std::vector<Installation> find_gccs(const Paths& folders);
std::vector<Installation> query_gccs(const Paths& programs);

// The toolsets with a compiler for x64 in a Visual Studio, or in build tools that were unpacked.
std::vector<Version> toolsets_in(const Path& folder);

// The toolset that this process's environment is set up for, as in a developer prompt for x64.
std::optional<Version> entered_toolset();

// Reads the answer of `vswhere -format json`, and looks in each installation for its toolsets.
Result<std::vector<VisualStudio>> read_visual_studios(std::string_view vswhere_answer);

std::optional<Version> cuda_version_in(const Path& home);
std::optional<Version> cudnn_version_in(const Path& include_folder);

} // namespace oldflame

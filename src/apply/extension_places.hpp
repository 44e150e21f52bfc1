#pragma once

#include "compile/job.hpp"
#include "installer/installer.hpp"
#include "installer/simple_index.hpp"
#include "repair/install_plan.hpp"

namespace oldflame {

// A published archive of a package's source.
struct SourceLink
{
  FileLink file;
  std::string version;
};

// Where an extension's wheels and source may be had: its maker's page, and all that pip looks in.
// One of pip's that cannot be reached has nothing, and is left for pip to report.
class ExtensionPlaces
{
public:
  ExtensionPlaces(const InstallPlan& plan, Interpreter python, const Pip& pip);

  // What pip's places have. All lists are newest first, and without pre-releases.
  std::vector<WheelLink> wheels(const std::string& package) const;
  std::vector<SourceLink> sources(const std::string& package) const;

  // The wheels on --extension-index, or else on the maker's `page`, which may be empty. It says so
  // if that cannot be reached.
  std::vector<WheelLink>
  ready(const std::string& package, const std::string& page, Progress& progress) const;

private:
  Strings places_of(const std::string& package) const;

  Interpreter m_python;
  std::string m_extension_index;
  Strings m_indexes;
  Strings m_pages;
};

// False for a version whose label, like "+pt25cu124", names another PyTorch or CUDA, or none.
bool label_fits(std::string_view version, const TorchRelease& release);

// Fetches the archive into `folder`, and returns the folder of the source in there. With `hashes`,
// which are pip's "--hash=" options, it must have one of them.
Result<Path> fetch_source_archive(const SourceLink& link,
                                  const Strings& hashes,
                                  const Path& folder,
                                  Progress& progress);

// Fails unless the file has one of those hashes, or there are none.
Result<> require_listed_hash(const Path& file, const Strings& hashes);

} // namespace oldflame

#pragma once

#include "apply/staged_packages.hpp"
#include "installer/installer.hpp"

namespace oldflame {

// Staging a list of exact packages. The gigabytes among them are PyTorch's wheels and NVIDIA's,
// which oldflame fetches and unpacks itself while the installer sees to the others.
struct Unpacking
{
  const Catalog& catalog;
  const Interpreter& python;
  Installer& installer;
  Progress& progress;
  const std::map<std::string, Path>& wheels; // that oldflame has got already, by package
  Path folder;
};

// `seeded` are more packages that come from a file, which pip is not to remember.
Result<> stage_packages(const Unpacking& unpacking,
                        const Wanted& wanted,
                        const Strings& seeded,
                        StagedPackages& staged);

// Where in such a `folder` a package's files are unpacked. Some may be put there beforehand.
Path payload_folder(const Path& folder, const std::string& package);

} // namespace oldflame

#pragma once

#include "catalog/load.hpp"

// The typed view of data/hosted-builds.toml.

namespace oldflame {

struct HostedBuild
{
  std::vector<Arch> cards;
  VersionSpec torch; // empty for the newest
  Version python;
  Strings companions;
};

Result<std::vector<HostedBuild>> load_hosted_builds(const DataFiles& files = current_data);

} // namespace oldflame

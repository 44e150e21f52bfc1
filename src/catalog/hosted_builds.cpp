#include "catalog/hosted_builds.hpp"

#include "catalog/table.hpp"

namespace oldflame {

Result<std::vector<HostedBuild>>
load_hosted_builds(const DataFiles& files)
{
  return catching([&] {
    std::vector<HostedBuild> builds;
    Row::read("hosted-builds.toml", files("hosted-builds.toml"), [&](Row& file) {
      file.each("builds", [&](Row& row) {
        HostedBuild build = {{}, row.spec("torch"), row.version("python"), row.words("with")};
        for (const std::string& card : row.words("cards")) {
          build.cards.push_back(row.to_arch(card));
        }
        builds.push_back(std::move(build));
      });
    });
    return builds;
  });
}

} // namespace oldflame

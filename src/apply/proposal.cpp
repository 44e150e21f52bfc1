#include "apply/proposal.hpp"

namespace oldflame {

std::map<std::string, std::string>
versions_after(const std::vector<InstalledPackage>& installed,
               const std::vector<ResolvedPackage>& changes,
               const Strings& removed)
{
  std::map<std::string, std::string> versions;
  for (const InstalledPackage& package : installed) {
    versions.emplace(package.name, package.version);
  }
  for (const ResolvedPackage& change : changes) {
    versions[change.name] = change.version.empty() ? "a build of its source" : change.version;
  }
  std::erase_if(versions, [&](const auto& package) { return has(removed, package.first); });
  return versions;
}

std::vector<PackageChange>
changes_between(const std::map<std::string, std::string>& before,
                const std::map<std::string, std::string>& after,
                const Strings& renewed)
{
  std::map<std::string, PackageChange> all;
  for (const auto& [name, version] : before) {
    all[name].from = version;
  }
  for (const auto& [name, version] : after) {
    all[name].to = version;
  }
  std::vector<PackageChange> changes;
  for (const auto& [name, change] : all) {
    if (change.from != change.to || has(renewed, name)) {
      changes.push_back({name, change.from, change.to});
    }
  }
  return changes;
}

} // namespace oldflame

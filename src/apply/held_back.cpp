#include "apply/held_back.hpp"

namespace oldflame {

std::vector<HeldBack>
find_held_back(const Catalog& catalog, const PackageOutcome& outcome, const Limits& limits)
{
  std::vector<HeldBack> found;
  for (const InstalledPackage& package : outcome.now) {
    const std::string& name = package.name;
    const InstalledPackage* before = find_package(outcome.before, name);
    const auto failure = outcome.import_failures.find(name);
    const bool has_failed = failure != outcome.import_failures.end();
    const bool is_untouched =
      before != nullptr && before->version == package.version && !has_failed;
    if (is_untouched || goes_with_pytorch(catalog, name) || catalog.packages.is_library(name)
        || find_package(outcome.now, name) != &package) {
      continue;
    }
    HeldBack held = {.package = name, .version = package.version, .newest = "", .why = ""};
    if (const auto newest = outcome.newest.find(name); newest != outcome.newest.end()) {
      held.newest = newest->second;
    } else if (before != nullptr) {
      held.newest = before->version;
    }
    const bool is_older = Version::parse_prefix(held.version) < Version::parse_prefix(held.newest);
    const Limit* limit = limits.on(name);
    if (has_failed) {
      held.why = failure->second;
    } else if (limit != nullptr && (is_older || (limit->holds_back && held.newest.empty()))) {
      held.why = limit->why;
    } else if (is_older) {
      held.why =
        outcome.torch
          ? fmt::format("Newer versions do not fit PyTorch {} or what it needs.", *outcome.torch)
          : "Newer versions do not fit the other packages.";
    } else {
      continue;
    }
    if (!is_older) {
      held.newest.clear();
    }
    found.push_back(std::move(held));
  }
  return found;
}

Strings
holding_lines(const PackageOutcome& outcome, std::string_view earlier)
{
  Strings held;
  for (const InstalledPackage& package : outcome.now) {
    const std::string line =
      package.name + "<=" + package.version.substr(0, package.version.find('+'));
    if (const auto why = outcome.import_failures.find(package.name);
        why != outcome.import_failures.end()) {
      add_once(held, line + "  # " + replace_all(why->second, "\\", "/") + ".");
      continue;
    }
    for (const auto one : lines(earlier)) {
      if (trim(one.substr(0, one.find('#'))) == line) {
        add_once(held, std::string(one));
      }
    }
  }
  return held;
}

} // namespace oldflame

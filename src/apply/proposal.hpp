#pragma once

#include "installer/installer.hpp"
#include "repair/route_cost.hpp"

namespace oldflame {

// With no `from` it is new, with no `to` it is removed, and with both the same it is put in again.
struct PackageChange
{
  std::string name;
  std::string from;
  std::string to;

  bool operator==(const PackageChange&) const = default;
};

// All that the user is asked to agree to.
struct Proposal
{
  std::optional<Route> route = {};
  RouteCost cost = {};
  Strings steps = {}; // after the route's, for extensions
  std::vector<PackageChange> changes =
    {};                    // but for PyTorch and its companions, if the route has them
  Strings switches = {};   // of the start-up hook, that are new and not the route's
  Strings settings = {};   // sentences
  Strings warnings = {};   // likewise
  std::string reason = {}; // why this follows an earlier question

  // It comes in the middle of the work, and has only `reason` and `changes`.
  bool is_addition = false;
};

// Each shows the user something, and returns whether they agree to it.
struct Consent
{
  std::function<Result<bool>(const Proposal&)> proposal = {};
  std::function<bool(const std::string& terms)> licence = {};
  std::function<Result<bool>(const std::string& lines)> project_edit = {};

  // To keep a PyTorch that gives wrong results in these checks. If it is unset, that is never done.
  std::function<Result<bool>(const std::string& failures)> wrong_results = {};
};

// The version of each package once those changes are made.
std::map<std::string, std::string> versions_after(const std::vector<InstalledPackage>& installed,
                                                  const std::vector<ResolvedPackage>& changes = {},
                                                  const Strings& removed = {});

// By name. The packages of `renewed` count as changed though their version stays.
std::vector<PackageChange> changes_between(const std::map<std::string, std::string>& before,
                                           const std::map<std::string, std::string>& after,
                                           const Strings& renewed = {});

} // namespace oldflame

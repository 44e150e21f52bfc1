#pragma once

#include "base/progress.hpp"
#include "catalog/installing.hpp"
#include "diagnose/problem.hpp"
#include "examine/target.hpp"
#include "machine/applications.hpp"
#include "plan/plan.hpp"
#include "python/requirement_list.hpp"

namespace oldflame {

// All that the user has said to `install` or `fix`.
struct InstallRequest
{
  Described described;
  Request request;
  std::optional<Path> venv = {};
  RequirementList packages = {};
  Application application = {}; // that the environment belongs to, as far as that is known
  Path ptx_compiler = {};
  bool allows_system = false;
  bool is_repair = false; // keep as near to what is installed as the card allows
  bool is_dry_run = false;
  bool is_unasked = false; // the user will not be asked before each route
};

// All that is done to an environment in one go.
struct Repair
{
  // With none, the PyTorch that is there stays as it is. Where there is no PyTorch either, the
  // repair holds only if the packages turn out to need none, and to use the card by another
  // library.
  std::optional<Route> route = {};
  ChangePackages packages = {};
  Strings switches = {}; // of the start-up hook, beyond those that the card and the release need
  std::vector<SetLaunch> settings = {};
};

// The plan, narrowed to what can be put into a target.
struct InstallPlan
{
  InstallRequest asked; // with the companions that are needed, and without PyTorch among `packages`
  InstallRules rules;
  Plan plan;
  std::optional<Target> target; // unset in a dry run that names none, or is for another system
  std::vector<InstalledPackage> installed;
  std::vector<Route> queue;
  std::vector<Repair> repairs; // in the order of trying
  Strings replaces;            // "torch 2.9.1"
  Strings passed_over;         // why a better route is not in the queue
};

// Unless it is a dry run, what an earlier run left half done in the target is taken back first.
Result<InstallPlan> plan_install(const Catalog& catalog, InstallRequest asked, Progress& progress);

// Whether the target is still as the plan found it.
bool is_as_planned(const InstallPlan& plan);

// The packages of `installed` that are built for one PyTorch and are replaced with it.
bool goes_with_pytorch(const Catalog& catalog, const std::string& package);

} // namespace oldflame

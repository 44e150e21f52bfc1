#pragma once

#include "base/progress.hpp"
#include "catalog/installing.hpp"
#include "diagnose/diagnose.hpp"
#include "plan/plan.hpp"
#include "python/requirement_list.hpp"

namespace oldflame {

// What the user asks of a repair. `doctor` and `explain` ask what `fix` does with no options.
struct InstallRequest
{
  Request request = {};
  RequirementList packages = {};
  Application application = {}; // filled in from the situation
  Strings switches = {};        // of the start-up hook, asked for by name
  Path ptx_compiler = {};
  std::string extension_index = {}; // stands in for the makers' pages of ready extensions
  bool is_repair = true;            // keep as near to what is installed as the card allows
  bool is_unasked = false;          // the user will not be asked before each route
  bool skips_sweep = false;         // of every operator, which follows relabelling and lowering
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

  // Whether it brings another PyTorch's files.
  bool replaces_pytorch() const;
};

struct InstallPlan
{
  InstallRequest asked; // with the companions that are needed, and without PyTorch among `packages`
  InstallRules rules;
  Plan plan;
  std::optional<Target> target; // unset where none was found, or for another system
  std::vector<InstalledPackage> installed;
  std::vector<Repair> repairs; // in the order of trying
  Strings replaces;            // what another PyTorch displaces: "torch 2.9.1"
  Strings passed_over;         // why a better route is not among the repairs

  // Null if there is none.
  const Repair* first() const;
};

// A pure function of its arguments. It is refused if what was asked for rules out every release.
Result<InstallPlan> plan_repairs(const Catalog& catalog,
                                 const Situation& situation,
                                 const Problems& problems,
                                 InstallRequest asked);

// What that repair does about the problem, with another PyTorch's release as `needed`. With no
// repair, or none for this problem, it is what the user can do by hand, or nothing.
std::optional<Remedy>
remedy_in(const Catalog& catalog, const Repair* repair, const Problem& problem);

// Whether the target is still as the plan found it.
bool is_as_planned(const InstallPlan& plan);

} // namespace oldflame

#pragma once

#include "apply/extensions.hpp"
#include "apply/gpu_builds.hpp"
#include "apply/held_back.hpp"
#include "apply/import_search.hpp"
#include "apply/launch_changes.hpp"
#include "apply/proposal.hpp"
#include "apply/route_wheels.hpp"
#include "apply/safeguards.hpp"
#include "base/temporary_folder.hpp"
#include "verify/verify.hpp"

namespace oldflame {

struct Installed
{
  Interpreter python;
  bool has_pytorch = true; // without one, nothing is verified
  Verification verification;
  Path wheel; // PyTorch's, in the cache; empty for conda, and for one that was kept
  Safeguards safeguards;
  std::vector<PackageChange> changes;
  std::vector<HeldBack> held_back;
  Strings switches; // all of the start-up hook's
  std::vector<SetLaunch> settings;
  Strings by_hand;                   // sentences on settings that only the user can make
  std::vector<BrokenPackage> broken; // the application needs them, and they still do not import
  Strings notes;
  bool has_changes = true;
  bool can_undo = false;
};

// One repair, carried out. attempt.cpp has the order of the steps, attempt_pytorch.cpp those about
// PyTorch and the environment, and attempt_packages.cpp those about all else in it.
class Attempt
{
public:
  Attempt(const Catalog& catalog,
          const InstallPlan& plan,
          const Repair& repair,
          const Machine& here,
          const Consent& consent,
          Progress& progress);

  // Finds out all that can be known without downloading PyTorch or touching the target.
  Result<Proposal> prepare();

  // Installs and verifies. After a failure the target is as it was.
  Result<Installed> carry_out(LockedEnvironment& environment, Patience patience);

  // Of the failure of either.
  const FailureCause& cause() const;

private:
  Result<> prepare_route();
  Result<> prepare_without_route();
  Result<> install(LockedEnvironment& environment, Patience patience);
  Result<> plan_settings(const std::map<std::string, std::string>& versions);
  Hook hook_for(const std::map<std::string, std::string>& versions) const;
  Result<> write_safeguards(LockedEnvironment& environment);

  Result<> use_python(const Interpreter& python);
  Result<> get_wheels(const Path& staging);
  Result<> make_environment(LockedEnvironment& environment);
  Result<> check_device_code(const Path& torch_folder) const;
  Result<> transform_in_place(LockedEnvironment& environment);
  Result<> run_checks();
  Result<> verify_result(LockedEnvironment& environment);
  Retargeting retargeting() const;
  bool is_from_conda() const;
  bool replaces_pytorch() const;

  Unexpected blame_installer(const Error& error);
  PackageChoice choice_for(const PackageOrder& order, std::map<std::string, Path> wheels);
  Result<> require_no_need_of_pytorch();
  Result<std::vector<ResolvedPackage>> resolve(const PackageOrder& order);
  Result<> choose_packages();
  Result<bool>
  agrees_to_more(const StagedPackages& staged, const Strings& removed, const std::string& reason);
  Result<> put_packages_in(LockedEnvironment& environment);
  Result<> put_extensions_in(LockedEnvironment& environment);
  Result<> cure_imports(LockedEnvironment& environment, Patience patience);

  const Catalog& m_catalog;
  const InstallPlan& m_plan;
  const Repair& m_repair;
  const Route* m_route;   // null if PyTorch stays as it is
  const Recipe* m_recipe; // likewise
  const Target& m_target;
  const Machine& m_here;
  const Consent& m_consent;
  Progress& m_progress;

  std::optional<Version> m_torch; // that will be there
  std::optional<Version> m_cuda;
  Hook m_hook_before;
  FailureCause m_cause;
  Proposal m_proposal;
  Limits m_limits;
  std::optional<TemporaryFolder> m_folder;
  std::optional<Installer> m_installer;
  std::optional<RouteWheels> m_wheels;
  std::optional<GpuBuilds> m_builds;      // unset until there is a Python to choose for
  std::optional<Extensions> m_extensions; // likewise
  PackageOutcome m_outcome;
  LaunchChanges m_launch;
  Strings m_mending_switches;
  std::optional<Transaction> m_transaction;
  Installed m_installed;
};

} // namespace oldflame

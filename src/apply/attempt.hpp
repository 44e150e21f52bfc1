#pragma once

#include "apply/held_back.hpp"
#include "apply/package_choice.hpp"
#include "apply/route_wheels.hpp"
#include "apply/safeguards.hpp"
#include "apply/step_back.hpp"
#include "repair/route_cost.hpp"
#include "verify/verify.hpp"

namespace oldflame {

// Each shows the user something, and returns whether they agree to it.
struct Consent
{
  std::function<Result<bool>(const Route&, const RouteCost&)> route;
  std::function<bool(const std::string& terms)> licence;
  std::function<Result<bool>(const std::string& lines)> project_edit;
};

struct Installed
{
  Interpreter python;
  Verification verification;
  Path wheel; // PyTorch's, in the cache; empty for conda, and for one that was kept
  Safeguards safeguards;
  std::vector<HeldBack> held_back;
  Strings notes;
  bool has_changes = true;
  bool can_undo = false;
};

// One route, carried out.
class Attempt
{
public:
  Attempt(const Catalog& catalog,
          const InstallPlan& plan,
          const Route& route,
          const Machine& here,
          const Consent& consent,
          Progress& progress);

  // Finds out all that can be known without downloading PyTorch or touching the target.
  Result<RouteCost> prepare();

  // Installs and verifies. After a failure the target is as it was.
  Result<Installed> carry_out(LockedEnvironment& environment);

  // Of the failure of either.
  const FailureCause& cause() const;

private:
  Result<> use_python(const Interpreter& python);
  Result<> get_wheels();
  Result<> make_environment(LockedEnvironment& environment);
  Result<>
  put_packages_in(LockedEnvironment& environment, PackageChoice& choice, const StepBack& step);
  Result<bool> try_step(LockedEnvironment& environment, BackwardSearch& search);
  Result<> install_until_it_imports(LockedEnvironment& environment);
  Result<> check_device_code(const Path& torch_folder) const;
  Result<> verify_result();
  Result<> install(LockedEnvironment& environment);
  Retargeting retargeting() const;

  const Catalog& m_catalog;
  const InstallPlan& m_plan;
  const Route& m_route;
  const Recipe& m_recipe;
  const Target& m_target;
  const Machine& m_here;
  const Consent& m_consent;
  Progress& m_progress;

  FailureCause m_cause;
  RouteCost m_cost;
  Limits m_limits;
  std::optional<Installer> m_installer;
  std::optional<RouteWheels> m_wheels;
  std::optional<Transaction> m_transaction;
  Installed m_installed;
};

} // namespace oldflame

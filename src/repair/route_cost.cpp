#include "repair/route_cost.hpp"

#include "store/python.hpp"

namespace oldflame {
namespace {

constexpr uint64_t k_usual_download = 3'000'000'000;

} // namespace

Result<RouteCost>
estimate_cost(const InstallPlan& plan, const Route& route, std::optional<uint64_t> wheel_bytes)
{
  const Recipe& recipe = route.recipe;
  const auto* official = recipe.from<WheelSource>();
  RouteCost cost = {
    .download = k_usual_download, .disk = 2 * k_usual_download, .is_guess = !wheel_bytes};
  if (recipe.is_installed || recipe.from<BuildSource>() != nullptr) { // a build gives its own
    cost = {};
  } else if (wheel_bytes == 0) { // and what comes with it is as a rule in the cache too
    cost.download = 0;
  } else if (wheel_bytes) {
    cost.download = *wheel_bytes;
    if (official != nullptr) {
      cost.download +=
        plan.rules.library_bytes(recipe.torch, plan.plan.machine.os, official->index.empty());
    }
    cost.disk = 2 * cost.download; // libraries of device code pack to about a half
  }
  if (plan.target && recipe.from<CondaSource>() == nullptr
      && plan.target->python_for(route.candidate) == nullptr) {
    TRY_ASSIGN(cost.python_steps, python_fetch_steps(python_to_fetch(plan, route)));
  }
  return cost;
}

Version
python_to_fetch(const InstallPlan& plan, const Route& route)
{
  return plan.plan.machine.python.value_or(usual_python(route.candidate.pythons));
}

} // namespace oldflame

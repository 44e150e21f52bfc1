#pragma once

#include "repair/install_plan.hpp"

namespace oldflame {

// What a route will cost, for the user to agree to. The sizes are rough.
struct RouteCost
{
  uint64_t download = 0;
  uint64_t disk = 0;
  bool is_guess = false;     // the wheel has not been looked up
  Strings python_steps = {}; // if a Python has to be fetched
};

// With no look at the network. `wheel_bytes` is what is left to fetch of PyTorch's own wheel.
Result<RouteCost> estimate_cost(const InstallPlan& plan,
                                const Route& route,
                                std::optional<uint64_t> wheel_bytes = {});

// For a route that no Python on the machine takes.
Version python_to_fetch(const InstallPlan& plan, const Route& route);

} // namespace oldflame

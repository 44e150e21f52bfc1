#include "diagnose/site.hpp"

#include "base/system.hpp"
#include "machine/applications.hpp"

namespace oldflame {

Result<Plan>
plan_in_place(const Catalog& catalog,
              const Machine& machine,
              const Site& site,
              const Request& request,
              std::string_view torch)
{
  TRY_ASSIGN(Plan plan, make_plan(catalog, machine, request));
  const auto installed = Version::parse_prefix(torch);
  if (!installed) {
    return plan;
  }
  std::vector<Candidate> wheels = plan.candidates;
  std::erase_if(wheels, [&](const Candidate& candidate) {
    return !candidate.can_lead() || compiles(candidate.kind)
           || candidate.kind == RouteKind::conda_forge
           || (candidate.cudnn_state == CudnnState::off && site.is_left_to_pip());
  });
  if (wheels.empty()) {
    return plan;
  }
  const Candidate nearest = std::ranges::min(wheels, {}, [&](const Candidate& candidate) {
    return catalog.releases_apart(candidate.release->torch, *installed);
  });
  TRY_ASSIGN(Route route,
             catching([&] { return describe_route(catalog, plan.machine, request, nearest); }));
  plan.routes.insert(plan.routes.begin(), std::move(route));
  if (nearest.release->torch == *installed) {
    plan.hints.clear();
  }
  return plan;
}

Result<std::optional<Path>>
current_python()
{
  // conda's base environment is active in every window of those who have conda.
  const auto active = active_environment();
  if (environment_variable("VIRTUAL_ENV").empty()) {
    TRY_ASSIGN(const auto applications, find_applications(current_directory()));
    if (applications.size() == 1 && !applications[0].python.empty()) {
      return applications[0].python;
    }
  }
  return active ? python_in(*active) : std::nullopt;
}

} // namespace oldflame

#include "repair/limits.hpp"

namespace oldflame {

Strings
Limits::lines() const
{
  Strings texts;
  for (const Limit& limit : bounds) {
    add_once(texts, limit.requirement);
  }
  return texts;
}

const Limit*
Limits::on(const std::string& package) const
{
  for (const Limit& limit : bounds) {
    const auto requirement = Requirement::parse(limit.requirement);
    if (requirement && requirement->name == package && !limit.why.empty()) {
      return &limit;
    }
  }
  return nullptr;
}

Limits
limits_for(const InstallRules& rules, const std::optional<Version>& torch, const Recipe* recipe)
{
  Limits limits;
  Strings pins;
  if (recipe != nullptr) {
    pins = recipe->requirements.extras;
    append(pins, recipe->requirements.limits);
  }
  for (const std::string& pin : pins) {
    if (const auto parsed = Requirement::parse(pin); parsed && !parsed->specifier.empty()) {
      limits.bounds.push_back({pin, fmt::format("PyTorch {} needs {} here.", recipe->torch, pin)});
    }
  }
  for (const PackageBound& bound : rules.bounds) {
    if (torch && bound.torch.allows(*torch)) {
      limits.bounds.push_back(
        {bound.requirement(), fmt::format("Newer versions {}.", bound.why), true});
      if (bound.floor) {
        limits.floors.push_back(fmt::format("{}>={}", bound.package, *bound.floor));
      }
    }
  }
  return limits;
}

} // namespace oldflame

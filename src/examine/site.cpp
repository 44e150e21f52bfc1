#include "examine/site.hpp"

#include <array>

namespace oldflame {

bool
Site::is_left_to_pip() const
{
  return !is_here && kind != Kind::environment && kind != Kind::unknown;
}

std::string_view
site_id(Site::Kind kind)
{
  constexpr std::array k_ids = {
    "unknown", "environment", "system", "container", "notebook", "packaged", "jetson"};
  return k_ids.at(static_cast<size_t>(kind));
}

Site
site_of(const Interpreter& python)
{
  return {.kind = python.belongs_to_system ? Site::Kind::system : Site::Kind::environment,
          .folder = to_text(python.prefix),
          .python = to_text(python.executable),
          .has_pip = python.has_pip,
          .is_here = true};
}

} // namespace oldflame

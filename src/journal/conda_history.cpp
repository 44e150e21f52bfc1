#include "journal/conda_history.hpp"

#include "base/pattern.hpp"

namespace oldflame {

std::string
without_own_conda_history(std::string_view before, std::string_view now)
{
  // Each run starts with "==> DATE <==", and its second line is the command.
  static const Pattern k_own_run(
    R"(^\s*==>.*\n# cmd: .* install --yes --prefix .* --override-channels --channel conda-forge )");
  if (!now.starts_with(before) || !k_own_run.is_in(now.substr(before.size()))) {
    return std::string(now);
  }
  const size_t next = now.find("\n==>", now.find("==>", before.size()));
  return std::string(before).append(next == std::string_view::npos ? "" : now.substr(next + 1));
}

} // namespace oldflame

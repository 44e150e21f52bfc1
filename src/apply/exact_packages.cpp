#include "apply/exact_packages.hpp"

#include "installer/origins.hpp"

namespace oldflame {

ExactPackages::ExactPackages(const Wanted& asked, std::vector<ResolvedPackage> resolved)
  : m_blank{.requirements = {},
            .options = asked.options,
            .with_dependencies = false,
            .listed = asked.listed},
    m_left(std::move(resolved))
{
  for (const Strings* lines : {&asked.listed.overrides, &asked.requirements, &asked.constraints}) {
    std::ranges::transform(*lines, std::back_inserter(m_known), Listed::parse);
  }
  m_blank.listed.overrides.clear();
  std::erase_if(m_left, [&](const ResolvedPackage& package) {
    const Listed* behind =
      package.url.empty() ? nullptr : requirement_behind(package.name, package.url, m_known);
    return behind != nullptr && has(asked.listed.uninstalled_projects, behind->url);
  });
}

bool
ExactPackages::is_done() const
{
  return m_left.empty();
}

Result<>
ExactPackages::learn_from(const std::vector<InstalledPackage>& unpacked)
{
  for (const InstalledPackage& package : unpacked) {
    TRY_ASSIGN(const auto requirements, requirements_of(package));
    for (const Requirement& requirement : requirements) {
      if (!requirement.url.empty() && requirement.marker.empty()) {
        m_known.push_back({requirement});
      }
    }
  }
  return {};
}

Wanted
ExactPackages::next()
{
  // pip checks the hashes of all that it is given, or of none. Unexplained addresses wait longest.
  enum class Turn
  {
    plain,
    hashed,
    unexplained
  };
  std::map<Turn, Wanted> turns;
  std::map<std::string, Turn> turn_of;
  for (const ResolvedPackage& package : m_left) {
    const Listed* behind =
      package.url.empty() ? nullptr : requirement_behind(package.name, package.url, m_known);
    const std::string& key = behind != nullptr ? behind->key() : package.name;
    Turn turn = m_blank.listed.hashes.contains(key) ? Turn::hashed : Turn::plain;
    if (behind == nullptr && !package.url.empty()) {
      turn = Turn::unexplained;
    }
    turn_of[package.name] = turn;
    Wanted& wanted = turns.try_emplace(turn, m_blank).first->second;
    wanted.requirements.push_back(
      behind != nullptr ? exactly(package.name, package.url, *behind).line() : package.line());
    for (auto* options : {&wanted.listed.hashes, &wanted.listed.build_options}) {
      if (options->contains(key)) { // its line has a name now
        (*options)[package.name] = options->at(key);
      }
    }
  }
  const auto first = turns.begin();
  std::erase_if(
    m_left, [&](const ResolvedPackage& package) { return turn_of[package.name] == first->first; });
  return first->second;
}

} // namespace oldflame

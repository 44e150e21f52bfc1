#include "repair/preference.hpp"

#include "base/pattern.hpp"

namespace oldflame {
namespace {

bool
meets(const Candidate& candidate, const Requirement& requirement)
{
  if (requirement.name == "torch") {
    return requirement.allows(candidate.release->torch.text());
  }
  const auto& companions = candidate.release->companions;
  const auto found = companions.find(requirement.name);
  return found != companions.end() && requirement.allows(found->second.text());
}

ptrdiff_t
count_unmet(const std::vector<Demand>& demands, const Candidate& candidate)
{
  return std::ranges::count_if(
    demands, [&](const Demand& demand) { return !meets(candidate, demand.requirement); });
}

// "2.1.0a0+git7bcf7da" is someone's own build, and "2.5.1.post303" is conda-forge's.
bool
is_published(const std::string& version)
{
  static const Pattern k_published(R"(^\d+(?:\.\d+)*(?:\.post\d+)?(?:\+cu\d+)?$)");
  return !k_published.find(version).empty();
}

} // namespace

Preference::Preference(const Catalog& catalog,
                       const Situation& situation,
                       const Problems& problems,
                       InstallRequest& asked)
  : m_catalog(catalog), m_situation(situation), m_request(asked),
    m_needed(situation.packages.demands),
    m_has_named_release(!asked.request.torch.empty() || asked.request.cuda || asked.request.kind),
    m_serves(situation.target && !situation.torch().version.empty())
{
  const InstalledPackage* recorded = find_package(situation.packages.own, "torch");
  m_installed_release =
    Version::parse_prefix(recorded != nullptr ? recorded->version : situation.torch().version);
  const Strings named = asked.packages.names(situation.markers);
  // Those that are installed were built for the old PyTorch, so they are replaced with it.
  for (const std::string& name : catalog.packages.companions) {
    if (has(named, name) || find_package(situation.packages.own, name) != nullptr) {
      add_once(asked.request.companions, name);
    }
  }
  Strings names = {"torch"};
  append(names, catalog.packages.companions);
  for (const Requirement& requirement : asked.packages.take(names, situation.markers)) {
    m_asked.push_back({"your list", by_release(requirement)});
  }
  read_problems(problems);
}

void
Preference::read_problems(const Problems& problems)
{
  for (const Problem& problem : problems) {
    for (const Remedy& remedy : problem.remedies) {
      const auto* other = std::get_if<ReplaceTorch>(&remedy);
      if (other == nullptr) {
        continue;
      }
      if (other->needed.empty()) {
        m_serves = false;
        m_is_damaged = m_is_damaged || other->is_damaged;
        continue;
      }
      m_is_outgrown = true;
      const Requirement needed = {.name = "torch", .specifier = other->needed.text()};
      if (std::ranges::none_of(m_needed, [&](const Demand& demand) {
            return demand.requirement.text() == needed.text();
          })) {
        m_needed.push_back({problem.subject.empty() ? "The program" : problem.subject, needed});
      }
    }
  }
}

Preference::Routes
Preference::routes_among(const std::vector<Candidate>& candidates) const
{
  const bool has_index = !candidates.empty() && candidates.front().kind == RouteKind::index;
  if (m_has_named_release || has_index) {
    return Routes::only;
  }
  const std::string& version = m_situation.torch().version;
  if (m_serves) {
    const bool is_as_asked = std::ranges::all_of(m_asked, [&](const Demand& demand) {
      return demand.requirement.name != "torch" || demand.requirement.allows(version);
    });
    if (!is_as_asked || std::ranges::any_of(candidates, [&](const Candidate& candidate) {
          return is_installed_variant(candidate);
        })) {
      return Routes::only;
    }
    return is_published(version) ? Routes::after_leaving_alone : Routes::none;
  }
  const bool is_pytorch_wanted = m_installed_release || !m_asked.empty()
                                 || !m_request.request.companions.empty()
                                 || !m_situation.pins.empty() || !m_needed.empty();
  if (is_pytorch_wanted) {
    return Routes::only;
  }
  if (!m_request.packages.requirements.empty()) {
    return Routes::after_leaving_alone;
  }
  return m_request.is_repair && does_without_pytorch(m_situation) ? Routes::none : Routes::only;
}

Result<>
Preference::require_possible(const std::vector<Candidate>& candidates) const
{
  if (candidates.empty() || !in_order(candidates).empty()) {
    return {};
  }
  Strings wanted;
  for (const Demand& demand : m_asked) {
    wanted.push_back(demand.requirement.text());
  }
  const auto [oldest, newest] =
    std::ranges::minmax(candidates, {}, [](const Candidate& c) { return c.release->torch; });
  return refusal("you ask for {}, and what can run here is PyTorch {} to {}. Nothing was changed. "
                 "Loosen that requirement, or leave it out and let oldflame choose.",
                 join_prose(wanted, "and"),
                 oldest.release->torch,
                 newest.release->torch);
}

ptrdiff_t
Preference::distance_from_wanted(const Version& torch) const
{
  if (!m_installed_release) {
    return 0;
  }
  if (!m_request.is_repair) {
    return torch == *m_installed_release ? 0 : 1;
  }
  return m_catalog.releases_apart(torch, *m_installed_release);
}

std::vector<Candidate>
Preference::in_order(std::vector<Candidate> candidates) const
{
  std::erase_if(candidates, [&](const Candidate& c) { return count_unmet(m_asked, c) > 0; });
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& candidate) {
    const bool is_kept = can_keep_installed(candidate);
    return std::tuple(candidate.kind != RouteKind::index,
                      !(is_kept && m_serves && !m_is_outgrown),
                      compiles(candidate.kind) && !is_kept,
                      candidate.kind == RouteKind::forced_build,
                      count_unmet(m_situation.pins, candidate),
                      count_unmet(m_needed, candidate),
                      distance_from_wanted(candidate.release->torch),
                      !is_kept);
  });
  return candidates;
}

bool
Preference::is_installed_variant(const Candidate& candidate) const
{
  const std::vector<InstalledPackage>& packages = m_situation.packages.own;
  const TorchBuild& build = m_situation.torch();
  const bool is_from_conda =
    candidate.binary != nullptr && candidate.binary->channel == Channel::conda_forge;
  return m_situation.target && find_package(packages, "torch") != nullptr
         && is_from_conda == (find_package(packages, "pytorch") != nullptr) && candidate.can_lead()
         && is_published(build.version) && m_installed_release == candidate.release->torch
         && build.cuda == candidate.toolkit->series;
}

bool
Preference::can_keep_installed(const Candidate& candidate) const
{
  // Whoever names a source to `install`, or nothing but a release, wants that source's files.
  const bool wants_files = m_request.request.kind || candidate.kind == RouteKind::index
                           || (m_has_named_release && m_request.packages.requirements.empty());
  if (!is_installed_variant(candidate) || (!m_request.is_repair && wants_files)) {
    return false;
  }
  // uv would put the stock wheel back, so its project has to name a rewritten one.
  return m_serves
         || (!m_is_damaged && !candidate.transforms.empty()
             && !m_situation.application.is_uv_project);
}

Strings
Preference::remarks_on(const Candidate& candidate) const
{
  Strings remarks;
  if (m_serves && !m_is_outgrown && can_keep_installed(candidate)) {
    return remarks;
  }
  for (const Demand& demand : m_situation.pins) {
    if (!meets(candidate, demand.requirement)) {
      remarks.push_back(fmt::format("{} asks for {}, which no download has for this card.",
                                    demand.by,
                                    demand.requirement.text()));
    } else if (!demand.requirement.specifier.empty()) {
      remarks.push_back(fmt::format("{} asks for {}.", demand.by, demand.requirement.text()));
    }
  }
  for (const Demand& demand : m_needed) {
    if (!meets(candidate, demand.requirement)) {
      remarks.push_back(fmt::format("{} needs {}, so another version of it is looked for.",
                                    demand.by,
                                    demand.requirement.text()));
    }
  }
  return remarks;
}

} // namespace oldflame

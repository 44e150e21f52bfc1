#include "repair/preference.hpp"

#include "base/pattern.hpp"

namespace oldflame {
namespace {

// Enough for a dry run that has no interpreter to ask.
Markers
markers_for(const InstallPlan& plan)
{
  if (plan.target && plan.target->existing) {
    return plan.target->existing->markers;
  }
  const Machine& machine = plan.asked.described.machine;
  Markers markers = {{"sys_platform", machine.os == Os::windows ? "win32" : "linux"},
                     {"platform_system", std::string(os_title(machine.os))}};
  if (machine.python) {
    markers["python_version"] = machine.python->text();
  }
  return markers;
}

// A wheel that is named by its address stands for its release.
Requirement
by_release(Requirement requirement)
{
  static const Pattern k_release(R"(/torch\w*-(\d+(?:\.\d+)*))");
  if (const auto release = k_release.group(requirement.url); !release.empty()) {
    requirement.specifier = fmt::format("=={}", release);
  }
  return requirement;
}

} // namespace

bool
Preference::Demand::allows(const Candidate& candidate) const
{
  if (requirement.name == "torch") {
    return requirement.allows(candidate.release->torch.text());
  }
  const auto& companions = candidate.release->companions;
  const auto found = companions.find(requirement.name);
  return found != companions.end() && requirement.allows(found->second.text());
}

Preference::Preference(const Catalog& catalog) : m_catalog(&catalog)
{
}

Result<>
Preference::read_application(const Application& application, const Markers& markers)
{
  Strings names = {"torch"};
  append(names, m_catalog->packages.companions);
  for (const Path& file : application.requirements) {
    RequirementList list;
    // The application's own installer may understand more than pip does, and what is in the
    // environment speaks for it anyway. The lines before the odd one still count.
    if (const auto read = list.add_file(file); !read && read.error().kind != ErrorKind::bad_input) {
      return read;
    }
    for (const Requirement& requirement : list.take(names, markers)) {
      m_pinned.push_back({to_text(file.filename()), by_release(requirement)});
    }
  }
  return {};
}

Result<>
Preference::read_environment(const InstallPlan& plan)
{
  const Interpreter& python = *plan.target->existing;
  for (const InstalledPackage& package : plan.installed) {
    if (goes_with_pytorch(*m_catalog, package.name)) {
      continue;
    }
    TRY_ASSIGN(const auto requirements, requirements_of(package));
    for (const Requirement& requirement : requirements) {
      if (goes_with_pytorch(*m_catalog, requirement.name)
          && requirement.applies(python.markers) == true) {
        m_installed.push_back({package.name + " " + package.version, requirement});
      }
    }
  }
  const InstalledPackage* torch = find_package(plan.installed, "torch");
  if (torch == nullptr) {
    return {};
  }
  m_installed_torch = Version::parse_prefix(torch->version);
  const Path folder = python.site_packages / "torch";
  if (!m_is_repair || !is_file(folder / "version.py")) {
    return {};
  }
  static const Pattern k_cuda(R"((?m)^cuda\b[^=]*= *['"]([\d.]+))");
  TRY_ASSIGN(const std::string source, read_file(folder / "version.py"));
  m_installed_cuda = Version::parse(k_cuda.group(source));
  const Machine machine = with_driver(*m_catalog, plan.asked.described.machine);
  // One that cannot be read is damaged, and is replaced like one that has no code for the card.
  const auto libraries = read_library_set(*m_catalog, library_folders(python, folder));
  TRY(check_interrupt());
  if (libraries) {
    m_installed_verdict = judge(*libraries, devices_of(*m_catalog, machine)).verdict;
  }
  m_is_from_conda = find_package(plan.installed, "pytorch") != nullptr;
  return {};
}

Result<Preference>
Preference::read(const Catalog& catalog, InstallPlan& plan)
{
  Preference preference(catalog);
  InstallRequest& asked = plan.asked;
  preference.m_is_repair = asked.is_repair;
  preference.m_has_named_release =
    !asked.request.torch.empty() || asked.request.cuda || asked.request.kind;
  preference.m_needs_wheel = asked.application.is_uv_project;
  const Markers markers = markers_for(plan);
  Strings names = {"torch"};
  append(names, catalog.packages.companions);
  for (const std::string& name : asked.packages.names(markers)) {
    if (has(catalog.packages.companions, name)) {
      add_once(asked.request.companions, name);
    }
  }
  for (const Requirement& requirement : asked.packages.take(names, markers)) {
    preference.m_asked.push_back({"your list", by_release(requirement)});
  }
  TRY(preference.read_application(asked.application, markers));
  if (plan.target && plan.target->existing) {
    TRY(preference.read_environment(plan));
  }
  return preference;
}

Result<>
Preference::require_possible(const std::vector<Candidate>& candidates) const
{
  const auto is_installed = [&](const Candidate& c) { return is_installed_variant(c); };
  if (m_installed_verdict == Verdict::runs && !m_has_named_release
      && std::ranges::none_of(candidates, is_installed)) {
    return refusal(
      "the PyTorch {} there has code for this card and is none that oldflame knows, so "
      "it was left as it is. `oldflame verify` tries it, and --torch replaces it all "
      "the same.",
      m_installed_torch.value_or(Version()));
  }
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
  if (!m_installed_torch) {
    return 0;
  }
  if (!m_is_repair) {
    return torch == *m_installed_torch ? 0 : 1;
  }
  return m_catalog->releases_apart(torch, *m_installed_torch);
}

std::vector<Candidate>
Preference::in_order(std::vector<Candidate> candidates) const
{
  const auto unmet = [](const std::vector<Demand>& demands, const Candidate& candidate) {
    return std::ranges::count_if(demands, [&](const Demand& d) { return !d.allows(candidate); });
  };
  std::erase_if(candidates, [&](const Candidate& c) { return unmet(m_asked, c) > 0; });
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& candidate) {
    const bool is_kept = can_keep_installed(candidate);
    return std::tuple(candidate.kind != RouteKind::index,
                      compiles(candidate.kind) && !is_kept,
                      candidate.kind == RouteKind::forced_build,
                      unmet(m_pinned, candidate),
                      unmet(m_installed, candidate),
                      distance_from_wanted(candidate.release->torch),
                      !is_kept);
  });
  return candidates;
}

bool
Preference::is_installed_variant(const Candidate& candidate) const
{
  const bool is_from_conda =
    candidate.binary != nullptr && candidate.binary->channel == Channel::conda_forge;
  return is_from_conda == m_is_from_conda && candidate.can_lead()
         && m_installed_torch == candidate.release->torch && m_installed_cuda
         && m_installed_cuda->series() == candidate.toolkit->series;
}

bool
Preference::can_keep_installed(const Candidate& candidate) const
{
  return is_installed_variant(candidate) && !m_needs_wheel
         && (m_installed_verdict <= Verdict::partial || !candidate.transforms.empty());
}

Strings
Preference::remarks_on(const Candidate& candidate) const
{
  Strings remarks;
  for (const Demand& demand : m_pinned) {
    if (!demand.allows(candidate)) {
      remarks.push_back(fmt::format("{} asks for {}, which no download has for this card.",
                                    demand.by,
                                    demand.requirement.text()));
    } else if (!demand.requirement.specifier.empty()) {
      remarks.push_back(fmt::format("{} asks for {}.", demand.by, demand.requirement.text()));
    }
  }
  for (const Demand& demand : m_installed) {
    if (!demand.allows(candidate)) {
      remarks.push_back(fmt::format("{} needs {}, so another version of it is looked for.",
                                    demand.by,
                                    demand.requirement.text()));
    }
  }
  return remarks;
}

} // namespace oldflame

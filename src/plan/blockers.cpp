#include "plan/blockers.hpp"

namespace oldflame {
namespace {

// Whether `a` came nearer to being a route than `b`.
bool
is_nearer(const Candidate& a, const Candidate& b)
{
  if (a.obstacle != b.obstacle) {
    return a.obstacle > b.obstacle;
  }
  if (a.can_lead() != b.can_lead()) {
    return a.can_lead();
  }
  // Up to the choice of Python, what needs the least is nearest; after that, the newest.
  if (a.obstacle < Obstacle::python) {
    return std::tie(a.toolkit->series, a.release->torch)
           < std::tie(b.toolkit->series, b.release->torch);
  }
  return a.release->torch > b.release->torch;
}

class Explainer
{
public:
  Explainer(const Catalog& catalog, const Machine& machine, const Request& request)
    : m_catalog(catalog), m_machine(machine), m_request(request), m_oldest(*oldest_gpu(machine)),
      m_newest(*std::ranges::max_element(machine.gpus, {}, &Gpu::arch)),
      m_candidates(all_candidates(catalog, machine, request))
  {
  }

  Blockers
  explain() const
  {
    constexpr std::array k_obstacle_ids = {"card",
                                           "pinned-cuda",
                                           "driver",
                                           "system",
                                           "glibc",
                                           "cpu",
                                           "defect",
                                           "python",
                                           "companion",
                                           "kind",
                                           "not-recommended"};
    if (!m_machine.jetson.empty()) {
      return {"jetson", {jetson_notice(m_machine)}};
    }
    if (Strings hopeless = about_hopeless_card(); !hopeless.empty()) {
      return {"card-too-old", hopeless};
    }
    if (const Gpu* gpu = dropped_gpu(m_catalog, m_machine)) {
      return {"driver-too-new", about_dropped(*gpu)};
    }
    if (m_candidates.empty()) {
      return {"unknown-release", about_unknown_release()};
    }
    const Candidate& nearest = *std::ranges::min_element(m_candidates, is_nearer);
    if (nearest.obstacle == Obstacle::card && are_too_far_apart()) {
      return {"cards-too-far-apart", about_card(nearest), "so no one PyTorch can serve both cards"};
    }
    return {k_obstacle_ids.at(static_cast<size_t>(nearest.obstacle)), about_obstacle(nearest)};
  }

private:
  bool
  are_too_far_apart() const
  {
    const auto for_oldest = toolkits_for(*m_oldest.arch);
    const auto for_newest = toolkits_for(*m_newest.arch);
    return for_oldest && for_newest && for_newest->first > for_oldest->last;
  }

  Strings
  about_obstacle(const Candidate& nearest) const
  {
    const Version& torch = nearest.release->torch;
    switch (nearest.obstacle) {
    case Obstacle::card:
      return about_card(nearest);
    case Obstacle::pinned_cuda:
      return about_pinned_cuda();
    case Obstacle::driver:
      return about_driver(nearest);
    case Obstacle::system:
      return {needs_cuda(nearest),
              fmt::format("{} loads no CUDA runtime after {}", system().name, system().max_cuda)};
    case Obstacle::glibc:
      return {fmt::format("the binary of PyTorch {} needs glibc {}", torch, *nearest.binary->glibc),
              fmt::format("this system has {}", *m_machine.os_version)};
    case Obstacle::cpu:
      return {fmt::format("the binary of PyTorch {} needs AVX or AVX2 instructions", torch),
              "this processor lacks them"};
    case Obstacle::defect:
      return {fmt::format(
        "the binary of PyTorch {} {}", torch, fatal_defect(m_catalog, m_machine, nearest)->text)};
    case Obstacle::python:
      return about_python(nearest);
    case Obstacle::companion:
      return {fmt::format(
        "the catalog knows no {} for PyTorch {}", join_prose(m_request.companions, "with"), torch)};
    case Obstacle::kind:
      return {fmt::format(
        "no route of the kind {} fits this machine{}",
        route_id(*m_request.kind),
        m_request.kind == RouteKind::forced_build && !m_request.force ? " without --force" : "")};
    case Obstacle::none:
      break;
    }
    if (nearest.kind == RouteKind::community) {
      return {fmt::format("only a community build fits, {} by {} at {}",
                          nearest.title(),
                          nearest.binary->publisher,
                          nearest.binary->link),
              "oldflame never recommends or installs one"};
    }
    return {fmt::format("only PyTorch {} fits", torch),
            "releases before 1.0 are too old to recommend"};
  }

  const OldSystem&
  system() const
  {
    return *m_catalog.old_system(m_machine.os, m_machine.os_version);
  }

  // The oldest and the newest toolkit that can target the card, if any can.
  std::optional<Range<Version>>
  toolkits_for(Arch arch) const
  {
    std::optional<Range<Version>> range;
    for (const Toolkit& toolkit : m_catalog.toolkits) {
      if (toolkit.archs.includes(arch)) {
        range = {range ? range->first : toolkit.series, toolkit.series};
      }
    }
    return range;
  }

  Strings
  about_hopeless_card() const
  {
    const Arch arch = *m_oldest.arch;
    const Arch floor = m_catalog.oldest_arch();
    if (arch >= floor) {
      return {};
    }
    return {fmt::format("the {} is a {} card, of compute capability {}",
                        m_oldest.name,
                        m_catalog.family(arch),
                        arch),
            fmt::format("no PyTorch release can use a card below {}, whatever the driver", floor)};
  }

  Strings
  about_dropped(const Gpu& gpu) const
  {
    const DriverBranch& branch =
      *m_catalog.branch(gpu.traits(), m_machine.os, m_machine.os_version);
    return {fmt::format("driver {} is too new for the {}", *m_machine.driver, gpu.name),
            last_driver(branch)};
  }

  std::string
  last_driver(const DriverBranch& branch) const
  {
    return fmt::format(
      "{} have no {} driver after {}", branch.cards, os_title(m_machine.os), branch.newest);
  }

  Strings
  about_unknown_release() const
  {
    const Version& newest = m_catalog.releases.back().torch;
    Strings chain = {fmt::format("the catalog knows no {} release of PyTorch that matches {}",
                                 os_title(m_machine.os),
                                 m_request.torch.text()),
                     fmt::format("what came after {} is unknown to it", newest)};
    const auto toolkits = toolkits_for(*m_oldest.arch);
    if (toolkits && toolkits->last < m_catalog.toolkits.back().series) {
      chain.push_back(last_toolkit(*toolkits));
    }
    return chain;
  }

  std::string
  last_toolkit(const Range<Version>& toolkits) const
  {
    return fmt::format(
      "CUDA {} is the last that can target compute capability {}", toolkits.last, *m_oldest.arch);
  }

  static std::string
  needs_cuda(const Candidate& candidate)
  {
    return fmt::format(
      "PyTorch {} needs CUDA {}", candidate.release->torch.series(), candidate.toolkit->series);
  }

  // `least` is the candidate with the oldest toolkit.
  Strings
  about_card(const Candidate& least) const
  {
    const auto for_oldest = toolkits_for(*m_oldest.arch);
    const auto for_newest = toolkits_for(*m_newest.arch);
    if (!for_oldest || !for_newest) {
      return {fmt::format("no CUDA toolkit in the catalog can target compute capability {}",
                          *m_newest.arch)};
    }
    const std::string first_toolkit = fmt::format(
      "compute capability {} needs CUDA {} or newer", *m_newest.arch, for_newest->first);
    if (are_too_far_apart()) {
      return {first_toolkit, last_toolkit(*for_oldest)};
    }
    if (least.toolkit->series > for_oldest->last) {
      return {needs_cuda(least), last_toolkit(*for_oldest)};
    }
    const Candidate& most = *std::ranges::max_element(
      m_candidates, {}, [](const Candidate& c) { return c.toolkit->series; });
    if (most.toolkit->series < for_newest->first) {
      return {fmt::format("PyTorch {} takes no CUDA after {}",
                          most.release->torch.series(),
                          most.toolkit->series),
              first_toolkit};
    }
    return {fmt::format("no binary of PyTorch {} has code for compute capability {}",
                        m_request.torch.text(),
                        *m_oldest.arch),
            fmt::format("source builds start at {}", m_catalog.sources.front().torch)};
  }

  Strings
  about_pinned_cuda() const
  {
    std::vector<Version> usable;
    for (const Candidate& candidate : m_candidates) {
      if (candidate.obstacle == Obstacle::pinned_cuda) {
        usable.push_back(candidate.toolkit->series);
      }
    }
    const auto [oldest, newest] = std::ranges::minmax(usable);
    const Toolkit& pinned = *std::ranges::find_if(m_catalog.toolkits, [&](const Toolkit& toolkit) {
      return m_request.allows_cuda(toolkit.series);
    });
    for (const Gpu* gpu : {&m_oldest, &m_newest}) {
      if (!pinned.archs.includes(*gpu->arch)) {
        return {
          fmt::format("CUDA {} cannot target compute capability {}", *m_request.cuda, *gpu->arch),
          fmt::format("CUDA {} can", newest)};
      }
    }
    return {fmt::format("for this card, that PyTorch takes CUDA {}{}",
                        oldest,
                        oldest == newest ? "" : " to " + newest.text()),
            fmt::format("--cuda asks for {}", *m_request.cuda)};
  }

  Strings
  about_driver(const Candidate& candidate) const
  {
    const Toolkit& toolkit = *candidate.toolkit;
    const Version& minimum = toolkit.min_driver(m_machine.os);
    const bool only_ptx = driver_at_least(*m_machine.driver, minimum);
    Strings chain = {needs_cuda(candidate),
                     only_ptx ? fmt::format("its PTX needs driver {}", toolkit.branch)
                              : fmt::format("CUDA {} needs driver {}", toolkit.series, minimum)};
    const DriverBranch* branch = newest_branch(m_catalog, m_machine);
    chain.push_back(branch != nullptr && !driver_at_least(branch->newest, minimum)
                      ? last_driver(*branch)
                      : fmt::format("this machine has driver {}", *m_machine.driver));
    return chain;
  }

  Strings
  about_python(const Candidate& newest) const
  {
    const OldSystem* old = m_catalog.old_system(m_machine.os, m_machine.os_version);
    if (old != nullptr && m_machine.python > old->max_python) {
      return {fmt::format("{} runs no Python after {}", old->name, old->max_python)};
    }
    const Pythons& takes =
      newest.binary != nullptr ? newest.binary->pythons : newest.source->pythons;
    Strings chain = {
      fmt::format("the newest {}PyTorch for this machine is {}, which needs Python {}",
                  m_request.torch.empty() ? "" : "such ",
                  newest.release->torch,
                  describe(takes))};
    if (m_machine.python) {
      chain.back() += fmt::format(" rather than {}", *m_machine.python);
    } else {
      chain.push_back(
        fmt::format("{} runs no Python after {}", system().name, system().max_python));
    }
    return chain;
  }

  const Catalog& m_catalog;
  const Machine& m_machine;
  const Request& m_request;
  const Gpu& m_oldest;
  const Gpu& m_newest;
  std::vector<Candidate> m_candidates;
};

} // namespace

Blockers
find_blockers(const Catalog& catalog, const Machine& machine, const Request& request)
{
  return Explainer(catalog, machine, request).explain();
}

} // namespace oldflame

#include "plan/caveats.hpp"

#include "catalog/on_cards.hpp"
#include "catalog/reports.hpp"

namespace oldflame {
namespace {

constexpr uint64_t k_tight_mib = 2048;

Reason
cudnn_caveat(const Catalog& catalog, Arch oldest, const Candidate& candidate)
{
  if (candidate.cudnn_state == CudnnState::unknown) {
    return {"cudnn-unknown",
            fmt::format("Whether its cuDNN{} has code for {} is unknown; `oldflame verify` will "
                        "tell.",
                        candidate.cudnn ? " " + candidate.cudnn->text() : "",
                        oldest)};
  }
  if (!candidate.cudnn) {
    return {"cudnn-off",
            "No cuDNN is known to suit this build, so it is switched off and convolutions are "
            "slower."};
  }
  return {"cudnn-off",
          fmt::format("Its cuDNN {} has no {} code and must be switched off, which slows "
                      "convolutions. `install` and `fix` see to that; by hand, set "
                      "torch.backends.cudnn.enabled = False.",
                      *candidate.cudnn,
                      catalog.family(oldest))};
}

void
add_transform_caveats(const Transform& transform, Reasons& caveats)
{
  if (transform.kind == Transform::Kind::relabel) {
    caveats.push_back({"relabelled",
                       fmt::format("Relabelled sm_{} code has not been run on a real {} card by "
                                   "this project; `oldflame verify` decides on yours.",
                                   transform.from.number,
                                   transform.to)});
    return;
  }
  caveats.push_back(
    {"lowered",
     fmt::format(
       "Code that is compiled this way has not been run on a real {} card by this project; "
       "`oldflame verify` decides on yours.",
       transform.to)});
  caveats.push_back({"magma-on-cpu",
                     "Linear algebra such as solving, determinants and eigenvalues is computed on "
                     "the CPU, because MAGMA, its library for that, has no code for this card."});
}

void
add_source_caveats(const Candidate& candidate, Reasons& caveats)
{
  const Binary* binary = candidate.binary;
  if (binary != nullptr && binary->channel == Channel::conda_forge) {
    caveats.push_back({"needs-conda", "It needs a conda environment."});
  } else if (candidate.kind == RouteKind::community) {
    caveats.push_back(
      {"untrusted",
       "It comes from a private person, and neither the link nor the files were checked."});
  } else if (candidate.kind == RouteKind::forced_build) {
    caveats.push_back({"unconfirmed",
                       fmt::format("It is unconfirmed: this release asks for CUDA {} or newer.",
                                   candidate.source->cuda.first)});
  } else if (!candidate.confirmed) {
    caveats.push_back(
      {"unconfirmed", "It is unconfirmed: no report of such a build for this card is known."});
  }
  if (candidate.kind == RouteKind::build && !candidate.shipped_cuda) {
    caveats.push_back(
      {"unpublished-cuda",
       fmt::format("Its source accepts CUDA {}, though PyTorch published no wheel for that.",
                   candidate.toolkit->series)});
  }
  if (candidate.jit) {
    caveats.push_back(
      {"ptx-only", "It has only PTX for this card, so the first start can take many minutes."});
  }
  if (binary != nullptr && !binary->note.empty()) {
    caveats.push_back({"binary-note", binary->note});
  }
}

// A defect that is known to show, and to be fatal, has ruled the candidate out already.
bool
may_show(const Defect& defect, const Machine& machine)
{
  if (!defect.cpu.empty()) {
    return !machine.cpu_features;
  }
  return defect.glibc.empty() || (machine.os_version && defect.glibc.allows(*machine.os_version));
}

void
add_memory_caveats(const Machine& machine, const Version& torch, Reasons& caveats)
{
  Strings named;
  for (const Gpu& gpu : machine.gpus) {
    const bool is_tight = gpu.memory_mib ? *gpu.memory_mib <= k_tight_mib : gpu.small_memory;
    if (!is_tight || has(named, gpu.name)) {
      continue;
    }
    named.push_back(gpu.name);
    const std::string amount =
      gpu.memory_mib ? fmt::format("has {} MiB", *gpu.memory_mib) : "mostly has 1 or 2 GB";
    std::string text = fmt::format("Memory is tight: the {} {}.", gpu.name, amount);
    if (const auto run =
          gpu.arch ? nearest_torch_run(*gpu.arch, machine.driver, torch) : std::nullopt) {
      constexpr uint32_t k_step = 50;
      text += fmt::format(" Before any model, PyTorch {} takes about {} MiB with driver {}.",
                          run->version,
                          (*run->mib + k_step / 2) / k_step * k_step,
                          run->driver);
    }
    caveats.push_back({"memory-tight", text});
  }
}

} // namespace

Reasons
caveats_of(const Catalog& catalog, const Machine& machine, const Candidate& candidate)
{
  const Arch oldest = *oldest_gpu(machine)->arch;
  Reasons caveats;
  if (candidate.cudnn_state != CudnnState::serves) {
    caveats.push_back(cudnn_caveat(catalog, oldest, candidate));
  }
  for (const Transform& transform : candidate.transforms) {
    add_transform_caveats(transform, caveats);
  }
  add_source_caveats(candidate, caveats);
  for (const Defect* defect : defects_of(catalog, candidate)) {
    if (may_show(*defect, machine)) {
      caveats.push_back({"defect", fmt::format("This binary {}.", defect->text)});
    }
  }
  add_memory_caveats(machine, candidate.release->torch, caveats);
  const Binary* last = catalog.last_official(oldest, machine.os);
  // Where the last was long ago, every route is past it, and saying so would only confuse.
  const bool is_recent =
    last != nullptr && last->torch.part(0) == catalog.releases.back().torch.part(0);
  if (is_recent && (candidate.binary == last || candidate.release->torch > last->torch)) {
    caveats.push_back({"last-official",
                       fmt::format("{} is the last official wheel for {} cards.",
                                   last->torch,
                                   catalog.family(oldest))});
  }
  for (const std::string& report : or_throw(reports_for(oldest,
                                                        machine.os,
                                                        route_id(candidate.kind),
                                                        candidate.release->torch,
                                                        candidate.toolkit->series))) {
    caveats.push_back({"reported", report});
  }
  return caveats;
}

} // namespace oldflame

#include "compile/job.hpp"

#include "base/files.hpp"
#include "base/pattern.hpp"
#include "compile/packages.hpp"
#include "compile/parts.hpp"
#include "examine/torch_build.hpp"
#include "python/environment.hpp"

namespace oldflame {
namespace {

// The plan's, unless the user has another or a data folder of theirs offers only another.
std::optional<Version>
cudnn_of(const BuildJob& job)
{
  if (job.options.without.contains(Part::cudnn)) {
    return std::nullopt;
  }
  if (job.parts.cudnn) {
    return job.parts.cudnn->version;
  }
  for (const Supply& supply : job.parts.missing) {
    if (supply.source.part == Part::cudnn && supply.local.empty()
        && !supply.source.version.empty()) {
      return Version::parse(supply.source.version);
    }
  }
  return job.source().cudnn;
}

bool
targets_all(const Toolkit& toolkit, const std::vector<Arch>& archs)
{
  return std::ranges::all_of(archs, [&](Arch arch) { return toolkit.archs.includes(arch); });
}

// PyTorch takes any toolkit of its major version, so one that is here spares a download.
const Toolkit&
toolkit_beside(const Catalog& catalog,
               const BuildJob& job,
               const Toolkit& own,
               const std::vector<Arch>& archs)
{
  const auto& driver = job.machine.driver;
  for (const Toolkit& other : catalog.toolkits) {
    if (other.series.shares_prefix(own.series, 1) && targets_all(other, archs)
        && (!driver || driver_at_least(*driver, other.min_driver(job.machine.os)))
        && find_toolkit(job, other.series) && !find_toolkit(job, own.series)) {
      return other;
    }
  }
  return own;
}

} // namespace

bool
BuildJob::will_fetch(Part part) const
{
  return std::ranges::any_of(parts.missing,
                             [&](const Supply& supply) { return supply.source.part == part; });
}

bool
BuildJob::uses(Part part) const
{
  return parts.folders.contains(part) || will_fetch(part);
}

bool
BuildJob::needs(Part part) const
{
  return !beside && std::ranges::any_of(rules->needs, [&](const PartNeed& need) {
    return need.part == part && fits(need.scope, need.beside)
           && (need.package.empty() || has(companions, need.package));
  });
}

bool
BuildJob::fits(const Scope& scope, std::optional<Part> with) const
{
  return scope.covers(key()) && (!with || uses(*with));
}

VersionSpec
BuildJob::compilers() const
{
  BuildKey exact = key();
  if (parts.cuda) {
    exact.cuda = parts.cuda->version;
  }
  return rules->compilers_for(exact);
}

Reasons
BuildJob::caveats() const
{
  Reasons all = route.caveats;
  if (beside) {
    return all;
  }
  for (const ScopedText& risk : rules->risks) {
    if (is_forced() && risk.scope.covers(key())) {
      all.push_back({"forced-risk", risk.text});
    }
  }
  for (const BuildTarget& package : packages_of(*this)) {
    for (const std::string& note : package.notes) {
      all.push_back({"build-note", note});
    }
  }
  if (options.without.contains(Part::cudnn)) {
    all.push_back({"cudnn-off", "Without cuDNN, convolutions and recurrent layers are slower."});
  }
  for (const Part part : {Part::images, Part::mkl, Part::magma}) {
    const std::string& lost = rules->downloads.parts.at(part).lost;
    if (!uses(part) && !lost.empty() && (part != Part::images || needs(part))) {
      all.push_back({"part-left-out", lost});
    }
  }
  return all;
}

BuildJob
choose_job(const Catalog& catalog,
           const BuildRules& rules,
           const Machine& machine,
           const std::vector<Candidate>& candidates,
           const Request& request,
           const std::optional<Interpreter>& python,
           BuildOptions options)
{
  BuildJob job;
  job.rules = &rules;
  job.options = std::move(options);
  job.machine = machine;
  job.companions = request.companions;
  std::vector<Interpreter> pythons;
  if (job.is_here()) {
    job.parts.installed = find_toolchain();
    pythons = python ? std::vector{*python} : find_pythons();
  }
  const auto python_for = [&](const Candidate& candidate) {
    return std::ranges::find_if(pythons, [&](const Interpreter& each) {
      return each.takes_wheels && has(candidate.pythons, each.version)
             && machine.python.value_or(each.version) == each.version;
    });
  };
  auto chosen = std::ranges::find_if(
    candidates, [&](const Candidate& each) { return python_for(each) != pythons.end(); });
  if (chosen == candidates.end()) {
    chosen = candidates.begin();
  }
  const auto with_toolkit = std::ranges::find_if(candidates, [&](const Candidate& each) {
    return job.is_here() && each.release == chosen->release
           && find_toolkit(job, each.toolkit->series);
  });
  if (with_toolkit != candidates.end()) {
    chosen = with_toolkit;
  }
  job.route = describe_route(catalog, machine, request, *chosen);
  job.python_version = machine.python.value_or(chosen->pythons.back());
  if (const auto found = python_for(*chosen); found != pythons.end()) {
    job.parts.python = *found;
    job.python_version = found->version;
  }
  job.parts = find_parts(catalog, job, job.parts.installed, job.parts.python);
  job.route.candidate.cudnn = cudnn_of(job);
  return job;
}

Result<BuildJob>
choose_extension_job(const Catalog& catalog,
                     const BuildRules& rules,
                     const Machine& machine,
                     const TorchRelease& torch,
                     const Interpreter& python,
                     BuildOptions options)
{
  TRY(require_known_gpus(catalog, machine));
  BuildJob job;
  job.rules = &rules;
  job.options = std::move(options);
  job.options.without.insert({Part::cudnn, Part::mkl, Part::magma, Part::cache});
  if (const auto jobs = parse_number(environment_variable("MAX_JOBS"));
      !job.options.jobs && jobs > 0U) {
    job.options.jobs = jobs;
  }
  job.machine = with_driver(catalog, machine);
  job.python_version = python.version;
  job.beside = python;
  job.parts.installed = find_toolchain();
  std::vector<Arch> archs;
  for (const Device& device : devices_of(catalog, job.machine)) {
    add_once(archs, device.arch);
  }
  const Toolkit* own = catalog.toolkit(torch.cuda);
  if (own == nullptr || !targets_all(*own, archs)) {
    return refusal("PyTorch {} is for CUDA {}, which cannot compile for compute capability {}. "
                   "First give it a PyTorch for this card, with `oldflame fix`",
                   torch.torch,
                   torch.cuda,
                   std::ranges::min(archs));
  }
  const Toolkit& toolkit = toolkit_beside(catalog, job, *own, archs);
  job.route.candidate = {
    .kind = RouteKind::build, .release = catalog.release(torch.torch), .toolkit = &toolkit};
  job.route.recipe.torch = torch.torch;
  job.route.recipe.cuda = own->series;
  job.route.recipe.source = BuildSource{"", toolkit.version, std::nullopt, archs};
  job.parts = find_parts(catalog, job, job.parts.installed, python);
  return job;
}

std::optional<TorchRelease>
installed_release(const Interpreter& python)
{
  const auto torch = find_torch(python);
  if (!torch) {
    return std::nullopt;
  }
  const auto release = Version::parse_prefix(torch->version);
  auto cuda = torch_cuda_in(torch->folder);
  if (!cuda) {
    cuda = cuda_in_label(torch->version);
  }
  if (!release || !cuda) {
    return std::nullopt;
  }
  return TorchRelease{*release, cuda->series()};
}

} // namespace oldflame

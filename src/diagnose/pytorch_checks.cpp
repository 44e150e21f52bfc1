#include "diagnose/checks.hpp"

namespace oldflame {
namespace {

Problem
needs_another(std::string cause, std::string summary, bool is_damaged)
{
  return {std::move(cause),
          std::move(summary),
          Outlook::will_not_work,
          {ReplaceTorch{.is_damaged = is_damaged}}};
}

// Nothing for a PyTorch whose kernels load, or of which that is unknown.
std::optional<Problem>
misfit_problem(const TorchBuild& build, const Machine& machine)
{
  switch (build.fit) {
  case TorchFit::cpu_only:
    return needs_another(
      "cpu-only-wheel", fmt::format("PyTorch {} was built for the CPU only.", build.version), true);
  case TorchFit::card_too_old:
  case TorchFit::card_too_new:
    return needs_another(
      "pytorch-lacks-code",
      fmt::format("This PyTorch {}.", describe_misfit(build.oldest, build.newest, *build.unserved)),
      false);
  case TorchFit::driver_too_old:
    return needs_another(
      "driver-too-old-for-wheel",
      fmt::format("This PyTorch is for {}, which {} cannot run.",
                  build.cuda ? "CUDA " + build.cuda->text() : "a newer CUDA",
                  machine.driver ? "driver " + machine.driver->text() : "the driver"),
      true);
  case TorchFit::unknown:
  case TorchFit::has_code:
    break;
  }
  return std::nullopt;
}

// For one that is known by its name alone.
Problem
stated_problem(const TorchBuild& build)
{
  if (build.fit == TorchFit::unknown) {
    return {"pytorch-unknown",
            fmt::format("The report does not show whether PyTorch {} has code for this card.",
                        build.version),
            Outlook::can_work,
            {ByHand{"On that machine, this reads its files:", "oldflame doctor"}}};
  }
  const std::string subject = "The official PyTorch " + build.version;
  if (build.cudnn_serves == false) {
    return {"library-lacks-code",
            subject + " has code for this card, but its cuDNN has none.",
            Outlook::partly,
            {ReplaceTorch()}};
  }
  return {"pytorch-has-code", subject + " has code for this card."};
}

// What gives PyTorch back the libraries that it came with, where they are packages of their own.
std::optional<ChangePackages>
own_libraries_back(const Catalog& catalog, const PackageFacts& packages)
{
  ChangePackages change;
  for (const UnmetRequirement& need : packages.unmet) {
    if (need.package == "torch" && catalog.packages.is_library(need.requirement.name)) {
      change.wanted.push_back(need.requirement.text());
    }
  }
  for (const LostFile& lost : packages.lost) {
    if (catalog.packages.is_library(lost.package)
        && has(packages.needed_by_pytorch, lost.package)) {
      change.reinstalled.push_back(lost.package);
    }
  }
  if (change.wanted.empty() && change.reinstalled.empty()) {
    return std::nullopt;
  }
  return change;
}

Problem
code_problem(const Catalog& catalog, const Situation& situation)
{
  const PythonReport& report = *situation.report;
  const std::string subject = "PyTorch " + report.torch.version;
  Strings lacking;
  Strings losses;
  bool lacks_cudnn = false;
  bool lacks_essential = false;
  for (const LibraryKind* kind : report.failing) {
    // The hook's switches are named after the libraries that they do without.
    if (has(situation.switches, to_lower(kind->layer))) {
      continue;
    }
    add_once(lacking, kind->layer.empty() ? "a library beside it" : kind->layer);
    if (kind->layer == "cuDNN") {
      lacks_cudnn = true;
      losses.insert(losses.begin(), "convolutions fail");
    } else if (!kind->without.empty()) {
      losses.push_back(kind->without);
    }
    lacks_essential = lacks_essential || (kind->role == Role::essential && kind->layer != "cuDNN");
  }
  if (lacking.empty()) {
    return {
      "pytorch-has-code",
      fmt::format("{} has code for this card.{}",
                  subject,
                  report.verdict == Verdict::jit
                    ? " The driver has to compile some of it, so the first start takes minutes."
                    : "")};
  }
  Problem problem = {.cause = "library-lacks-code",
                     .summary = fmt::format("{} has code for this card, but {} {} none{}.",
                                            subject,
                                            join_prose(lacking, "and"),
                                            lacking.size() == 1 ? "has" : "have",
                                            losses.empty() ? "" : ": " + losses.front()),
                     .outlook = Outlook::partly,
                     .is_of_this_pytorch = true};
  if (!lacks_cudnn && !lacks_essential) {
    return problem;
  }
  const TorchBuild official =
    look_up_torch(catalog, situation.machine, report.torch.version, report.torch.cuda);
  if (const auto change = own_libraries_back(catalog, situation.packages);
      change && official.cudnn_serves != false) {
    problem.remedies = {*change};
  } else if (lacks_essential || official.cudnn_serves == true) {
    problem.remedies = {ReplaceTorch{.is_damaged = true}};
  } else {
    problem.remedies = {Adapt{"cudnn"}};
  }
  return problem;
}

Problem
missing_library_problem(const Catalog& catalog, const Situation& situation)
{
  Problem problem = needs_another(
    "missing-library",
    fmt::format("PyTorch {} cannot load without {}. That is what \"WinError 126\" and "
                "\"cannot open shared object file\" mean. `oldflame bundle` makes a "
                "wheel whole.",
                situation.torch().version,
                join(situation.report->missing, "; ")),
    true);
  if (const auto change = own_libraries_back(catalog, situation.packages)) {
    problem.remedies = {*change};
    problem.is_of_this_pytorch = true;
  }
  return problem;
}

// pip writes a package's record last, and virus scanners take libraries away.
std::optional<Problem>
incomplete_problem(const Catalog& catalog, const Situation& situation)
{
  const PythonReport& report = *situation.report;
  const Strings& names = catalog.packages.pytorch;
  const bool is_recorded = std::ranges::any_of(names, [&](const std::string& name) {
    return find_package(situation.packages.visible, name) != nullptr;
  });
  if (!is_recorded && report.python
      && report.torch_folder.parent_path() == report.python->site_packages) {
    return needs_another(
      "install-incomplete", "PyTorch is only partly installed: pip has no record of it.", true);
  }
  for (const LostFile& lost : situation.packages.lost) {
    if (has(names, lost.package) && contains(to_text(lost.file.filename()), "torch_")) {
      return needs_another("install-incomplete",
                           fmt::format("PyTorch has lost its file {}.", lost.file.filename()),
                           true);
    }
  }
  return std::nullopt;
}

std::optional<Problem>
runtime_problem(const Catalog& catalog, const Situation& situation)
{
  if (!situation.cpp_runtime && !situation.lacks_cpp_runtime) {
    return std::nullopt;
  }
  const auto release = Version::parse_prefix(situation.torch().version);
  const auto binary = std::ranges::find_if(catalog.binaries, [&](const Binary& known) {
    return known.torch == release && known.os == Os::windows && known.msvcp;
  });
  return cpp_runtime_problem(situation.cpp_runtime,
                             binary == catalog.binaries.end() ? std::nullopt : binary->msvcp,
                             *situation.report->python);
}

} // namespace

Problems
pytorch_problems(const Catalog& catalog, const Situation& situation)
{
  const auto misfit = misfit_problem(situation.torch(), situation.machine);
  if (!situation.report) {
    return {misfit.value_or(stated_problem(situation.stated))};
  }
  const PythonReport& report = *situation.report;
  Problems found;
  if (misfit) {
    found.push_back(*misfit);
  } else if (!report.unreadable.empty()) {
    found.push_back(
      needs_another("pytorch-unreadable", "PyTorch cannot be read: " + report.unreadable, true));
  } else if (!report.missing.empty()) {
    found.push_back(missing_library_problem(catalog, situation));
  } else {
    found.push_back(code_problem(catalog, situation));
  }
  for (const auto& more :
       {runtime_problem(catalog, situation), incomplete_problem(catalog, situation)}) {
    if (more) {
      found.push_back(*more);
    }
  }
  return found;
}

} // namespace oldflame

#include "explain/known_facts.hpp"

#include "base/quoting.hpp"
#include "catalog/building.hpp"
#include "inspect/package_support.hpp"
#include "repair/advice.hpp"

namespace oldflame {
namespace {

void
add_site_facts(const Site& site, Facts& facts)
{
  facts.set("in_place", Advice{.remedies = {"torch"}});
  facts.set("site", std::string(site_id(site.kind)));
  facts.set("os", std::string(os_id(site.os)));
  if (site.kind != Site::Kind::packaged) {
    facts.set("pip_install", pip_command(site, "install"));
    facts.set("pip_uninstall", pip_command(site, "uninstall"));
  }
  Strings doctor = {"oldflame", "doctor"};
  if (site.kind == Site::Kind::environment) {
    append(doctor, {"--venv", site.folder});
  }
  facts.set("doctor", shell_command(site.os, doctor));
}

void
add_card_facts(const Catalog& catalog, const Machine& machine, Facts& facts)
{
  const Gpu& card = *oldest_gpu(machine);
  const Arch arch = *card.arch;
  facts.set("card",
            has_own_name(card) ? describe(catalog, card)
                               : std::string(trim(fmt::format(
                                 "{} card of compute capability {}", catalog.family(arch), arch))));
  facts.set("cc", arch.text());
  if (!card.choices.empty()) {
    facts.set("oldest_chip", std::ranges::min(card.choices, {}, &ChipChoice::arch).arch.text());
  }
  facts.set("sm", Code{.arch = arch}.name());
  if (const auto oldest = arch_fact(facts, "torch_oldest"); oldest > arch) {
    facts.set("torch_misfit", describe_misfit(oldest, std::nullopt, card));
    facts.set("torch_fit", std::string(fit_id(TorchFit::card_too_old)));
  }
  // The catalog has no driver for some cards on some systems, and then there is nothing to plan.
  if (!with_driver(catalog, machine).driver) {
    return;
  }
  facts.set("route", Advice{.remedies = {"torch"}});
  if (const Plan plan = or_throw(make_plan(catalog, machine, {})); !plan.routes.empty()) {
    const Route& best = plan.routes.front();
    facts.set("best_build", build_title(best));
    facts.set("new_route",
              Advice{fmt::format(
                       "The best route for this card is {}: {}.", build_title(best), best.summary),
                     best.command});
    if (!compiles(best.candidate.kind)
        && best.recipe.torch > Version::parse_prefix(facts.text("running_torch"))) {
      facts.set("newer_torch", best.recipe.torch.text());
    }
  }
}

void
add_build_facts(const TorchBuild& build, Facts& facts)
{
  if (!build.version.empty()) {
    facts.set("running_torch", build.version);
  }
  if (build.fit != TorchFit::unknown) {
    facts.set("torch_fit", std::string(fit_id(build.fit)));
  }
  if (build.unserved && build.fit != TorchFit::unknown) {
    facts.set("torch_misfit", describe_misfit(build.oldest, build.newest, *build.unserved));
  }
  if (build.cudnn_serves) {
    facts.set(*build.cudnn_serves ? "cudnn_serves" : "cudnn_lacks");
  }
  if (const auto release = Version::parse_prefix(build.version)) {
    const InstallRules rules = or_throw(load_install_rules());
    for (const PackageBound& bound : rules.bounds) {
      if (bound.torch.allows(*release) && !facts.holds(bound.package + "_for_torch")) {
        facts.set(bound.package + "_for_torch", bound.requirement());
      }
    }
  }
}

void
add_diagnosis_facts(const Situation& situation, const Problems& diagnosis, Facts& facts)
{
  const std::map<std::string, std::string> names = {{"package-lacks-code", "lacking_packages"},
                                                    {"cuda-does-not-start", "cuda_fault"},
                                                    {"devices-hidden", "cards_hidden"},
                                                    {"ptx-jit-forced", "ptx_forced"}};
  for (const Problem& problem : diagnosis) {
    if (const auto name = names.find(problem.cause);
        name != names.end() && problem.outlook >= Outlook::partly) {
      facts.set(name->second, std::string(trim(facts.text(name->second) + " " + problem.summary)));
    }
  }
  if (situation.report && !situation.report->missing.empty()) {
    facts.set("missing", join(situation.report->missing, "; "));
  }
  if (const InstalledPackage* numpy = find_package(situation.packages.visible, "numpy")) {
    facts.set("numpy", numpy->version);
  }
  if (const Machine& machine = situation.machine; !machine.described && !machine.gpus.empty()) {
    facts.set(std::ranges::any_of(machine.gpus, &Gpu::driven) ? "card_driven" : "card_undriven");
  }
}

void
add_driver_facts(const Catalog& catalog, const Machine& machine, Facts& facts)
{
  if (const DriverBranch* branch = newest_branch(catalog, machine);
      branch != nullptr && branch->dropped_in) {
    facts.set("last_driver", branch->newest.text());
  }
  if (machine.driver && facts.holds("cc") && dropped_gpu(catalog, machine) != nullptr) {
    facts.set("driver_dropped");
  }
  if (machine.driver_cuda) {
    facts.set("driver_cuda", machine.driver_cuda->text());
  }
  if (!machine.driver && !machine.driver_cuda) {
    return;
  }
  const auto driver = with_driver(catalog, machine).driver;
  std::optional<Version> newest;
  for (const Binary& binary : catalog.binaries) {
    if (driver && binary.channel == Channel::official && binary.os == machine.os
        && in_tenths(binary.cuda) <= catalog.abilities(*driver, machine.os).cuda) {
      newest = std::max(newest, std::optional(binary.cuda));
    }
  }
  if (newest) {
    facts.set("driver", driver->text());
    facts.set("driver_wheels", fmt::format("CUDA {} ({})", *newest, cuda_label(*newest)));
  }
}

// Whether no toolkit after `cuda` serves the cards, even with the last driver that they can have.
bool
is_last_toolkit(const Catalog& catalog, const Machine& machine, const Version& cuda)
{
  const DriverBranch* branch = newest_branch(catalog, machine);
  if (branch == nullptr) {
    return false;
  }
  const int driver_cuda = catalog.abilities(branch->newest, machine.os).cuda;
  return std::ranges::none_of(catalog.toolkits, [&](const Toolkit& toolkit) {
    return toolkit.series > cuda.series() && in_tenths(toolkit.series) <= driver_cuda
           && toolkit.archs.includes(*oldest_gpu(machine)->arch);
  });
}

void
add_toolkit_facts(const Catalog& catalog, const Machine& machine, Facts& facts)
{
  const auto target = arch_fact(facts, "target");
  for (const Toolkit& toolkit : catalog.toolkits) {
    if (target && toolkit.archs.includes(*target)) {
      facts.set("target_cc", target->text());
      facts.set("last_toolkit", toolkit.series.text());
      if (!facts.holds("first_toolkit")) {
        facts.set("first_toolkit", toolkit.series.text());
      }
    }
  }
  const auto cuda = Version::parse_prefix(facts.text("cuda"));
  if (!cuda) {
    return;
  }
  const Toolkit* known = catalog.toolkit(*cuda);
  if (target && known != nullptr && target < known->archs.first) {
    facts.set("target_dropped");
  } else if (cuda->series() < Version::parse(facts.text("first_toolkit"))) {
    facts.set("target_too_new");
  }
  if (facts.holds("cc") && is_last_toolkit(catalog, machine, *cuda)) {
    facts.set("toolkit_is_last");
  }
  const auto rules = or_throw(load_build_rules());
  for (const SourceSeries& source : catalog.sources) {
    if (source.cuda.includes(cuda->series())) {
      facts.set("torch_for_cuda", source.torch.text());
    }
  }
  for (const CompilerRule& rule : rules.compilers) {
    if (rule.scope.torch.empty() && rule.scope.cuda.allows(*cuda)) {
      const VersionSpec& spec = machine.os == Os::windows ? rule.msvc : rule.gcc;
      facts.set("compilers", spec.text());
      break;
    }
  }
}

void
add_release_facts(const Catalog& catalog, const Machine& machine, Facts& facts)
{
  const auto torch = Version::parse_prefix(facts.text("torch"));
  Pythons pythons;
  for (const Binary& binary : catalog.binaries) {
    if (binary.channel == Channel::official && binary.torch == torch && binary.os == machine.os
        && binary.pythons.size() > pythons.size()) {
      pythons = binary.pythons;
    }
  }
  if (!pythons.empty()) {
    facts.set("torch_pythons", describe(pythons));
    facts.set("torch_python", pythons.back().text());
    facts.set(machine.python && has(pythons, *machine.python) ? "python_fits"
                                                              : "python_may_not_fit");
  }
}

} // namespace

Facts
known_facts(const Catalog& catalog,
            const Situation& situation,
            const Problems& diagnosis,
            const Log& log)
{
  const Machine& machine = situation.machine;
  Facts facts = log.facts;
  facts.forget("cc");
  add_site_facts(situation.site, facts);
  add_build_facts(situation.torch(), facts);
  if (!machine.gpus.empty() && require_known_gpus(catalog, machine)) {
    add_card_facts(catalog, machine, facts);
  }
  add_diagnosis_facts(situation, diagnosis, facts);
  add_driver_facts(catalog, machine, facts);
  add_release_facts(catalog, machine, facts);
  add_toolkit_facts(catalog, machine, facts);
  return facts;
}

void
add_culprit_facts(const Catalog& catalog,
                  const Situation& situation,
                  const Culprit& culprit,
                  Facts& facts)
{
  if (const Traceback* traceback = culprit.traceback;
      traceback != nullptr && !traceback->caller.empty()) {
    facts.set("caller", traceback->caller);
    if (traceback->is_at_import) {
      facts.set("at_import");
    }
    // A log may be anyone's, so a remedy names no package of its choosing that is not there.
    const std::string name = replace_all(traceback->caller, "_", "-");
    if (const InstalledPackage* package = find_package(situation.packages.visible, name)) {
      facts.set("older_caller", fmt::format("{}<{}", name, split(package->version, '+').front()));
    }
  }
  const Program* library = culprit.library;
  if (library == nullptr) {
    return;
  }
  if (library->id == "torch") {
    facts.set("by_torch");
    return;
  }
  facts.set("library", library->title);
  facts.set("library_id", library->id);
  facts.set(library->uses_torch ? "library_on_torch" : "library_alone");
  if (library->package.empty() || facts.holds("not_python")) {
    return;
  }
  facts.set("package", library->package);
  const TorchBuild& torch = situation.torch();
  const PackageSupport support = or_throw(build_serving(catalog,
                                                        situation.machine,
                                                        library->package,
                                                        Version::parse_prefix(torch.version),
                                                        torch.cuda));
  if (!facts.holds("cc") || support.answer == PackageSupport::Answer::unknown) {
    return;
  }
  if (support.answer == PackageSupport::Answer::none) {
    facts.set("no_serving_version", support.reason);
    return;
  }
  // Only `fix` brings along the libraries that such a build loads, or takes it from another index.
  const bool is_for_fix = !situation.site.is_left_to_pip() && !situation.site.is_here
                          && situation.site.kind != Site::Kind::packaged;
  Strings arguments = {support.requirement};
  append(arguments, support.libraries);
  if (!support.index.empty()) {
    append(arguments, {"--force-reinstall", "--index-url", support.index});
  }
  facts.set("serving_version",
            Advice{std::string(trim(fmt::format(
                     "{} has code for this card. {}", support.requirement, support.caveat))),
                   is_for_fix ? fix_command(situation.site, {})
                              : pip_command(situation.site, "install", arguments),
                   {"install " + support.requirement}});
}

} // namespace oldflame

#include "diagnose/log_facts.hpp"

#include "base/pattern.hpp"
#include "base/quoting.hpp"
#include "catalog/building.hpp"
#include "catalog/gpu_names.hpp"
#include "examine/torch_build.hpp"
#include "machine/probe.hpp"
#include "machine/report.hpp"

namespace oldflame {
namespace {

// "3.5", or "35" as in sm_35.
std::optional<Arch>
arch_fact(const Facts& facts, std::string_view name)
{
  const std::string text = facts.text(name);
  return Arch::parse(contains(text, ".") ? text : "sm_" + text);
}

// The longest run of words that starts like a card's name and is one.
std::string
card_named_in(const Catalog& catalog, const Strings& lines)
{
  static const Pattern k_start(
    R"(\b((?:GeForce|Tesla|Quadro|TITAN|GTX?|RTX|NVIDIA [A-Z]\d)[\w -]*))");
  constexpr size_t k_most_tries = 12;
  size_t tries = 0;
  for (const std::string& line : lines) {
    const auto words = tokens(k_start.group(line));
    for (size_t count = std::min<size_t>(words.size(), 6); count > 0; --count) {
      const std::string name =
        join({words.begin(), words.begin() + static_cast<ptrdiff_t>(count)}, " ");
      if (const auto matches = find_gpus_named(catalog, name); !matches.empty()) {
        return matches[0].name;
      }
    }
    if (!words.empty() && ++tries == k_most_tries) {
      break;
    }
  }
  return "";
}

// Whether nothing that the log tells of its machine sets it apart from `here`.
bool
is_same_machine(const Machine& logged, const Machine& here)
{
  const auto is_here = [&](const Gpu& gpu) {
    return std::ranges::any_of(here.gpus,
                               [&](const Gpu& own) { return gpu.arch && own.arch == gpu.arch; });
  };
  return (!logged.driver || logged.driver == here.driver)
         && (logged.gpus.empty()
             || (logged.gpus.size() == here.gpus.size()
                 && std::ranges::all_of(logged.gpus, is_here)));
}

Result<>
add_routes(
  const Catalog& catalog, Machine machine, const Site& site, const Request& request, Facts& facts)
{
  const std::string torch = facts.text("running_torch");
  TRY_ASSIGN(Plan plan, plan_in_place(catalog, machine, site, request, torch));
  Advice route = replace_pytorch(site, &plan, request);
  if (plan.routes.empty() && machine.python) {
    machine.python.reset();
    TRY_ASSIGN(plan, make_plan(catalog, machine, request));
    if (!plan.routes.empty()) {
      route = replace_pytorch(site, &plan, request);
      route.text = fmt::format("The card needs a PyTorch for Python {}, and this is another. {}",
                               describe(plan.routes[0].candidate.pythons),
                               route.text);
    }
  }
  facts.set("route", route.text, route.command);
  if (!plan.routes.empty()) {
    const Route& best = plan.routes.front();
    facts.set("best_build", build_title(best));
    facts.set(
      "new_route",
      fmt::format("The best route for this card is {}: {}.", build_title(best), best.summary),
      best.command);
  }
  return {};
}

void
add_site_facts(const Site& site, const Request& request, Facts& facts)
{
  const Advice in_place = replace_pytorch(site, nullptr, request);
  facts.set("in_place", in_place.text, in_place.command);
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

std::string
card_title(const Catalog& catalog, const Gpu& gpu)
{
  if (has_own_name(gpu)) {
    return describe(catalog, gpu);
  }
  return std::string(
    trim(fmt::format("{} card of compute capability {}", catalog.family(*gpu.arch), *gpu.arch)));
}

// The log's own words on the cards that its PyTorch serves.
void
add_stated_misfit(const Machine& machine, Facts& facts)
{
  const auto oldest = arch_fact(facts, "torch_oldest");
  const Gpu& card = *oldest_gpu(machine);
  if (oldest > card.arch) {
    facts.set("torch_misfit", describe_misfit(oldest, std::nullopt, card));
    facts.set("torch_fit", std::string(fit_id(TorchFit::card_too_old)));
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

Result<>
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
    return {};
  }
  if (const Toolkit* toolkit = catalog.toolkit(*cuda); target && toolkit != nullptr) {
    if (target < toolkit->archs.first) {
      facts.set("target_dropped");
    } else if (target > toolkit->archs.last) {
      facts.set("target_too_new");
    }
  }
  if (facts.holds("cc") && is_last_toolkit(catalog, machine, *cuda)) {
    facts.set("toolkit_is_last");
  }
  TRY_ASSIGN(const auto rules, load_build_rules());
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
  return {};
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
facts_in(const ErrorRules& rules, const LogScan& scan)
{
  Facts facts;
  for (const auto& [name, patterns] : rules.facts) {
    for (const std::string& pattern : patterns) {
      if (const auto found = scan.matches.find(pattern);
          found != scan.matches.end() && !facts.holds(name)) {
        facts.set(name, found->second.value);
      }
    }
  }
  return facts;
}

Machine
machine_in(const Catalog& catalog, const LogScan& scan, const Facts& facts, const Machine& here)
{
  Report report = parse_report(catalog, scan.machine_lines);
  Detection& detection = report.detection;
  // The card that a message is about counts, and not the others in a list.
  const auto arch = arch_fact(facts, "cc");
  const auto id = parse_nvidia_pci_id("10de:" + facts.text("pci_id"));
  if (arch || id || detection.gpus.empty() || detection.gpus[0].name.ends_with("...")) {
    const std::string name = card_named_in(catalog, scan.machine_lines);
    const auto named = find_gpus_named(catalog, name);
    const bool agrees = !arch || std::ranges::any_of(named, [&](const NameMatch& m) {
      return m.model->arch == arch;
    });
    detection.gpus.clear();
    if (arch || id || !name.empty()) {
      detection.gpus.push_back({agrees ? name : "", arch, id});
    }
  }
  if (!detection.driver) {
    detection.driver = parse_driver_version(facts.text("driver"));
  }
  if (const auto number = parse_number(facts.text("driver_number")); number >= 1000) {
    detection.driver_cuda =
      Version::parse(fmt::format("{}.{}", *number / 1000, *number % 1000 / 10));
  }

  Machine machine;
  machine.described = true;
  machine.os = report.os.value_or(here.os);
  if (facts.holds("windows")) {
    machine.os = Os::windows;
  } else if (facts.holds("linux") || scan.has_service_names) {
    machine.os = Os::gnu_linux;
  }
  add_detection(catalog, detection, machine);
  if (machine.os == here.os && is_same_machine(machine, here)) {
    machine = here;
    if (detection.driver_cuda && detection.driver_cuda != here.driver_cuda) {
      machine.driver_cuda = detection.driver_cuda;
    }
  }
  if (report.os_version) {
    machine.os_version = report.os_version;
  }
  machine.python = report.python ? report.python : Version::parse(facts.text("python"));
  return machine;
}

Result<>
add_derived_facts(const Catalog& catalog,
                  const Machine& machine,
                  const Site& site,
                  const Request& request,
                  Facts& facts)
{
  facts.forget("cc");
  add_site_facts(site, request, facts);
  if (!machine.gpus.empty() && require_known_gpus(catalog, machine)) {
    const Gpu& oldest = *oldest_gpu(machine);
    facts.set("card", card_title(catalog, oldest));
    facts.set("cc", oldest.arch->text());
    facts.set("sm", Code{.arch = *oldest.arch}.name());
    add_stated_misfit(machine, facts);
    // The catalog has no driver for some cards on some systems, and then there is nothing to plan.
    if (with_driver(catalog, machine).driver) {
      TRY(add_routes(catalog, machine, site, request, facts));
    }
  }
  add_driver_facts(catalog, machine, facts);
  add_release_facts(catalog, machine, facts);
  TRY_ASSIGN(const auto checks, load_import_checks());
  const auto running = Version::parse_prefix(facts.text("running_torch"));
  for (const ImportCheck& check : checks) {
    if (const auto working = running ? check.version_for(*running) : std::nullopt) {
      facts.set(check.package + "_for_torch", fmt::format("{}=={}", check.package, *working));
    }
  }
  return add_toolkit_facts(catalog, machine, facts);
}

} // namespace oldflame

#include "logs/log_facts.hpp"

#include "catalog/gpu_names.hpp"
#include "machine/probe.hpp"
#include "machine/report.hpp"

namespace oldflame {
namespace {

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

template <typename Scan>
Result<Log>
log_from(const Scan& scan)
{
  Log log;
  TRY_ASSIGN(log.rules, load_error_rules());
  TRY_ASSIGN(log.scan, scan(log.rules));
  for (const auto& [name, patterns] : log.rules.facts) {
    for (const std::string& pattern : patterns) {
      if (const auto found = log.scan.matches.find(pattern);
          found != log.scan.matches.end() && !log.facts.holds(name)) {
        log.facts.set(name, found->second.value);
      }
    }
  }
  return log;
}

} // namespace

Result<Log>
read_log(const Path& path)
{
  return log_from([&](const ErrorRules& rules) { return scan_log(rules, path); });
}

Result<Log>
read_message(std::string_view text)
{
  return log_from([&](const ErrorRules& rules) { return scan_message(rules, text); });
}

std::optional<Arch>
arch_fact(const Facts& facts, std::string_view name)
{
  const std::string text = facts.text(name);
  return Arch::parse(contains(text, ".") ? text : "sm_" + text);
}

Machine
machine_in(const Catalog& catalog, const Log& log, const Machine& here)
{
  const LogScan& scan = log.scan;
  const Facts& facts = log.facts;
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

} // namespace oldflame

#include "catalog/extensions.hpp"
#include "catalog/installing.hpp"
#include "diagnose/checks.hpp"
#include "inspect/package_support.hpp"

namespace oldflame {
namespace {

std::string
package_title(const InstalledPackage& package)
{
  return package.name + " " + package.version;
}

class PackageChecker
{
public:
  PackageChecker(const Catalog& catalog, const Situation& situation)
    : m_catalog(catalog), m_machine(situation.machine), m_build(situation.torch()),
      m_facts(situation.packages), m_launch(situation.launch),
      m_torch(Version::parse_prefix(m_build.version))
  {
  }

  Problems
  check()
  {
    if (m_torch) {
      check_pins();
      check_companions();
      check_import_floors();
      check_settings();
    }
    check_shared_files();
    check_device_code();
    check_libraries();
    check_requirements();
    return std::move(m_found);
  }

private:
  bool
  belongs_to_pytorch(const std::string& name) const
  {
    return goes_with_pytorch(m_catalog, name) || m_catalog.packages.is_library(name);
  }

  bool
  is_told(const std::string& package) const
  {
    return std::ranges::find(m_found, package, &Problem::subject) != m_found.end();
  }

  // With another PyTorch, the package would need another version than the remedy names.
  Problem&
  add(std::string cause,
      const std::string& package,
      std::string summary,
      std::vector<Remedy> remedies)
  {
    m_found.push_back({.cause = std::move(cause),
                       .summary = std::move(summary),
                       .outlook = Outlook::partly,
                       .remedies = std::move(remedies),
                       .is_of_this_pytorch = true,
                       .subject = package});
    return m_found.back();
  }

  void
  check_pins()
  {
    for (const Pin& pin : m_catalog.pins) {
      // A pin for a processor holds only where that is known to lack the feature.
      std::optional<Strings> features;
      if (m_machine.lacks_cpu_feature(pin.without_cpu)) {
        features = m_machine.cpu_features;
      }
      const InstalledPackage* package = find_package(m_facts.visible, pin.package);
      const auto version =
        package == nullptr ? std::nullopt : Version::parse_prefix(package->version);
      if (!version || !pin.applies(*m_torch, m_machine.os, features) || pin.version.allows(*version)
          || is_told(pin.package)) {
        continue;
      }
      const std::string wanted = pin.package + pin.version.text();
      Problem& problem =
        add("package-too-new",
            pin.package,
            fmt::format(
              "Parts of this PyTorch need {}, and {} is installed.", wanted, package->version),
            {ChangePackages{{wanted}}});
      if (!pin.without_cpu.empty()) {
        problem.cause = "numpy-needs-newer-cpu";
        problem.summary = fmt::format("{} needs {}, which this processor lacks.",
                                      package_title(*package),
                                      to_upper(pin.without_cpu));
        problem.outlook = Outlook::will_not_work;
      } else if (pin.package == "numpy") {
        problem.cause = "numpy-2-abi";
        problem.summary += " Programs stop with \"Numpy is not available\".";
      } else {
        problem.outlook = Outlook::should_work;
      }
    }
  }

  std::optional<Version>
  matching(const std::string& companion) const
  {
    const Release* release = m_catalog.release(*m_torch);
    if (release == nullptr || !release->companions.contains(companion)) {
      return std::nullopt;
    }
    return release->companions.at(companion);
  }

  void
  add_companion_fault(const std::string& name, std::string summary)
  {
    const auto version = matching(name);
    add("companion-mismatch",
        name,
        std::move(summary),
        {ChangePackages{{version ? fmt::format("{}=={}", name, *version) : name}}});
  }

  void
  check_companions()
  {
    for (const std::string& name : m_catalog.packages.companions) {
      const InstalledPackage* package = find_package(m_facts.visible, name);
      if (package == nullptr) {
        continue;
      }
      const auto version = Version::parse_prefix(package->version);
      const auto cuda = cuda_in_label(package->version);
      const auto fitting = matching(name);
      std::string fault;
      if (fitting && version && version->series() != fitting->series()) {
        fault = fmt::format(
          "is for another PyTorch than {}, which goes with {} {}", *m_torch, name, *fitting);
      } else if (m_build.cuda && package->version.ends_with("+cpu")) {
        fault = "is a build for the CPU only, beside a PyTorch for CUDA";
      } else if (m_build.cuda && cuda && cuda->part(0) != m_build.cuda->part(0)) {
        fault = fmt::format("is for CUDA {}, and PyTorch for {}", *cuda, *m_build.cuda);
      }
      if (!fault.empty()) {
        add_companion_fault(name, fmt::format("{} {}.", package_title(*package), fault));
      }
    }
  }

  // Another PyTorch where the card can have one, or else another version of the package.
  static std::vector<Remedy>
  either_moves(const std::string& torch, std::string requirement)
  {
    std::vector<Remedy> remedies = {ChangePackages{{std::move(requirement)}}};
    if (const auto needed = VersionSpec::parse(torch)) {
      remedies.insert(remedies.begin(), ReplaceTorch{*needed});
    }
    return remedies;
  }

  void
  check_import_floors()
  {
    for (const auto& [package, needed] : m_facts.floors) {
      if (needed <= *m_torch) {
        continue;
      }
      const InstallRules rules = or_throw(load_install_rules());
      const PackageBound* bound = rules.bound_on(package.name, *m_torch);
      add("library-needs-newer-torch",
          package.name,
          fmt::format("{} refuses any PyTorch before {}, and this is {}.",
                      package_title(package),
                      needed,
                      *m_torch),
          either_moves(">=" + needed.text(),
                       bound != nullptr ? bound->requirement()
                                        : package.name + "<" + package.version));
    }
  }

  void
  check_settings()
  {
    std::map<std::string, std::string> versions;
    for (const InstalledPackage& package : m_facts.visible) {
      versions.emplace(package.name, package.version);
    }
    const InstallRules rules = or_throw(load_install_rules());
    for (const NeededSetting* setting : rules.settings_for(*m_torch, versions)) {
      if (!m_launch.holds(setting->name, setting->value)) {
        add("setting-missing",
            setting->package,
            fmt::format("{} {} needs {} beside this PyTorch: without it {}.",
                        setting->package,
                        versions.at(setting->package),
                        setting->name,
                        setting->why),
            {SetLaunch{setting->name, setting->value}});
      }
    }
  }

  // Of two packages that own one file, how much reason there is to keep this one.
  int
  claim_of(const std::string& name) const
  {
    const bool is_pytorchs = belongs_to_pytorch(name) && has(m_facts.needed_by_pytorch, name);
    return is_pytorchs || name.ends_with("-gpu") ? 1 : 0;
  }

  void
  check_shared_files()
  {
    for (const SharedFile& shared : m_facts.shared) {
      std::string kept = shared.first.name;
      std::string other = shared.second.name;
      if (claim_of(other) > claim_of(kept)) {
        std::swap(kept, other);
      }
      Problem& problem =
        add("file-has-two-owners",
            other,
            fmt::format("{} and {} both own {}, so one has overwritten the other's.",
                        package_title(shared.first),
                        package_title(shared.second),
                        shared.file.filename()),
            {ChangePackages{.removed = {other}, .reinstalled = {kept}}});
      if (claim_of(kept) != claim_of(other)) {
        continue;
      }
      problem.remedies = {ByHand{"Remove both, then install only the one that is wanted."}};
      if (m_torch && belongs_to_pytorch(kept)) {
        problem.remedies = {ReplaceTorch{.is_damaged = true}};
      } else if (claim_of(kept) == 0) {
        problem.outlook = Outlook::should_work;
      }
    }
  }

  Remedy
  serving_build(const InstalledPackage& installed) const
  {
    const std::string& package = installed.name;
    if (const ExtensionRules extensions = read_extension_rules();
        m_torch && extensions.find(package, installed.version) != nullptr) {
      if (const auto need =
            extensions.unmet_need(package, installed.version, *oldest_gpu(m_machine)->arch)) {
        return ByHand{fmt::format(
          "Its source needs compute capability {}, so compiling it would not help.", *need)};
      }
      return ChangePackages{.reinstalled = {package}};
    }
    const PackageSupport support =
      or_throw(build_serving(m_catalog, m_machine, package, m_torch, m_build.cuda));
    if (support.answer == PackageSupport::Answer::serves) {
      return ChangePackages{.wanted = {support.requirement},
                            .removed = support.package == package ? Strings() : Strings{package}};
    }
    return ByHand{support.answer == PackageSupport::Answer::none
                    ? std::string(trim(support.reason + " " + support.on_processor))
                    : "Another PyTorch would not change that."};
  }

  void
  check_device_code()
  {
    for (const PackageCode& code : m_facts.code) {
      const std::string title = package_title(code.package);
      if (!code.unreadable.empty()) {
        m_found.push_back({"package-unreadable",
                           fmt::format("{} was not judged in full: {}", title, code.unreadable)});
      }
      if (code.verdict == Verdict::partial) {
        m_found.push_back(
          {"package-lacks-code",
           fmt::format("Some kernels of {} are for other cards only; `oldflame inspect` shows "
                       "which.",
                       title)});
      } else if (code.verdict == Verdict::no) {
        add("package-lacks-code",
            code.package.name,
            fmt::format("{} {}.", title, code.misfit),
            {serving_build(code.package)})
          .outlook = m_torch ? Outlook::partly : Outlook::will_not_work;
      }
    }
  }

  void
  check_libraries()
  {
    for (const auto& [package, file] : m_facts.without_library) {
      if (!is_told(package.name)) {
        add("package-lacks-library",
            package.name,
            fmt::format(
              "{} will not find {}, which it needs for the card.", package_title(package), file),
            {ChangePackages{{package.name}}});
      }
    }
  }

  // Lived-in environments have many that do no harm, so only those about PyTorch count against it.
  void
  check_requirements()
  {
    constexpr size_t k_most_listed = 3;
    Strings others;
    for (const UnmetRequirement& need : m_facts.unmet) {
      const std::string& name = need.requirement.name;
      if (is_told(need.package) || is_told(name)) {
        continue;
      }
      const std::string clause =
        fmt::format("{} {} needs {}, {}",
                    need.package,
                    need.version,
                    need.requirement.text(),
                    need.installed.empty() ? "which is not installed" : "not " + need.installed);
      if (name == "torch" && m_torch && has(m_catalog.packages.companions, need.package)) {
        add_companion_fault(need.package, clause + ".");
      } else if (name == "torch" && m_torch) {
        add("package-rejects-pytorch",
            need.package,
            clause + ".",
            either_moves(need.requirement.specifier, need.package));
      } else if (need.package == "torch" && need.installed.empty() && !belongs_to_pytorch(name)) {
        add("requirement-unmet", name, clause + ".", {ChangePackages{{need.requirement.text()}}});
      } else {
        others.push_back(clause);
      }
    }
    if (others.size() > k_most_listed) {
      const size_t more = others.size() - k_most_listed;
      others.resize(k_most_listed);
      others.push_back(fmt::format("and {} more, which `pip check` lists", more));
    }
    if (!others.empty()) {
      m_found.push_back({"requirement-unmet", "Unmet requirements: " + join(others, "; ") + "."});
    }
  }

  const Catalog& m_catalog;
  const Machine& m_machine;
  const TorchBuild& m_build;
  const PackageFacts& m_facts;
  const LaunchState& m_launch;
  std::optional<Version> m_torch;
  Problems m_found;
};

} // namespace

Problems
package_problems(const Catalog& catalog, const Situation& situation)
{
  return PackageChecker(catalog, situation).check();
}

} // namespace oldflame

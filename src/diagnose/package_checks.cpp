#include "diagnose/package_checks.hpp"

#include "base/pattern.hpp"
#include "catalog/errors.hpp"
#include "diagnose/library_advice.hpp"
#include "examine/package_files.hpp"
#include "python/requirements.hpp"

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
  PackageChecker(const Catalog& catalog, const Machine& machine, const PythonReport& report)
    : m_catalog(catalog), m_machine(machine), m_report(report), m_site(site_of(*report.python)),
      m_packages(packages_of(*report.python)), m_torch(Version::parse_prefix(report.torch.version))
  {
  }

  Result<std::vector<Finding>>
  check()
  {
    TRY(require_readable(m_report.place, m_report.python->site_packages));
    TRY_ASSIGN(const auto owned, owned_libraries(m_packages));
    if (m_torch) {
      check_whole(owned);
      check_pins();
      check_companions();
      TRY(check_imports());
    }
    check_shared_files(owned);
    TRY(check_device_code(owned));
    TRY(check_requirements());
    return std::move(m_findings);
  }

private:
  bool
  belongs_to_pytorch(const std::string& name) const
  {
    const PackageNames& names = m_catalog.packages;
    return has(names.pytorch, name) || has(names.companions, name) || names.is_library(name);
  }

  std::string
  install(const Strings& arguments) const
  {
    return pip_command(m_site, "install", arguments);
  }

  // pip writes a package's record last, and virus scanners take libraries away.
  void
  check_whole(const std::vector<OwnedLibraries>& owned)
  {
    const Path home = m_report.torch_folder.parent_path();
    const bool is_recorded = std::ranges::any_of(m_packages, [&](const InstalledPackage& package) {
      return has(m_catalog.packages.pytorch, package.name);
    });
    if (!is_recorded && home == m_report.python->site_packages) {
      m_findings.push_back({.cause = "install-incomplete",
                            .summary = "PyTorch is only partly installed: pip has no record of it.",
                            .outlook = Outlook::will_not_work,
                            .wants_route = true});
    }
    for (const OwnedLibraries& entry : owned) {
      const auto gone = has(m_catalog.packages.pytorch, entry.package->name)
                          ? std::ranges::find_if_not(entry.files, is_file)
                          : entry.files.end();
      if (gone != entry.files.end() && contains(to_text(gone->filename()), "torch_")) {
        m_findings.push_back(
          {.cause = "install-incomplete",
           .summary = fmt::format("PyTorch has lost its file {}.", gone->filename()),
           .outlook = Outlook::will_not_work,
           .wants_route = true});
      }
    }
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
      const InstalledPackage* package = find_package(m_packages, pin.package);
      const auto version =
        package == nullptr ? std::nullopt : Version::parse_prefix(package->version);
      if (!version || !pin.applies(*m_torch, m_machine.os, features) || pin.version.allows(*version)
          || has(m_told, pin.package)) {
        continue;
      }
      m_told.push_back(pin.package);
      const std::string wanted = pin.package + pin.version.text();
      Finding finding = {
        .cause = "package-too-new",
        .summary = fmt::format(
          "Parts of this PyTorch need {}, and {} is installed.", wanted, package->version),
        .fix = install({wanted})};
      if (!pin.without_cpu.empty()) {
        finding.cause = "numpy-needs-newer-cpu";
        finding.summary = fmt::format("{} needs {}, which this processor lacks.",
                                      package_title(*package),
                                      to_upper(pin.without_cpu));
        finding.outlook = Outlook::will_not_work;
        finding.is_fixable = true;
      } else if (pin.package == "numpy") {
        finding.cause = "numpy-2-abi";
        finding.summary += " Programs stop with \"Numpy is not available\".";
        finding.outlook = Outlook::partly;
        finding.is_fixable = true;
      }
      m_findings.push_back(std::move(finding));
    }
  }

  void
  check_companions()
  {
    const Release* release = m_catalog.release(*m_torch);
    for (const std::string& name : m_catalog.packages.companions) {
      const InstalledPackage* package = find_package(m_packages, name);
      if (package == nullptr) {
        continue;
      }
      const auto version = Version::parse_prefix(package->version);
      const auto cuda = cuda_in_label(package->version);
      std::string fault;
      if (release != nullptr && release->companions.contains(name) && version
          && version->series() != release->companions.at(name).series()) {
        fault = fmt::format("is for another PyTorch than {}, which goes with {} {}",
                            *m_torch,
                            name,
                            release->companions.at(name));
      } else if (m_report.torch.cuda && package->version.ends_with("+cpu")) {
        fault = "is a build for the CPU only, beside a PyTorch for CUDA";
      } else if (m_report.torch.cuda && cuda && cuda->part(0) != m_report.torch.cuda->part(0)) {
        fault = fmt::format("is for CUDA {}, and PyTorch for {}", *cuda, *m_report.torch.cuda);
      }
      if (!fault.empty()) {
        add_companion_fault(name, fmt::format("{} {}.", package_title(*package), fault));
      }
    }
  }

  void
  add_companion_fault(const std::string& name, std::string summary)
  {
    m_told.push_back(name);
    m_findings.push_back({.cause = "companion-mismatch",
                          .summary = std::move(summary),
                          .outlook = Outlook::partly,
                          .wants_route = true});
  }

  Result<>
  check_imports()
  {
    TRY_ASSIGN(const auto checks, load_import_checks());
    for (const ImportCheck& check : checks) {
      const InstalledPackage* package = find_package(m_packages, check.package);
      const Path file =
        package == nullptr ? Path() : package->record.parent_path().parent_path() / check.file;
      if (package == nullptr || !is_file(file)) {
        continue;
      }
      TRY_ASSIGN(const std::string source, read_file(file));
      TRY_ASSIGN(const auto needed,
                 catching([&] { return Version::parse(Pattern(check.pattern).group(source)); }));
      if (!needed || needed <= m_torch) {
        continue;
      }
      const auto working = check.version_for(*m_torch);
      m_told.push_back(check.package);
      m_findings.push_back(
        {.cause = "library-needs-newer-torch",
         .summary = fmt::format("{} refuses any PyTorch before {}, and this is {}. It needs an "
                                "older version of itself.",
                                package_title(*package),
                                *needed,
                                *m_torch),
         .fix = working ? install({fmt::format("{}=={}", check.package, *working)}) : "",
         .outlook = Outlook::partly});
    }
    return {};
  }

  void
  check_shared_files(const std::vector<OwnedLibraries>& owned)
  {
    for (const SharedFile& shared : shared_files(owned)) {
      const std::string& name = shared.first.name;
      const bool is_pytorchs = belongs_to_pytorch(name) && m_torch;
      const bool matters =
        is_pytorchs || name.ends_with("-gpu") || shared.second.name.ends_with("-gpu");
      Finding finding = {.cause = "file-has-two-owners",
                         .summary =
                           fmt::format("{} and {} both own {}, so one has overwritten the other's.",
                                       package_title(shared.first),
                                       package_title(shared.second),
                                       shared.file.filename()),
                         .outlook = matters ? Outlook::partly : Outlook::should_work,
                         .wants_route = is_pytorchs};
      if (!is_pytorchs) {
        finding.summary += " Remove both, then install only the one that is wanted.";
        finding.fix = pip_command(m_site, "uninstall", {name, shared.second.name});
      }
      m_findings.push_back(std::move(finding));
    }
  }

  Result<>
  check_device_code(const std::vector<OwnedLibraries>& owned)
  {
    TRY_ASSIGN(const auto all, other_device_code(m_catalog, m_machine, owned, m_report.torch.cuda));
    for (const PackageCode& code : all) {
      const std::string title = package_title(code.package);
      if (!code.unreadable.empty()) {
        m_findings.push_back(
          {"package-unreadable",
           fmt::format("{} was not judged in full: {}", title, code.unreadable)});
      }
      if (code.verdict == Verdict::partial) {
        m_findings.push_back(
          {"package-lacks-code",
           fmt::format("Some kernels of {} are for other cards only; `oldflame inspect` shows "
                       "which.",
                       title)});
      } else if (code.verdict == Verdict::no) {
        TRY_ASSIGN(
          const auto other,
          serving_version(m_catalog, m_machine, m_site, code.package.name, m_report.torch.cuda));
        m_findings.push_back(
          {.cause = "package-lacks-code",
           .summary = fmt::format("{} {}. {}",
                                  title,
                                  code.misfit,
                                  other ? other->text : "Another PyTorch would not change that."),
           .fix = other ? other->command : "",
           .outlook = m_torch ? Outlook::partly : Outlook::will_not_work,
           .is_fixable = other && !other->command.empty()});
      }
    }
    return {};
  }

  // Lived-in environments have many that do no harm, so only those about PyTorch count against it.
  Result<>
  check_requirements()
  {
    constexpr size_t k_most_listed = 3;
    TRY_ASSIGN(const auto unmet, unmet_requirements(m_packages, m_report.python->markers));
    Strings others;
    for (const UnmetRequirement& need : unmet) {
      const std::string& name = need.requirement.name;
      if (has(m_told, need.package) || has(m_told, name)) {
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
        m_findings.push_back(
          {.cause = "package-rejects-pytorch",
           .summary = clause + ". Install a version of it that is for this PyTorch.",
           .fix = install({need.package, fmt::format("torch=={}", *m_torch)}),
           .outlook = Outlook::partly});
      } else if (need.package == "torch" && need.installed.empty() && !belongs_to_pytorch(name)) {
        m_findings.push_back({.cause = "requirement-unmet",
                              .summary = clause + ".",
                              .fix = install({need.requirement.text()}),
                              .outlook = Outlook::partly});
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
      m_findings.push_back(
        {"requirement-unmet", "Unmet requirements: " + join(others, "; ") + "."});
    }
    return {};
  }

  const Catalog& m_catalog;
  const Machine& m_machine;
  const PythonReport& m_report;
  Site m_site;
  std::vector<InstalledPackage> m_packages;
  std::optional<Version> m_torch;
  Strings m_told; // packages that already have a finding
  std::vector<Finding> m_findings;
};

} // namespace

Result<std::vector<Finding>>
check_packages(const Catalog& catalog, const Machine& machine, const PythonReport& report)
{
  return PackageChecker(catalog, machine, report).check();
}

} // namespace oldflame

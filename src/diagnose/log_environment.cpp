#include "diagnose/log_environment.hpp"

#include "base/files.hpp"
#include "diagnose/doctor_findings.hpp"
#include "diagnose/log_site.hpp"
#include "examine/package_files.hpp"
#include "machine/applications.hpp"

namespace oldflame {
namespace {

Path
site_packages_under(const Path& prefix)
{
  for (const Path& folder : list_folders(prefix / "lib")) {
    if (is_folder(folder / "site-packages")) {
      return folder / "site-packages";
    }
  }
  return prefix / "Lib" / "site-packages";
}

// As much of it as its files tell. A log may be anyone's, so its Python is not asked.
std::optional<Interpreter>
logged_python(const LogScan& scan, const Site& site)
{
  const bool may_be_here =
    site.os == host_os()
    && (site.kind == Site::Kind::environment || site.kind == Site::Kind::system);
  const LoggedEnvironment* logged = environment_in(scan);
  if (!may_be_here || (logged == nullptr && site.python.empty())) {
    return std::nullopt;
  }
  Interpreter python;
  python.prefix = to_path(logged == nullptr ? site.folder : logged->prefix);
  // On Windows, two slashes would reach out to another computer.
  if (!python.prefix.is_absolute() || to_portable_text(python.prefix).starts_with("//")) {
    return std::nullopt;
  }
  python.site_packages =
    logged == nullptr ? site_packages_under(python.prefix) : to_path(logged->site_packages);
  if (!is_folder(python.site_packages)) {
    return std::nullopt;
  }
  python.import_path = {python.site_packages};
  python.is_conda = is_folder(python.prefix / "conda-meta");
  python.belongs_to_system = site.kind == Site::Kind::system;
  python.executable = to_path(site.python);
  if (!python.belongs_to_system) {
    python.executable = python_in(python.prefix).value_or(python.executable);
  }
  python.has_pip = python.belongs_to_system || is_folder(python.site_packages / "pip");
  return python;
}

// For a log that names no place, and is from this machine as far as anything shows.
Result<std::optional<Interpreter>>
likely_python(const Machine& machine, const Site& site, Strings& notes)
{
  if (machine.described || machine.gpus.empty() || site.kind != Site::Kind::unknown) {
    return std::nullopt;
  }
  const auto current = current_python().and_then([](const std::optional<Path>& path) {
    return path ? query_python(*path).map([](auto python) { return std::optional(python); })
                : Result<std::optional<Interpreter>>();
  });
  TRY(check_interrupt());
  if (!current) {
    notes.push_back("The environment here was passed over: " + current.error().message);
    return std::nullopt;
  }
  if (*current || !site.application.empty()) {
    return *current;
  }
  // With several, a guess could send the user to the wrong one.
  auto pythons = find_pythons();
  std::erase_if(pythons, [](const Interpreter& python) { return !find_torch(python); });
  if (pythons.size() != 1) {
    return std::nullopt;
  }
  return pythons.front();
}

void
add_build_facts(const TorchBuild& build, Facts& facts)
{
  facts.set("running_torch", build.version);
  if (build.cuda) {
    facts.set("torch_cuda", build.cuda->text());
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
}

Result<>
add_package_facts(const Catalog& catalog,
                  const Machine& machine,
                  const Interpreter& python,
                  Facts& facts)
{
  const auto packages = packages_of(python);
  if (const InstalledPackage* numpy = find_package(packages, "numpy")) {
    facts.set("numpy", numpy->version);
  }
  TRY_ASSIGN(const auto owned, owned_libraries(packages));
  TRY_ASSIGN(const auto others,
             other_device_code(catalog, machine, owned, Version::parse(facts.text("torch_cuda"))));
  Strings lacking;
  for (const PackageCode& code : others) {
    if (code.verdict == Verdict::no) {
      lacking.push_back(
        fmt::format("{} {} {}.", code.package.name, code.package.version, code.misfit));
    }
  }
  if (!lacking.empty()) {
    facts.set("lacking_packages", join(lacking, " "));
  }
  return {};
}

void
add_session_facts(const Machine& machine, Facts& facts)
{
  if (machine.described) {
    return;
  }
  if (is_ptx_forced()) {
    facts.set("ptx_forced");
  }
  if (machine.hides_all_gpus()) {
    facts.set("cards_hidden");
  }
  if (machine.cuda_fault) {
    facts.set("cuda_fault", machine.cuda_fault->text);
  }
  if (!machine.gpus.empty()) {
    facts.set(std::ranges::any_of(machine.gpus, &Gpu::driven) ? "card_driven" : "card_undriven");
  }
}

} // namespace

Result<Interpreter>
python_of(const Path& folder)
{
  const Path path = absolute_path(folder);
  if (is_folder(path) && !python_in(path)) {
    TRY_ASSIGN(const auto applications, find_applications(path));
    if (applications.size() == 1 && !applications[0].python.empty()) {
      return query_python(applications[0].python);
    }
  }
  return query_python(path);
}

Result<>
add_environment_facts(const Catalog& catalog,
                      const LogScan& scan,
                      const std::optional<Interpreter>& named,
                      Explanation& explanation,
                      Facts& facts)
{
  const Machine& machine = explanation.machine;
  Site& site = explanation.site;
  add_session_facts(machine, facts);
  std::optional<Interpreter> python = named ? named : logged_python(scan, site);
  const bool is_guess = !python;
  if (is_guess && (scan.first_error || !scan.matches.empty())) {
    TRY_ASSIGN(python, likely_python(machine, site, explanation.notes));
  }
  const std::string logged = facts.text("running_torch");
  if (!logged.empty()) {
    add_build_facts(look_up_torch(catalog, machine, logged), facts);
  }
  if (!python) {
    return {};
  }

  TRY_ASSIGN(const PythonReport report, examine_python(catalog, *python, machine));
  const std::string& installed = report.torch.version;
  const bool has_changed = !logged.empty() && !installed.starts_with(logged);
  if (is_guess && has_changed) {
    return {};
  }
  const std::string application = site.application;
  site = site_of(*python);
  site.application = application;
  if (has_changed) {
    explanation.notes.push_back(fmt::format("The log is from PyTorch {}, but {} now has {}.",
                                            logged,
                                            python->prefix,
                                            installed.empty() ? "none" : installed));
    return {};
  }
  explanation.notes.push_back(
    is_guess ? fmt::format(
      "The log names no environment, so this goes by {}; --venv names another.", python->prefix)
             : fmt::format("This goes by the files in {} too.", python->prefix));
  if (!report.unreadable.empty()) {
    explanation.notes.push_back("Its PyTorch cannot be read: " + report.unreadable);
  } else if (!installed.empty()) {
    add_build_facts(report.torch, facts);
  }
  if (!report.missing.empty()) {
    facts.set("missing", join(report.missing, "; "));
  }
  return add_package_facts(catalog, machine, *python, facts);
}

} // namespace oldflame

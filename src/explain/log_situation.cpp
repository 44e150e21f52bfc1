#include "explain/log_situation.hpp"

#include "base/files.hpp"
#include "logs/log_site.hpp"
#include "machine/identify.hpp"

namespace oldflame {
namespace {

bool
has_choice(const Gpu& gpu, Arch arch)
{
  return std::ranges::find(gpu.choices, arch, &ChipChoice::arch) != gpu.choices.end();
}

// An error is worth explaining even where a name, like GT 710, covers several chips.
void
assume_newest_chips(Machine& machine, Strings& notes)
{
  for (Gpu& gpu : machine.gpus) {
    if (!gpu.arch && !gpu.choices.empty()) {
      const ChipChoice& newest = *std::ranges::max_element(gpu.choices, {}, &ChipChoice::arch);
      gpu.arch = newest.arch;
      notes.push_back(
        fmt::format("The {} was sold with several chips, and this assumes the newest, of compute "
                    "capability {}. On its machine, `oldflame doctor` tells which it is.",
                    gpu.name,
                    newest.arch));
    }
  }
}

Machine
with_what_was_said(Machine machine, const Description& said, const Machine& given)
{
  if (!said.os.empty() || !said.file.empty()) {
    machine.os = given.os;
    machine.os_version = given.os_version;
  }
  if (!said.gpus.empty() || !said.file.empty()) {
    const Gpu* logged = oldest_gpu(machine);
    const auto logged_arch = logged == nullptr ? std::nullopt : logged->arch;
    machine.gpus = given.gpus;
    machine.jetson = given.jetson;
    for (Gpu& gpu : machine.gpus) {
      if (logged_arch && has_choice(gpu, *logged_arch)) {
        gpu.arch = logged_arch;
      }
    }
  }
  if (!said.driver.empty() || !said.file.empty()) {
    machine.driver = given.driver;
  }
  if (given.python) {
    machine.python = given.python;
  }
  return machine;
}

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

// By the folder of its packages, its settings, or its library on Windows.
std::optional<Version>
version_in_files(const Interpreter& python)
{
  static const Pattern k_minor(
    R"(python3\.(\d+)t?/\w+-packages|version(?:_info)? = 3\.(\d+)|python3(\d+)\.dll)");
  std::string clues = to_portable_text(python.site_packages) + "\n"
                      + read_file(python.prefix / "pyvenv.cfg", 1U << 16).value_or("");
  for (const DirectoryEntry& entry :
       read_directory(python.prefix).value_or(std::vector<DirectoryEntry>())) {
    clues += "\n" + entry.name;
  }
  const auto groups = k_minor.find(clues);
  if (groups.empty()) {
    return std::nullopt;
  }
  return Version::parse(fmt::format("3.{}{}{}", groups[1], groups[2], groups[3]));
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
  const auto version = version_in_files(python);
  if (!version) {
    return std::nullopt;
  }
  python.version = *version;
  python.markers = {{"sys_platform", site.os == Os::windows ? "win32" : "linux"},
                    {"platform_system", std::string(os_title(site.os))},
                    {"platform_machine", site.os == Os::windows ? "AMD64" : "x86_64"},
                    {"python_version", version->text()}};
  python.base_prefix = python.prefix;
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

Result<Located>
place_of(const Log& log,
         const Site& site,
         const Described& described,
         const Whereabouts& whereabouts,
         Strings& notes)
{
  if (whereabouts.named || described.interpreter) {
    return locate(whereabouts, described);
  }
  if (const auto python = logged_python(log.scan, site)) {
    const auto owners = find_applications(python->executable);
    return Located{.application = owners && !owners->empty() ? owners->front() : Application(),
                   .python = python};
  }
  const bool names_a_place = site.kind != Site::Kind::unknown && site.kind != Site::Kind::packaged;
  if (names_a_place || (!log.scan.first_error && log.scan.matches.empty())) {
    return Located();
  }
  auto located = locate(whereabouts, described);
  TRY(check_interrupt());
  // A Python that does not start may be just what the log is about, but a guess between two is not.
  if (!located
      && find_applications(current_directory()).value_or(std::vector<Application>()).size() > 1) {
    return located;
  }
  if (!located) {
    notes.push_back("The environment here was passed over: " + located.error().message);
    return Located();
  }
  if (site.kind == Site::Kind::packaged && located->frozen.empty()) {
    return Located();
  }
  located->is_guess = true;
  return located;
}

} // namespace

Result<Situation>
stated_situation(const Catalog& catalog, const Log& log, Machine machine)
{
  Described described;
  described.machine = std::move(machine);
  described.torch = log.facts.text("running_torch");
  TRY(recognise_jetson(described.machine));
  TRY_ASSIGN(Situation situation, examine(catalog, described, {}));
  situation.site =
    site_in(log.scan, log.facts, application_in(log.rules, log.scan), described.machine.os);
  if (!described.machine.jetson.empty()) {
    situation.site.kind = Site::Kind::jetson;
  }
  return situation;
}

Result<Situation>
situation_of(const Catalog& catalog,
             const Log& log,
             const Description& said,
             Whereabouts whereabouts,
             Strings& notes)
{
  TRY_ASSIGN(Described described, resolve_description(catalog, said));
  Machine machine =
    with_what_was_said(machine_in(catalog, log, described.machine), said, described.machine);
  assume_newest_chips(machine, notes);
  TRY_ASSIGN(Situation stated, stated_situation(catalog, log, machine));
  const bool names_another_card =
    machine.described && !described.machine.described && !machine.gpus.empty();
  whereabouts.is_elsewhere =
    whereabouts.is_elsewhere || machine.os != host_os() || names_another_card;
  if (machine.described || machine.gpus.empty() || !stated.site.application.empty()) {
    whereabouts.last_resort = Whereabouts::LastResort::none;
  }
  described.machine = stated.machine;
  described.torch.clear();
  TRY_ASSIGN(const Located located, place_of(log, stated.site, described, whereabouts, notes));
  if (!located.python && located.frozen.empty()) {
    return stated;
  }

  TRY_ASSIGN(Situation found, examine(catalog, described, located));
  found.site.application = stated.site.application;
  const std::string& logged = stated.torch().version;
  const std::string& installed = found.torch().version;
  const Path& place = found.report->place;
  if (located.is_guess && installed.empty() && found.packages.code.empty()) {
    return stated; // nothing there uses the card
  }
  if (installed.starts_with(logged)) {
    notes.push_back(
      located.is_guess ? fmt::format(
        "The log names no environment, so this goes by {}; --venv names another.", place)
                       : fmt::format("This goes by the files in {} too.", place));
    return found;
  }
  if (!located.is_guess) {
    stated.site = found.site;
    notes.push_back(fmt::format("The log is from PyTorch {}, but {} now has {}.",
                                logged,
                                place,
                                installed.empty() ? "none" : installed));
  }
  return stated;
}

} // namespace oldflame

#include "installer/installer.hpp"

#include "archive/zip_writer.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"
#include "base/temporary_folder.hpp"
#include "base/url.hpp"
#include "installer/origins.hpp"
#include "installer/uv.hpp"
#include "python/environment.hpp"
#include "python/requirements_file.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

constexpr int k_tries_of_a_cut_download = 3;
constexpr uint64_t k_longest_log = uint64_t{4} << 20;

Result<>
append_to_log(std::string_view text)
{
  const Path log = Installer::log_file();
  TRY(make_directories(log.parent_path()));
  if (file_status(log).size > k_longest_log) {
    TRY(remove_entry(log));
  }
  TRY_ASSIGN(File file, File::open(log, File::Mode::update));
  return file.write_at(file_status(log).size, as_bytes(without_passwords(text)));
}

// " + numpy==1.26.4", or " + torch @ file:///.../torch-2.0.1-....whl".
std::vector<ResolvedPackage>
read_uv_dry_run(std::string_view output)
{
  static const Pattern k_change(R"(^ [+~] ([\w.-]+)(?:==(\S+))?(?: @ (\S+)| \(from (\S+)\))?)");
  std::vector<ResolvedPackage> packages;
  for (const auto line : lines(output)) {
    const auto parts = k_change.find(line);
    if (parts.empty()) {
      continue;
    }
    ResolvedPackage package = {.name = normal_name(parts[1]),
                               .version = std::string(parts[2]),
                               .url = std::string(parts[3].empty() ? parts[4] : parts[3])};
    if (const auto wheel = WheelName::parse(url_file_name(package.url))) {
      package.version = wheel->version;
    }
    packages.push_back(std::move(package));
  }
  return packages;
}

// pip's manual describes it under "Installation Report".
std::vector<ResolvedPackage>
read_pip_report(const Json& report)
{
  std::vector<ResolvedPackage> packages;
  for (const Json& row : report.at("install")) {
    ResolvedPackage package = {.name =
                                 normal_name(row.at("metadata").at("name").get<std::string>()),
                               .version = row.at("metadata").at("version"),
                               .url = ""};
    if (row.value("is_direct", false)) {
      package.url = address_in_record(row.at("download_info"));
    }
    packages.push_back(std::move(package));
  }
  return packages;
}

// Even a dry run of uv leaves a lock file in an environment, so it is shown this likeness of one.
Result<>
copy_metadata(const Interpreter& python, const Path& folder)
{
  for (const InstalledPackage& package : packages_with_linked_metadata(python)) {
    if (is_file(package.metadata) && !package.version.empty()) {
      const std::string stem = replace_all(package.name, "-", "_") + "-" + package.version;
      TRY(link_or_copy(real_path(package.metadata),
                       folder / to_path(stem + ".dist-info") / "METADATA"));
    }
  }
  return {};
}

// A wheel that has a name and a version, and nothing else.
Result<Path>
write_stand_in(const Path& folder, const std::string& package, const std::string& version)
{
  const std::string stem = fmt::format("{}-{}", replace_all(package, "-", "_"), version);
  const Path path = folder / (stem + "-py3-none-any.whl");
  TRY_ASSIGN(File file, File::open(path, File::Mode::create));
  TRY(catching([&] {
    ZipWriter writer(file);
    writer.add({.name = stem + ".dist-info/METADATA"},
               fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: {}\n", package, version));
    writer.add({.name = stem + ".dist-info/WHEEL"},
               "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    writer.add({.name = stem + ".dist-info/RECORD"}, "");
    writer.finish();
  }));
  return path;
}

// The mark makes pip read it as UTF-8, whatever the system's code page.
Result<>
write_requirements(const Path& file, const Strings& texts)
{
  return write_file(file, "\xef\xbb\xbf" + join(texts, "\n") + "\n");
}

bool
needs_uv(const Wanted& wanted)
{
  return !wanted.listed.from_named_index.empty() || wanted.listed.has_ranked_index;
}

bool
needs_pip(const Wanted& wanted)
{
  static const Pattern k_only_pip(
    R"((?m)^-e \w+\+|(?:^|@ )(?:hg|svn|bzr)\+|^--all-releases|^--only-final)");
  return !wanted.listed.build_options.empty()
         || k_only_pip.is_in(join(wanted.requirements, "\n") + "\n" + join(wanted.options, "\n"));
}

} // namespace

Wanted
Wanted::of(const RequirementList& list)
{
  return {.requirements = list.requirements,
          .constraints = list.constraints,
          .options = list.options,
          .listed = list};
}

std::string
ResolvedPackage::line() const
{
  return url.empty() ? name + "==" + version : name + " @ " + url;
}

Installer::Installer(Interpreter python, Pip pip, Progress& progress)
  : m_python(std::move(python)), m_pip(std::move(pip)), m_progress(progress)
{
}

const Pip&
Installer::pip() const
{
  return m_pip;
}

const std::optional<Path>&
Installer::uv()
{
  if (!std::exchange(m_has_looked_for_uv, true)) {
    m_uv = find_uv(m_python, m_pip, m_progress);
  }
  return m_uv;
}

bool
Installer::can_resolve()
{
  return uv() || m_pip.can_report();
}

InstallerFault
Installer::last_fault() const
{
  return m_last.fault;
}

Path
Installer::log_file()
{
  return cache_directory() / "logs" / "install.log";
}

void
Installer::log(const Command& command, std::string_view output)
{
  best_effort(append_to_log(
    fmt::format("> {} {}\n{}\n", command.program, join(command.arguments, " "), output)));
}

void
Installer::choose_for(const Wanted& wanted)
{
  if (uv() && needs_pip(wanted) && !needs_uv(wanted) && m_pip.can_report()) {
    m_uv.reset();
  }
}

bool
Installer::gives_way_to_pip(const Wanted& wanted)
{
  if (!m_uv || m_last.fault != InstallerFault::other || m_last.is_build || needs_uv(wanted)
      || !check_interrupt()) {
    return false;
  }
  m_progress.say(fmt::format("uv failed, so pip takes over. {} has the reason.", log_file()));
  m_uv.reset();
  return true;
}

// Addresses go into these and not on the command line, where other users could read a password.
Result<>
Installer::write_files(const Wanted& wanted, const Path& work)
{
  const RequirementList& listed = wanted.listed;
  RequirementList file = {.options = wanted.options};
  for (const std::string& place : m_pip.settings().list("find-links")) {
    add_place_option("--find-links", place, {Path()}, file);
  }
  Json tied = Json::array();
  for (const std::string& line : wanted.requirements) {
    const std::string key = Listed::parse(line).key();
    if (has(listed.from_named_index, key)) {
      tied.push_back(line);
    }
    // Given one hash, pip wants them all. uv checks those that it has, even before a build.
    Strings words = {line};
    if (listed.hashes.contains(key) && (uv() || !wanted.with_dependencies)) {
      append(words, listed.hashes.at(key));
    }
    if (listed.build_options.contains(key)) {
      append(words, listed.build_options.at(key));
    }
    file.requirements.push_back(join(words, " "));
  }
  append(file.options, file.requirements);
  TRY(write_requirements(work / "requirements.txt", file.options));

  Strings constraints = wanted.constraints;
  for (const auto& [name, version] : wanted.stand_ins) {
    TRY_ASSIGN(const Path wheel, write_stand_in(work, name, version));
    constraints.push_back(name + " @ " + file_url(wheel));
  }
  if (!uv()) { // the nearest that pip has
    append(constraints, listed.overrides);
    return write_requirements(work / "constraints.txt", constraints);
  }
  TRY(write_requirements(work / "constraints.txt", constraints));
  TRY(write_requirements(work / "overrides.txt", listed.overrides));
  return write_file(
    work / "pyproject.toml",
    fmt::format("[project]\nname = 'oldflame-request'\nversion = '0'\ndependencies = {}\n{}\n",
                tied.dump(),
                listed.uv_settings));
}

Command
Installer::pip_command(const Wanted& wanted, Strings arguments) const
{
  append(arguments, {"--cache-dir", to_text(cache_directory() / "pip"), "--progress-bar", "off"});
  append(arguments, {"--prefer-binary", "--no-compile", "--no-warn-script-location"});
  if (std::ranges::any_of(wanted.requirements,
                          [](const auto& line) { return line.starts_with("-e "); })) {
    arguments.emplace_back("--use-pep517"); // `setup.py develop` would write a new easy-install.pth
  }
  Command command = m_pip.command(arguments);
  command.environment["PIP_BREAK_SYSTEM_PACKAGES"] = "1"; // it is never let near them
  return command;
}

Command
Installer::uv_command(const Wanted& wanted, Strings arguments) const
{
  arguments.insert(arguments.begin(), "pip");
  append(arguments, {"--python", to_text(m_python.executable), "--break-system-packages"});
  append(arguments, {"--cache-dir", to_text(cache_directory() / "uv"), "--link-mode", "copy"});
  append(arguments, {"--color", "never"});
  if (!wanted.listed.from_named_index.empty()) {
    append(arguments, {"-r", "pyproject.toml"});
  }
  if (!wanted.listed.overrides.empty() && wanted.with_dependencies) {
    append(arguments, {"--override", "overrides.txt"});
  }
  if (m_pip.settings().is_on("no-index")) {
    arguments.emplace_back("--no-index");
  }
  Variables environment = m_pip.settings().for_uv();
  if (wanted.listed.has_ranked_index) {
    environment.erase("UV_INDEX_STRATEGY");
    environment["UV_NO_CONFIG"] = ""; // that index is in the pyproject.toml
  }
  // In a file, uv passes over these two, and lets its settings overrule the index. pip does not.
  for (const std::string& option : wanted.options) {
    const auto words = tokens(option);
    if (option == "--pre") {
      environment["UV_PRERELEASE"] = "allow";
    } else if (option.starts_with("--trusted-host ")) {
      append(arguments, {"--allow-insecure-host", std::string(words.back())});
    } else if (option.starts_with("--index-url ")) {
      environment["UV_DEFAULT_INDEX"] = words.back();
    }
  }
  return {*m_uv, arguments, environment};
}

// The files are named from `work`, where the command runs: uv splits such a path at spaces.
Result<Command>
Installer::install_command(const Wanted& wanted, const Path& work)
{
  if (!uv() && needs_uv(wanted)) {
    return failure("the project takes some packages only from an index of its own. pip cannot keep "
                   "to that, and uv, which can, does not run here or could not be fetched.");
  }
  TRY(write_files(wanted, work));
  Strings arguments = {"install", "-r", "requirements.txt", "-c", "constraints.txt"};
  if (!wanted.with_dependencies) {
    arguments.emplace_back("--no-deps");
  }
  return uv() ? uv_command(wanted, arguments) : pip_command(wanted, arguments);
}

Result<std::string>
Installer::run_logged(Command command, const Path& work)
{
  m_last = {InstallerFault::other, ""};
  command.folder = work;
  for (const char* variable : {"TMPDIR", "TEMP", "TMP"}) {
    command.environment[variable] = to_text(work);
  }
  for (int attempt = 1;; ++attempt) {
    DownloadWatcher watcher(m_progress);
    command.watch = [&](std::string_view output) {
      watcher.take(output);
      return true;
    };
    TRY_ASSIGN(Finished finished, run(command));
    m_progress.advance(0, 0);
    log(command, finished.out);
    if (finished.succeeded()) {
      return std::move(finished.out);
    }
    m_last = read_failure(finished.out);
    if (m_last.fault != InstallerFault::cut || attempt == k_tries_of_a_cut_download) {
      return failure("{}",
                     m_last.reason.empty() ? "the installer " + finished.ending() : m_last.reason);
    }
    m_progress.say("A download broke off; trying again");
  }
}

Result<std::vector<ResolvedPackage>>
Installer::resolve(const Wanted& wanted)
{
  choose_for(wanted);
  TRY_ASSIGN(const TemporaryFolder work, TemporaryFolder::create());
  TRY_ASSIGN(Command command, install_command(wanted, work.path()));
  command.arguments.emplace_back("--dry-run");
  if (uv()) {
    if (!wanted.ignores_installed) {
      TRY(copy_metadata(m_python, work.path() / "installed"));
    }
    append(command.arguments, {"--target", "installed"});
    const auto output = run_logged(command, work.path());
    if (!output && m_pip.can_report() && gives_way_to_pip(wanted)) {
      return resolve(wanted);
    }
    return output.map(read_uv_dry_run);
  }
  append(command.arguments, {"--report", "report.json", "--src", "cloned"});
  if (wanted.ignores_installed) {
    command.arguments.emplace_back("--ignore-installed");
  }
  TRY(run_logged(command, work.path()));
  TRY_ASSIGN(const std::string report, read_file(work.path() / "report.json"));
  return read_json(report, read_pip_report);
}

Result<std::vector<ResolvedPackage>>
Installer::resolve_for(const Wanted& wanted, Os os, const Version& python)
{
  if (!uv()) {
    return failure("choosing versions for another machine takes the program uv, which does not run "
                   "here or could not be fetched");
  }
  TRY_ASSIGN(const TemporaryFolder work, TemporaryFolder::create());
  TRY_ASSIGN(Command command, install_command(wanted, work.path()));
  append(command.arguments, {"--dry-run", "--target", "installed"});
  append(command.arguments,
         {"--python-version", python.text(), "--python-platform", std::string(os_id(os))});
  const auto output = run_logged(command, work.path());
  if (!output && m_last.fault == InstallerFault::conflict) {
    return refusal("{}", output.error().message);
  }
  return output.map(read_uv_dry_run);
}

Result<>
Installer::stage(const Wanted& wanted, const Path& folder)
{
  choose_for(wanted);
  TRY_ASSIGN(const TemporaryFolder work, TemporaryFolder::create());
  TRY_ASSIGN(Command command, install_command(wanted, work.path()));
  append(command.arguments, {"--prefix", to_text(folder)});
  if (!uv()) { // without the first, it would uninstall what it replaces
    append(command.arguments,
           {"--ignore-installed", "--src", to_text(m_python.prefix / k_clones_folder)});
  }
  const auto output = run_logged(command, work.path());
  if (!output && gives_way_to_pip(wanted)) {
    TRY(remove_tree(folder));
    return stage(wanted, folder);
  }
  TRY(output);
  return {};
}

Result<>
Installer::download(const std::string& requirement, const std::string& index, const Path& folder)
{
  TRY_ASSIGN(const TemporaryFolder work, TemporaryFolder::create());
  Strings arguments = {"download", requirement, "--no-deps", "--only-binary", ":all:"};
  append(arguments, {"--no-cache-dir", "--progress-bar", "off", "--dest", "saved"});
  Command command = m_pip.command(arguments, index.empty());
  if (!index.empty()) { // a flat mirror lists its files on the folder's own page
    command.environment["PIP_INDEX_URL"] = index;
    command.environment["PIP_FIND_LINKS"] = index + "/";
  }
  TRY(run_logged(command, work.path()));
  TRY(make_directories(folder));
  for (const auto& entry : list_directory(work.path() / "saved")) {
    TRY(move_file(work.path() / "saved" / to_path(entry.name), folder / to_path(entry.name)));
  }
  return {};
}

} // namespace oldflame

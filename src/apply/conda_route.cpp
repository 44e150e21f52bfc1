#include "apply/conda_route.hpp"

#include "apply/conda_pins.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "installer/conda.hpp"
#include "installer/installer.hpp"
#include "journal/conda_history.hpp"
#include "python/wheel.hpp"
#include "store/conda_client.hpp"

namespace oldflame {
namespace {

constexpr std::string_view k_conda_is_silent = "This can take a while, and shows no progress.";

// All that conda-forge's packages put at the top of an environment on Linux.
Strings
conda_entries()
{
  return {"bin",
          "compiler_compat",
          "conda-meta",
          "etc",
          "include",
          "lib",
          "lib64",
          "libexec",
          "man",
          "sbin",
          "share",
          "ssl",
          "targets",
          "x86_64-conda-linux-gnu",
          "x86_64-conda_cos6-linux-gnu",
          "x86_64-conda_cos7-linux-gnu",
          ".messages.txt"};
}

struct CondaChanges
{
  Strings packages;
  Strings new_folders; // of the added ones in conda's cache: NAME-VERSION-BUILD
};

CondaChanges
read_conda_dry_run(const Json& answer)
{
  CondaChanges changes;
  const Json actions = answer.value("actions", Json::object());
  for (const std::string action : {"LINK", "UNLINK"}) {
    for (const Json& package : actions.value(action, Json::array())) {
      const std::string name = package.at("name");
      changes.packages.push_back(normal_name(name));
      if (action == "LINK") {
        changes.new_folders.push_back(fmt::format(
          "{}-{}-{}", name, package.value("version", ""), package.value("build_string", "")));
      }
    }
  }
  return changes;
}

// micromamba keeps unpacked packages in folders by channel, as deep as the channel's address is.
void
find_unpacked_packages(const Path& folder, std::map<std::string, Path>& by_name)
{
  for (const DirectoryEntry& entry : list_directory(folder)) {
    const Path inner = folder / to_path(entry.name);
    if (is_file(inner / "info" / "index.json")) {
      by_name[entry.name] = inner;
    } else if (entry.kind == FileKind::directory) {
      find_unpacked_packages(inner, by_name);
    }
  }
}

// All of the environment, but for the other environments and the cache that a base one holds.
Result<Paths>
all_files_of(const Path& prefix)
{
  Paths files;
  for (const DirectoryEntry& entry : list_directory(prefix)) {
    const Path path = prefix / to_path(entry.name);
    if (!has(Strings{k_state_folder, "conda-meta", "envs", "pkgs"}, entry.name)) {
      TRY_ASSIGN(const Paths inner,
                 entry.kind == FileKind::directory ? files_under(path) : Paths{path});
      append(files, inner);
    }
  }
  return files;
}

// What conda may write when it installs the packages of those names.
Result<Paths>
files_to_come(const Strings& names, const Interpreter& python)
{
  std::map<std::string, Path> unpacked;
  find_unpacked_packages(cache_directory() / "conda", unpacked);
  // Packages' scripts leave their messages in that file, and conda makes up programs' launchers.
  Paths files = {python.prefix / ".messages.txt"};
  TRY_ASSIGN(const Paths programs, files_under(python.scripts_folder));
  append(files, programs);
  bool is_complete = true;
  for (const std::string& name : names) {
    const Path list = unpacked[name] / "info" / "paths.json";
    if (unpacked[name].empty() || !is_file(list)) { // conda has it in a cache of the user's, say
      is_complete = false;
      continue;
    }
    TRY_ASSIGN(const std::string text, read_file(list));
    TRY(read_json(text, [&](const Json& json) {
      for (const Json& row : json.at("paths")) {
        const std::string path = row.at("_path");
        // A package for any Python names its files from the folder above site-packages.
        const Path base =
          path.starts_with("site-packages/") ? python.site_packages.parent_path() : python.prefix;
        files.push_back((base / to_path(path)).lexically_normal());
      }
    }));
  }
  TRY_ASSIGN(const Paths others, is_complete ? Paths() : all_files_of(python.prefix));
  append(files, others);
  return files;
}

} // namespace

CondaRoute::CondaRoute(const Catalog& catalog,
                       const Recipe& recipe,
                       FailureCause& cause,
                       Progress& progress)
  : m_catalog(catalog), m_recipe(recipe), m_cause(cause), m_progress(progress)
{
}

Result<std::string>
CondaRoute::run_conda(const Path& prefix, const Strings& arguments)
{
  static const Pattern k_unsolvable(
    "(?i)could not solve|not installable|does not exist|nothing provides|"
    "PackagesNotFound|Unsatisfiable");
  m_cause.blame = Blame::source;
  TRY_ASSIGN(const Path conda, find_or_fetch_conda(m_progress));
  Command command = conda_forge_command(conda, "install", prefix, m_recipe.conda_specs());
  append(command.arguments, arguments);
  // oldflame has checked the real driver already, and there may be none on this machine.
  command.environment["CONDA_OVERRIDE_CUDA"] = m_recipe.cuda.text();
  TRY_ASSIGN(Finished finished, run(command));
  Installer::log(command, finished.out + finished.err);
  if (finished.succeeded()) {
    return std::move(finished.out);
  }
  if (k_unsolvable.is_in(finished.err + finished.out)) {
    m_cause.blame = Blame::missing;
  }
  return failure("{} could not install {}: it {}",
                 conda.stem(),
                 join(m_recipe.conda_specs(), " "),
                 finished.complaint());
}

Result<Interpreter>
CondaRoute::create(LockedEnvironment& environment, const std::optional<Version>& python)
{
  const Path& folder = environment.root();
  m_progress.say(fmt::format("Making the conda environment {}. {}", folder, k_conda_is_silent));
  TRY(environment.begin_new(conda_entries()));
  // conda creates no environment in a folder that exists, but takes one with this file for one.
  TRY(write_file(folder / "conda-meta" / "history", ""));
  TRY(run_conda(folder, {python ? "python=" + python->text() : "python", "pip"}));
  return query_python(folder);
}

// conda replaces its own packages, but would write over pip's.
Result<>
CondaRoute::remove_pip_copies(const Interpreter& python, Transaction& transaction) const
{
  std::vector<FileChange> removals;
  for (const InstalledPackage& package : installed_packages(python.prefix, python.site_packages)) {
    const Path installer = package.record.parent_path() / "INSTALLER";
    TRY_ASSIGN(const std::string installed_by, is_file(installer) ? read_file(installer) : "");
    const bool is_replaced = has(m_catalog.packages.pytorch, package.name)
                             || has(m_recipe.requirements.companions, package.name);
    if (!is_replaced || package.from_conda || installed_by.starts_with("conda")) {
      continue;
    }
    TRY_ASSIGN(Paths files, package.files());
    append(files, byte_code_of(files));
    for (const Path& file : files) {
      if (is_within(file, python.prefix) && exists_at(file)) {
        removals.push_back({.path = file, .package = package.name});
      }
    }
  }
  return transaction.apply(removals);
}

Result<>
CondaRoute::install_into(const Interpreter& python, Transaction& transaction)
{
  const std::string same_python = "python=" + python.version.text();
  TRY(lift_conda_pins(python, transaction));
  m_progress.say(fmt::format("Fetching from conda-forge. {}", k_conda_is_silent));
  // First, because it says in words why there is no solution, and the JSON does not.
  TRY(run_conda(python.prefix, {same_python, "--download-only"}));
  m_progress.say("Asking conda what would change");
  TRY_ASSIGN(const std::string answer,
             run_conda(python.prefix, {same_python, "--dry-run", "--json"}));
  TRY_ASSIGN(CondaChanges changes, read_json(answer, read_conda_dry_run));
  if (changes.packages.empty()) {
    return {};
  }
  m_cause.blame = Blame::machine;
  TRY_ASSIGN(const Paths files, files_to_come(changes.new_folders, python));
  changes.packages.emplace_back("torch"); // the name of its .dist-info folder
  TRY(remove_pip_copies(python, transaction));
  TRY(transaction.open_for(changes.packages, files, {python.prefix / to_path(k_conda_history)}));
  m_progress.say(fmt::format("Installing into {}", python.prefix));
  TRY(run_conda(python.prefix, {same_python}));
  return transaction.close();
}

} // namespace oldflame

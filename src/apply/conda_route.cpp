#include "apply/conda_route.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "installer/conda.hpp"
#include "installer/installer.hpp"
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

// What the unpacked packages of those names will put into the environment. micromamba keeps them in
// folders by channel, and conda does not.
Result<Paths>
files_to_come(const Path& folder, const Strings& names, const Interpreter& python, int depth = 5)
{
  Paths files;
  for (const Path& inner : list_folders(folder)) {
    const Path list = inner / "info" / "paths.json";
    if (!is_file(list)) {
      TRY_ASSIGN(const Paths deeper,
                 depth > 0 ? files_to_come(inner, names, python, depth - 1) : Paths());
      append(files, deeper);
    } else if (has(names, to_text(inner.filename()))) {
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
  }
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
  TRY_ASSIGN(Paths files, files_to_come(cache_directory() / "conda", changes.new_folders, python));
  files.push_back(python.prefix / ".messages.txt"); // where packages' scripts leave their messages
  changes.packages.emplace_back("torch");           // the name of its .dist-info folder
  TRY(remove_pip_copies(python, transaction));
  TRY(transaction.open_for(changes.packages, files, {python.prefix / "conda-meta" / "history"}));
  m_progress.say(fmt::format("Installing into {}", python.prefix));
  TRY(run_conda(python.prefix, {same_python}));
  return transaction.close();
}

} // namespace oldflame

#include "apply/uv_project.hpp"

#include "base/files.hpp"
#include "installer/installer.hpp"
#include "installer/uv.hpp"
#include "python/project_file.hpp"
#include "python/project_toml.hpp"

namespace oldflame {
namespace {

constexpr const char* k_uv_lock_file = "uv.lock";

toml::table
read_uv_lock(const Path& project)
{
  return parse_project(read_file(project / k_uv_lock_file).value_or("")).value_or(toml::table());
}

// The lock names the index that it was made with. If that is pip's, uv was told of it in a way that
// cannot be seen from here.
Command
lock_command(const Path& uv,
             const Path& project,
             const Interpreter& python,
             const InstallerSettings& settings)
{
  Command command = {
    .program = uv,
    .arguments = {"lock", "--python", to_text(python.executable), "--color", "never"},
    .environment = settings.connection_for_uv(),
    .folder = project};
  append(command.arguments, {"--cache-dir", to_text(cache_directory() / "uv")});
  command.environment.insert(
    {{"UV_FROZEN", ""}, {"UV_LOCKED", ""}, {"UV_PYTHON_DOWNLOADS", "never"}});
  const std::string index = settings.index();
  std::string_view place = std::string_view(index).substr(index.rfind('@') + 1);
  place = place.substr(0, place.find_last_not_of('/') + 1);
  const toml::table lock = read_uv_lock(project);
  for (const TomlView& package : elements_of(lock["package"])) {
    if (!place.empty() && contains(string_in(package["source"]["registry"]), place)
        && !contains(read_file(project / k_project_file).value_or(""), place)) {
      command.environment["UV_DEFAULT_INDEX"] = index;
      break;
    }
  }
  command.watch = [](std::string_view /*both streams, as one*/) { return true; };
  return command;
}

Result<>
put_copy_in_place(const Path& file, const Path& staging, Transaction& transaction)
{
  const Path copy = staging / file.filename();
  TRY(make_directories(staging));
  TRY(duplicate_file(file, copy));
  TRY(copy_permissions(file, copy));
  return transaction.apply({{.path = file, .staged = copy}});
}

} // namespace

Strings
overrides_for(const Path& project, const MovedPackages& moved, const Markers& markers)
{
  RequirementList demands;
  best_effort(demands.add_file_offline(project / k_project_file));
  const toml::table lock = read_uv_lock(project); // it has those of a workspace's members too
  for (const TomlView& package : elements_of(lock["package"])) {
    for (const TomlView& needed : elements_of(package["metadata"]["requires-dist"])) {
      const std::string marker = string_in(needed["marker"]);
      demands.requirements.push_back(string_in(needed["name"]) + string_in(needed["specifier"])
                                     + (marker.empty() ? "" : " ; " + marker));
    }
  }
  Strings overrides;
  for (const auto& [name, version] : moved) {
    for (const Requirement& demand : demands.take({name}, markers)) {
      if (!demand.allows(version)) {
        add_once(overrides, fmt::format("{}=={}", name, version));
      }
    }
  }
  return overrides;
}

Result<Strings>
renew_uv_lock(const Path& project,
              const MovedPackages& moved,
              const Interpreter& python,
              const InstallerSettings& settings,
              const Path& staging,
              Transaction& transaction)
{
  const Path lock = project / k_uv_lock_file;
  if (file_status(lock).size == 0) {
    return Strings();
  }
  std::string reason = "uv was not found";
  if (const auto uv = uv_at_hand()) {
    Command command = lock_command(*uv, project, python, settings);
    for (const auto& [name, version] : moved) {
      append(command.arguments, {"--upgrade-package", fmt::format("{}=={}", name, version)});
    }
    // Before, so that the journal has the old one; after, so that it knows the new one for its own.
    TRY(put_copy_in_place(lock, staging, transaction));
    TRY_ASSIGN(const Finished finished, run(command));
    TRY(put_copy_in_place(lock, staging, transaction));
    Installer::log(command, finished.out);
    if (finished.succeeded()) {
      return Strings();
    }
    reason = read_failure(finished.out).reason;
  }
  return Strings{fmt::format("{} still has the old packages, which `uv run --frozen` would put "
                             "back. Run `uv lock` in {}. oldflame could not: {}",
                             k_uv_lock_file,
                             project,
                             reason)};
}

} // namespace oldflame

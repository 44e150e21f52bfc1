#include "cli/command.hpp"

#include "cli/history.hpp"

namespace oldflame {
namespace {

void
require_declared(std::string_view name)
{
  for (const Subcommand& command : all_commands()) {
    if (std::ranges::find(command.options, name, &Option::name) != command.options.end()) {
      return;
    }
  }
  throw std::logic_error(fmt::format("it asked for {}, which is no command's option", name));
}

} // namespace

bool
Option::is_positional() const
{
  return !name.starts_with('-');
}

const std::vector<Subcommand>&
all_commands()
{
  static const std::vector<Subcommand> k_commands = {doctor_command(),
                                                     fix_command(),
                                                     install_command(),
                                                     plan_command(),
                                                     inspect_command(),
                                                     retarget_command(),
                                                     build_command(),
                                                     env_command(),
                                                     bundle_command(),
                                                     verify_command(),
                                                     explain_command(),
                                                     index_command(),
                                                     history_command(),
                                                     cache_command(),
                                                     completions_command()};
  return k_commands;
}

bool
Invocation::has_option(std::string_view name) const
{
  if (!name.empty()) {
    require_declared(name);
  }
  return values.contains(name);
}

Strings
Invocation::all(std::string_view name) const
{
  return has_option(name) ? values.find(name)->second : Strings();
}

std::string
Invocation::text(std::string_view name) const
{
  const Strings given = all(name);
  return given.empty() ? "" : given.back();
}

std::optional<Path>
Invocation::path(std::string_view name) const
{
  return has_option(name) ? std::optional(user_path(text(name))) : std::nullopt;
}

Paths
Invocation::paths(std::string_view name) const
{
  Paths given;
  for (const std::string& path : all(name)) {
    given.push_back(user_path(path));
  }
  return given;
}

} // namespace oldflame

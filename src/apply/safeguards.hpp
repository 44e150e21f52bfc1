#pragma once

#include "hook/hook.hpp"
#include "installer/installer_settings.hpp"
#include "journal/journal.hpp"
#include "repair/limits.hpp"

// What keeps an environment working after oldflame has left it.

namespace oldflame {

struct SafeguardRequest
{
  std::optional<Recipe> recipe; // none if PyTorch was left as it is
  const Interpreter& python;
  const InstallerSettings& settings;
  std::map<std::string, Path> wheels; // in the cache, by package
  Strings limits;                     // each may end in "  # " and its reason
  Path uv_project = {};               // its folder, if the environment is a uv project's

  // Shows the lines for its pyproject.toml, and tells whether they may be written.
  std::function<Result<bool>(const std::string& lines)> may_edit_project = {};

  Hook hook = {};                            // that is to be there
  std::vector<InstalledPackage> before = {}; // the packages as they were before the repair
};

struct Safeguards
{
  Path constraints;   // empty if there is nothing to hold
  Strings notes = {}; // sentences for the user
  Path edited_project = {};
  std::string project_lines = {}; // that were not written, for the user to add
};

// Writes the constraints, what makes the environment's pip obey them, the start-up hook and a uv
// project's pins and lock, all through the transaction.
Result<Safeguards> add_safeguards(const SafeguardRequest& request,
                                  const LockedEnvironment& environment,
                                  Transaction& transaction);

// For a pip.conf or pyproject.toml that the user has edited since, so that an undo has left it:
// takes out oldflame's own lines. False for any other file.
Result<bool> remove_safeguard_lines(const Path& file);

} // namespace oldflame

#pragma once

#include "apply/needed_imports.hpp"
#include "apply/package_choice.hpp"

#include <memory>

// Finding versions that import, for packages that do not. No resolver can see what a package does
// when it is imported, so each candidate is unpacked aside and tried in front of the environment,
// which is not changed.

namespace oldflame {

// How far to go for a package that wants a newer PyTorch, before that is tried instead.
enum class Patience
{
  none,
  steps_back, // to another version of the package
  leaves_it,  // as it is, if no version imports
};

struct BrokenPackage
{
  std::string package;
  std::string version;
  std::string reason; // a sentence without its full stop, which names the package
};

struct ImportCure
{
  std::shared_ptr<const StagedPackages> staged = {}; // null if nothing has to change
  Strings removed = {};
  std::map<std::string, std::string> too_new = {}; // why each package is held at its version
  std::vector<BrokenPackage> cured = {};
  std::vector<BrokenPackage> broken = {};
  Strings notes = {}; // on failures that do not count

  // Why the search was given up for a newer PyTorch, and the release that the failure names.
  std::string wants_newer_pytorch = {};
  std::optional<Version> oldest_pytorch = {};
};

struct ImportSearch
{
  const Catalog& catalog;
  const InstallPlan& plan;
  const Limits& limits;
  const Interpreter& python;
  Installer& installer;
  Progress& progress;
  std::optional<Version> torch;
  Patience patience;
  Path folder; // for the candidates
};

// Imports what the application needs, and looks for the smallest change that cures each failure.
Result<ImportCure> find_import_cure(const ImportSearch& search);

} // namespace oldflame

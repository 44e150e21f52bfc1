#pragma once

#include "base/system.hpp"
#include "installer/installer_output.hpp"
#include "installer/pip.hpp"
#include "python/requirement_list.hpp"

namespace oldflame {

// In an environment: where pip clones the repositories that it installs as editable.
constexpr const char* k_clones_folder = "src";

// What to ask pip or uv for.
struct Wanted
{
  Strings requirements;     // lines of a requirements file
  Strings constraints = {}; // likewise
  Strings options = {};     // its lines such as "--extra-index-url URL"
  bool with_dependencies = true;
  bool ignores_installed = false;

  // Packages that are taken to exist in just these versions, and to need nothing. Only for
  // resolving.
  std::map<std::string, std::string> stand_ins = {};

  // The user's list, for what it says beside those lines: hashes, overrides, settings for uv.
  RequirementList listed = {};

  // All that a list asks for.
  static Wanted of(const RequirementList& list);
};

struct ResolvedPackage
{
  std::string name;    // in normal form
  std::string version; // empty if it is not known yet
  std::string url;     // if it does not come from an index

  // A requirement that brings exactly this.
  std::string line() const;

  bool operator==(const ResolvedPackage&) const = default;
};

// uv where it runs, and else pip, for one interpreter. pip takes over for good where uv fails for a
// reason of its own, such as a virus scanner in its cache, or cannot do what is asked. Neither ever
// changes the environment: they say what would change, and unpack packages into a folder. Their
// output goes to a log.
class Installer
{
public:
  Installer(Interpreter python, Pip pip, Progress& progress);

  const Pip& pip() const;

  // pip before 22.2 cannot, so stage() has to resolve as well.
  bool can_resolve();

  // What would be installed, leaving out what is there already.
  Result<std::vector<ResolvedPackage>> resolve(const Wanted& wanted);

  // All that an empty environment would get on another system or with another Python. It needs uv.
  // If no versions fit, it is refused with the resolver's reasons.
  Result<std::vector<ResolvedPackage>>
  resolve_for(const Wanted& wanted, Os os, const Version& python);

  // Unpacks packages under `folder`, with scripts that start this interpreter.
  Result<> stage(const Wanted& wanted, const Path& folder);

  // Has pip save one wheel. With an `index`, it looks nowhere else.
  Result<> download(const std::string& requirement, const std::string& index, const Path& folder);

  // Why the last of these failed.
  InstallerFault last_fault() const;

  static Path log_file();
  static void log(const Command& command, std::string_view output);

private:
  const std::optional<Path>& uv();
  void choose_for(const Wanted& wanted);
  bool gives_way_to_pip(const Wanted& wanted);
  Result<> write_files(const Wanted& wanted, const Path& work);
  Command pip_command(const Wanted& wanted, Strings arguments) const;
  Command uv_command(const Wanted& wanted, Strings arguments) const;
  Result<Command> install_command(const Wanted& wanted, const Path& work);
  Result<std::string> run_logged(Command command, const Path& work);

  Interpreter m_python;
  Pip m_pip;
  Progress& m_progress;
  std::optional<Path> m_uv;
  bool m_has_looked_for_uv = false;
  InstallerFailure m_last = {InstallerFault::other, ""};
};

} // namespace oldflame

#pragma once

#include "installer/installer_settings.hpp"

namespace oldflame {

// pip, working for one interpreter with the user's own index, proxy and certificate settings.
class Pip
{
public:
  // Finds a pip even for a Python that has none, as those of Debian, of uv and of applications. One
  // that is fetched is kept in the cache, and installed nowhere.
  static Result<Pip> for_python(const Interpreter& python);

  // Runs one pip command, showing its output as progress.
  Result<> run(const Strings& arguments);

  // The command that runs pip with these arguments. See InstallerSettings::for_pip.
  Command command(const Strings& arguments, bool with_places = true) const;

  const InstallerSettings& settings() const;
  const Version& version() const;

  // Whether it can say what it would install, without installing it.
  bool can_report() const;

  // The user's index, or else pip's own.
  std::string usual_index() const;

  // What it runs from; empty for one that is installed.
  const Path& wheel() const;

private:
  Pip(Interpreter python, InstallerSettings settings);

  // Takes the pip that `runner` has, or that in `wheel`, if it starts and is the newest so far.
  void consider(const Interpreter& runner, const Path& wheel);
  void consider_wheels_in(const Path& folder);
  void consider_newest_in_index(const Path& folder);

  Interpreter m_python;
  InstallerSettings m_settings;
  Command m_command;
  Version m_version;
  std::string m_own_index;
  Path m_wheel;
};

} // namespace oldflame

#pragma once

#include "installer/pip_guard.hpp"
#include "machine/python.hpp"

namespace oldflame {

// The user's settings for pip. Those about where packages are and how to connect are passed on to
// pip and uv. The others, such as "user" or "upgrade", could change what is installed or where, and
// are kept from them.
class InstallerSettings
{
public:
  static Result<InstallerSettings> read(const Interpreter& python);

  // By pip's name for it, like "index-url". Empty if it is not set.
  std::string value(const std::string& name) const;
  Strings list(const std::string& name) const;
  bool is_on(const std::string& name) const;

  // The index that the user has named to pip or uv, or empty.
  std::string index() const;

  // The user's own constraints files, for pip or for uv.
  Strings constraint_files() const;

  // The environment for pip. Without `with_places`, it knows of no index or folder.
  Variables for_pip(bool with_places = true) const;

  Variables for_uv() const;

  // The part of that which says how to connect.
  Variables connection_for_uv() const;

private:
  std::map<std::string, std::string> m_in_files;
  std::map<std::string, std::string> m_in_variables;
  Strings m_variables; // that are set, and pip would read
};

} // namespace oldflame

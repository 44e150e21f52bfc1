#pragma once

#include "base/process.hpp"
#include "base/version.hpp"

namespace oldflame {

// Where an installer puts the parts of a wheel, by the names that its .data folder has for them.
struct InstallScheme
{
  Path purelib;
  Path platlib;
  Path scripts;
  Path data;
  Path headers; // a package's go into a folder of its name in here
};

// A Python, as it describes itself.
struct Interpreter
{
  Path executable;
  Version version; // major and minor
  std::string tag; // "cp311-linux_x86_64": wheels made for one tag suit all Pythons with it
  bool takes_wheels = false; // it is a 64-bit CPython, the only kind that PyTorch has wheels for
  Path prefix;
  Path site_packages;
  Path scripts_folder;
  Path include_folder;
  Paths import_path;
  bool is_venv = false;
  bool is_conda = false;
  bool belongs_to_system = false; // the system's package manager owns it
  bool can_make_venv = false;
  bool has_pip = false;
  Path bundled_pip;     // the wheel of pip in its standard library, if any
  Version full_version; // 3.11.2
  Path base_prefix;     // of the installation that a venv was made from; otherwise `prefix`
  InstallScheme scheme;
  std::map<std::string, std::string> markers; // PEP 508's variables, such as "sys_platform"
};

// The interpreter of an environment or installation in that folder, if there is one.
std::optional<Path> own_python_of(const Path& prefix);

// The same, or else that of a portable application's python_embeded folder in there.
std::optional<Path> python_in(const Path& prefix);

// "python", "python3" or "python3.11", but not "python3-config".
bool is_python_name(std::string_view file_name);

// Runs `python`, which is an interpreter, a name on PATH or an environment's folder. PyTorch is
// not imported.
Result<Interpreter> query_python(const Path& python);

// Every working Python on the machine: first the one that the user is most likely to mean (the
// active environment's, that of the application or project in this folder, or `python`), then the
// newest first.
std::vector<Interpreter> find_pythons();

// The interpreters in what `py -0p` prints.
Paths parse_launcher_list(std::string_view answer);

// The folder of the active virtual or conda environment, if any.
std::optional<Path> active_environment();

// A command that runs the interpreter with UTF-8 output, on the packages that its application's
// launcher lets it see, and as if its conda environment were
// active where that matters. Windows's Python install manager is kept from installing anything.
Command python_command(const Path& executable, Strings arguments);

} // namespace oldflame

#include "installer/pip.hpp"

#include "base/system.hpp"
#include "base/temporary_folder.hpp"
#include "installer/simple_index.hpp"
#include "python/byte_code.hpp"

namespace oldflame {
namespace {

// Where Debian's python3-pip-whl, which python3-venv brings, has pip.
constexpr const char* k_debian_wheels = "usr/share/python-wheels";

// The current folder is left off the path: its files must not shadow pip's or Python's.
Command
python_with_pip(const Interpreter& runner, const Path& wheel, std::string_view code)
{
  return python_command(runner.executable,
                        {"-B",
                         "-c",
                         fmt::format("import sys; extra = sys.argv.pop(1); "
                                     "sys.path = [p for p in [extra] + sys.path if p]; {}",
                                     code),
                         to_text(wheel)});
}

// Debian and Ubuntu leave pip out of Python, but anyone may download their package of it.
Result<>
unpack_debian_pip(const Path& folder)
{
  const Paths apt = find_programs("apt-get");
  const Paths dpkg = find_programs("dpkg-deb");
  if (apt.empty() || dpkg.empty()) {
    return refusal("this system has no apt");
  }
  TRY_ASSIGN(const TemporaryFolder work, TemporaryFolder::create());
  TRY(run_checked(
    {.program = apt[0], .arguments = {"download", "python3-pip-whl"}, .folder = work.path()},
    "apt-get"));
  for (const auto& entry : list_directory(work.path())) {
    TRY(run_checked(
      {.program = dpkg[0], .arguments = {"--extract", entry.name, "."}, .folder = work.path()},
      "dpkg-deb"));
  }
  for (const auto& entry : list_directory(work.path() / k_debian_wheels)) {
    TRY(duplicate_file(work.path() / k_debian_wheels / entry.name, folder / entry.name));
  }
  return {};
}

} // namespace

Pip::Pip(Interpreter python, InstallerSettings settings)
  : m_python(std::move(python)), m_settings(std::move(settings))
{
}

void
Pip::consider(const Interpreter& runner, const Path& wheel)
{
  if (can_report()) {
    return;
  }
  const auto answer =
    run_checked(python_with_pip(runner,
                                wheel,
                                "import pip; from pip._internal.models.index import PyPI; "
                                "print(); print(pip.__version__, PyPI.simple_url)"),
                "pip");
  const auto printed = answer ? lines(*answer) : std::vector<std::string_view>();
  const auto words = tokens(printed.empty() ? "" : printed.back());
  const auto version = words.size() == 2 ? Version::parse_prefix(words[0]) : std::nullopt;
  const bool is_borrowed = runner.executable != m_python.executable;
  if (!version || *version <= m_version || (is_borrowed && *version < Version(22, 3))) {
    return;
  }
  Command command =
    python_with_pip(runner,
                    wheel,
                    "import os, runpy; exec(os.environ.pop('OLDFLAME_PRELUDE'), {}); "
                    "runpy.run_module('pip', run_name='__main__', alter_sys=True)");
  offer_byte_code_cache(command);
  if (is_borrowed) {
    // It starts itself again in that Python, which may be too old for it.
    append(command.arguments, {"--python", to_text(m_python.executable)});
    Command trial = command;
    trial.arguments.emplace_back("--version");
    if (!run_checked(trial, "pip")) {
      return;
    }
  }
  m_version = *version;
  m_own_index = words[1];
  m_wheel = wheel;
  m_command = std::move(command);
}

void
Pip::consider_wheels_in(const Path& folder)
{
  const auto links = wheels_at(to_text(folder), "pip", m_python);
  if (const WheelLink* newest = links ? newest_wheel(*links) : nullptr) {
    consider(m_python, to_path(newest->location));
  }
}

void
Pip::consider_newest_in_index(const Path& folder)
{
  if (can_report() || usual_index().empty() || m_settings.is_on("no-index")) {
    return;
  }
  const auto links = wheels_in_index(usual_index(), "pip", m_python);
  Progress unseen;
  if (const WheelLink* newest = links ? newest_wheel(*links) : nullptr) {
    best_effort(fetch_wheel(*newest, folder, unseen));
    consider_wheels_in(folder);
  }
}

Result<Pip>
Pip::for_python(const Interpreter& python)
{
  TRY_ASSIGN(InstallerSettings settings, InstallerSettings::read(python));
  Pip pip(python, std::move(settings));
  const Path fetched = cache_directory() / "tools" / ("pip-for-" + python.version.text());
  if (python.has_pip) {
    pip.consider(python, {});
  }
  if (!python.bundled_pip.empty()) {
    pip.consider(python, python.bundled_pip);
  }
  pip.consider_wheels_in(fetched);
  pip.consider_wheels_in(Path("/") / k_debian_wheels);
  pip.consider_newest_in_index(fetched);
  if (pip.m_command.program.empty()) {
    for (const Interpreter& other : find_pythons()) {
      pip.consider(other, other.has_pip ? Path() : other.bundled_pip);
    }
  }
  if (pip.m_command.program.empty() && unpack_debian_pip(fetched)) {
    pip.consider_wheels_in(fetched);
    pip.consider_newest_in_index(fetched);
  }
  TRY(check_interrupt());
  if (pip.m_command.program.empty()) {
    return failure("{} has no pip, the program that installs Python's packages, and none could be "
                   "fetched. {}",
                   python.executable,
                   host_os() == Os::windows
                     ? "Install a Python from python.org, whose pip oldflame then borrows."
                     : "On Debian and Ubuntu this brings it:\n    sudo apt install python3-venv");
  }
  return pip;
}

Command
Pip::command(const Strings& arguments, bool with_places) const
{
  Command whole = m_command;
  append(whole.arguments, arguments);
  whole.environment.merge(m_settings.for_pip(with_places));
  whole.environment["PYTHONUNBUFFERED"] = "1";
  return whole;
}

Result<>
Pip::run(const Strings& arguments)
{
  TRY_ASSIGN(const TemporaryFolder temporary, TemporaryFolder::create());
  Command whole = command(arguments);
  whole.arguments.emplace_back("--no-cache-dir");
  whole.show_output = true;
  whole.environment["TMPDIR"] = to_text(temporary.path());
  TRY(run_checked(whole, "pip " + arguments.front()));
  return {};
}

const InstallerSettings&
Pip::settings() const
{
  return m_settings;
}

const Version&
Pip::version() const
{
  return m_version;
}

bool
Pip::can_report() const
{
  return m_version >= Version(22, 2);
}

std::string
Pip::usual_index() const
{
  return m_settings.index().empty() ? m_own_index : m_settings.index();
}

const Path&
Pip::wheel() const
{
  return m_wheel;
}

} // namespace oldflame

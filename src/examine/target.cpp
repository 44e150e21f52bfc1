#include "examine/target.hpp"

#include "base/files.hpp"
#include "python/environment.hpp"

namespace oldflame {
namespace {

Result<>
check_takes_wheels(const Interpreter& python)
{
  if (!python.takes_wheels) {
    return bad_input("{} is not a 64-bit CPython, the only Python that PyTorch is made for",
                     python.executable);
  }
  return {};
}

Result<Target>
existing_target(Interpreter python, Machine& machine, bool allows_system)
{
  TRY(check_takes_wheels(python));
  if (python.belongs_to_system && !allows_system) {
    return bad_input(
      "{} belongs to the system, whose packages oldflame leaves alone. Add --venv DIR to make a "
      "new "
      "environment from it or, in a notebook or container, --system to change it all the same.",
      python.executable);
  }
  if (machine.python && machine.python != python.version) {
    return bad_input("the environment {} has Python {}, not {}. Name a new folder with --venv.",
                     python.prefix,
                     python.version,
                     *machine.python);
  }
  machine.python = python.version;
  return Target{python.prefix, python, {}};
}

} // namespace

const Interpreter*
Target::python_for(const Candidate& candidate) const
{
  if (existing) {
    return has(candidate.pythons, existing->version) ? &*existing : nullptr;
  }
  const auto found = std::ranges::find_if(
    bases, [&](const Interpreter& base) { return has(candidate.pythons, base.version); });
  return found == bases.end() ? nullptr : &*found;
}

bool
is_free_for_environment(const Path& folder)
{
  if (!exists_at(folder)) {
    return true;
  }
  const auto entries = read_directory(folder);
  return entries && std::ranges::all_of(*entries, [](const DirectoryEntry& entry) {
           return entry.name == k_state_folder;
         });
}

Result<Target>
choose_target(const std::optional<Path>& venv, Described& described, bool allows_system)
{
  Machine& machine = described.machine;
  if (!venv && described.interpreter) {
    return existing_target(*described.interpreter, machine, allows_system);
  }
  const auto named = venv ? venv : active_environment();
  if (!named && allows_system) {
    TRY_ASSIGN(Interpreter python,
               query_python(find_programs("python3").empty() ? "python" : "python3"));
    return existing_target(std::move(python), machine, allows_system);
  }
  if (!named) {
    return bad_input("say where PyTorch should go: --venv DIR makes a new environment, and "
                     "--python PATH installs for that interpreter");
  }
  const Path folder = absolute_path(*named);
  if (!venv || python_in(folder)) {
    TRY_ASSIGN(Interpreter python, query_python(folder));
    return existing_target(std::move(python), machine, allows_system);
  }
  if (!is_free_for_environment(folder)) {
    return bad_input("{} exists, and is neither an environment nor an empty folder", folder);
  }

  Target target = {folder, std::nullopt, {}};
  if (described.interpreter) {
    TRY(check_takes_wheels(*described.interpreter));
    if (!described.interpreter->can_make_venv) {
      return bad_input("{} cannot make environments. Leave out --venv to install into it.",
                       described.interpreter->executable);
    }
    target.bases = {*described.interpreter};
  } else {
    target.bases = find_pythons();
    std::erase_if(target.bases, [&](const Interpreter& base) {
      return !base.takes_wheels || !base.can_make_venv
             || machine.python.value_or(base.version) != base.version;
    });
  }
  return target;
}

Result<Interpreter>
choose_environment(const std::optional<Path>& venv, const Described& described)
{
  if (!venv && described.interpreter) {
    return *described.interpreter;
  }
  if (const auto folder = venv ? venv : active_environment()) {
    return query_python(absolute_path(*folder));
  }
  for (Interpreter& python : find_pythons()) {
    if (described.machine.python.value_or(python.version) == python.version) {
      return std::move(python);
    }
  }
  return bad_input("no such Python was found; name one with --python PATH or --venv DIR");
}

} // namespace oldflame

#include "examine/target.hpp"

namespace oldflame {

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

std::optional<Target>
target_at(const Located& located, const Described& described)
{
  if (described.machine.os != host_os() || (!located.python && located.new_folder.empty())) {
    return std::nullopt;
  }
  if (located.python) {
    return Target{located.python->prefix, located.python, {}};
  }
  if (described.interpreter) {
    return Target{located.new_folder, std::nullopt, {*described.interpreter}};
  }
  std::vector<Interpreter> bases = find_pythons();
  std::erase_if(bases, [&](const Interpreter& base) {
    return !base.takes_wheels || !base.can_make_venv
           || described.machine.python.value_or(base.version) != base.version;
  });
  return Target{located.new_folder, std::nullopt, std::move(bases)};
}

Result<>
require_installable(const Target& target, const Described& described, bool allows_system)
{
  const std::optional<Interpreter>& python =
    target.existing ? target.existing : described.interpreter;
  if (!python) {
    return {};
  }
  if (!python->takes_wheels) {
    return bad_input("{} is not a 64-bit CPython, the only Python that PyTorch is made for",
                     python->executable);
  }
  if (!target.existing) {
    if (!python->can_make_venv) {
      return bad_input("{} cannot make environments. Leave out --venv to install into it.",
                       python->executable);
    }
    return {};
  }
  if (python->belongs_to_system && !allows_system) {
    return bad_input(
      "{} belongs to the system, whose packages oldflame leaves alone. Add --venv DIR "
      "to make a new environment from it or, in a notebook or container, --system to "
      "change it all the same.",
      python->executable);
  }
  if (const auto& wanted = described.machine.python; wanted && wanted != python->version) {
    return bad_input("the environment {} has Python {}, not {}. Name a new folder with --venv.",
                     python->prefix,
                     python->version,
                     *wanted);
  }
  return {};
}

} // namespace oldflame

#include "cli/notices.hpp"

#include "cli/terminal.hpp"
#include "machine/running.hpp"
#include "rewrite/in_place.hpp"

namespace oldflame {

std::string
running_notice(const Paths& programs, const Path& libraries)
{
  Strings names;
  for (const RunningProgram& program : running_from(programs, libraries)) {
    names.push_back(fmt::format("{} (process {})", program.name, program.id));
  }
  if (names.empty()) {
    return "";
  }
  return wrap(
    "  Note: ",
    fmt::format("Still running from here: {}. {}",
                join_prose(names, "and"),
                host_os() == Os::windows
                  ? "Close that first: Windows does not let files that are in use be replaced."
                  : "Close that first, or restart it afterwards: until then it has the "
                    "old files, and may fail when it loads a new one."));
}

std::string
extensions_notice(const Catalog& catalog, const Path& folder, Arch card)
{
  // What cannot be read is reported by the work itself, which then changes nothing.
  const Strings names = extensions_to_retarget(catalog, folder, card).value_or(Strings());
  if (names.empty()) {
    return "";
  }
  const bool is_relabelling = card == catalog.retarget.to;
  return wrap(
    "  Note: ",
    fmt::format("Besides PyTorch's, the GPU code of {} will be {}, or it could not run on "
                "the card. oldflame does not know that code, and `oldflame verify` does "
                "not check it. If it chooses how to work by the kind of card, it may "
                "give wrong results without an error: compare one with the processor's.",
                join_prose(names, "and"),
                is_relabelling ? "relabelled" : "lowered"));
}

std::string
change_notices(const Catalog& catalog, const Interpreter& python, const Recipe* recipe)
{
  // The system's folder of programs has much that has nothing to do with its Python.
  const Paths programs = python.belongs_to_system
                           ? Paths()
                           : Paths{python.executable.parent_path(), python.scripts_folder};
  std::string text = running_notice(programs, python.site_packages);
  if (recipe != nullptr && !recipe->transforms.empty()
      && (recipe->is_installed || recipe->from<CondaSource>() != nullptr)) {
    text += extensions_notice(catalog, python.prefix, recipe->transforms.back().to);
  }
  return text;
}

} // namespace oldflame

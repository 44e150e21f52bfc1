#include "installer/venv.hpp"

#include "base/files.hpp"

namespace oldflame {

Strings
venv_entries()
{
  return {
    "bin", "include", "lib", "lib64", "Include", "Lib", "Scripts", "pyvenv.cfg", ".gitignore"};
}

Result<Interpreter>
create_empty_venv(const Interpreter& base, const Path& folder)
{
  Command command =
    python_command(base.executable, {"-I", "-m", "venv", "--without-pip", to_text(folder)});
  // Python refuses to make one in a folder that is a link.
  if (file_status(folder, false).kind == FileKind::link) {
    command.arguments.back() = to_text(real_path(folder));
  }
  TRY(run_checked(command, "python -m venv"));
  return query_python(folder);
}

Result<Interpreter>
create_venv(const Interpreter& base, const Path& folder)
{
  if (run_checked(python_command(base.executable, {"-I", "-m", "venv", to_text(folder)}), "it")) {
    return query_python(folder);
  }
  return create_empty_venv(base, folder); // Debian's Python leaves out the part that adds pip
}

} // namespace oldflame

#include "compile/tools.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "compile/variables.hpp"
#include "installer/pip.hpp"
#include "installer/venv.hpp"
#include "python/environment.hpp"

namespace oldflame {
namespace {

constexpr Arch k_oldest_for_extensions = {35}; // torch.utils.cpp_extension refuses older cards

Result<>
install_tools(const BuildJob& job, const Interpreter& python, Progress& progress)
{
  progress.say(fmt::format("Installing the build's tools into {}", python.prefix));
  return pip_install(python, build_packages(job));
}

// The text of a .pth file. The paths are in Python's escapes, since each Python reads such a file
// in another encoding.
std::string
lines_to_see_pytorch(const BuildJob& job)
{
  Strings folders = {to_text(job.beside->site_packages)};
  if (const auto torch = find_torch(*job.beside)) {
    add_once(folders, to_text(torch->folder.parent_path()));
  }
  const auto quoted = [](const Json& value) {
    return value.dump(-1, ' ', true, Json::error_handler_t::replace);
  };
  std::string text =
    fmt::format("import json, sys; sys.path.extend(json.loads({}))\n", quoted(quoted(folders)));
  if (job.key().oldest_card < k_oldest_for_extensions) {
    Strings flags;
    for (const Arch arch : job.source().archs) {
      flags.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", arch.number));
    }
    text += fmt::format(
      "import torch.utils.cpp_extension as e; e._get_cuda_arch_flags = lambda *_, **__: {}\n",
      quoted(flags));
  }
  return text;
}

} // namespace

Result<Interpreter>
prepare_tools(const BuildJob& job, Progress& progress)
{
  if (job.options.develop) {
    TRY(install_tools(job, *job.parts.python, progress));
    return *job.parts.python;
  }
  const Path venv = job.work_folder() / to_path(job.parts.python->tag);
  const Path mark = venv / "packages.txt";
  const std::string packages = join(build_packages(job), "\n");
  if (auto ready = query_python(venv); ready && read_file(mark) == packages) {
    return ready;
  }
  TRY(check_interrupt());
  TRY(remove_tree(venv));
  TRY_ASSIGN(const Interpreter python, create_venv(*job.parts.python, venv));
  TRY(install_tools(job, python, progress));
  if (job.beside) {
    TRY(write_file(python.site_packages / "pytorch.pth", lines_to_see_pytorch(job)));
  }
  TRY(write_file(mark, packages));
  return python;
}

Result<>
pip_install(const Interpreter& python, Strings arguments)
{
  TRY_ASSIGN(Pip pip, Pip::for_python(python));
  arguments.insert(arguments.begin(), {"install", "--prefer-binary", "--no-compile", "--quiet"});
  return pip.run(arguments);
}

} // namespace oldflame

#include "machine/running.hpp"

#include "base/files.hpp"
#include "base/system.hpp"
#include "base/windows_api.hpp"

#include <tlhelp32.h>

namespace oldflame {
namespace {

// Paths on Windows are the same in either case.
Path
folded(const Path& path)
{
  return to_path(to_lower(to_text(path)));
}

// The program's own file first.
Paths
files_loaded_by(DWORD process)
{
  const Handle modules = own_handle(CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, process));
  MODULEENTRY32W module = {};
  module.dwSize = sizeof module;
  Paths files;
  for (BOOL more = modules ? Module32FirstW(modules.get(), &module) : FALSE; more != FALSE;
       more = Module32NextW(modules.get(), &module)) {
    files.push_back(folded(module.szExePath));
  }
  return files;
}

} // namespace

std::vector<RunningProgram>
running_from(const Paths& programs, const Path& libraries)
{
  const auto spellings = [](const Path& folder) {
    return Paths{folded(folder), folded(real_path(folder))};
  };
  Paths program_folders;
  for (const Path& folder : programs) {
    append(program_folders, spellings(folder));
  }
  const Paths library_folders = spellings(libraries);
  const auto is_own_library = [&](const Path& file) {
    return is_within(file, library_folders[0]) || is_within(file, library_folders[1]);
  };
  const Handle processes = own_handle(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W process = {};
  process.dwSize = sizeof process;
  std::vector<RunningProgram> found;
  for (BOOL more = processes ? Process32FirstW(processes.get(), &process) : FALSE; more != FALSE;
       more = Process32NextW(processes.get(), &process)) {
    const DWORD id = process.th32ProcessID;
    const Paths files = id == 0 || id == process_id() ? Paths() : files_loaded_by(id);
    if (!files.empty()
        && (has(program_folders, files[0].parent_path())
            || std::ranges::any_of(files, is_own_library))) {
      found.push_back({id, narrow(process.szExeFile)});
    }
  }
  return found;
}

} // namespace oldflame

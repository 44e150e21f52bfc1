#include "base/system.hpp"

#include "base/code_page.hpp"
#include "base/files.hpp"
#include "base/windows_api.hpp"

#include <intrin.h>

namespace oldflame {
namespace {

BOOL WINAPI
on_console_event(DWORD event)
{
  // FALSE lets Windows end the process, and its job takes the children along.
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  return is_key && note_interrupt() ? TRUE : FALSE;
}

// Null on a Windows that lacks it.
template <typename Function>
Function*
system_function(const wchar_t* library, const char* name)
{
  const auto address =
    reinterpret_cast<void (*)()>(GetProcAddress(GetModuleHandleW(library), name));
  return reinterpret_cast<Function*>(address);
}

} // namespace

Os
host_os()
{
  return Os::windows;
}

std::optional<Version>
host_os_version()
{
  // GetVersionEx would answer "Windows 8" for every later one.
  OSVERSIONINFOW info = {};
  info.dwOSVersionInfoSize = sizeof info;
  auto* get_version = system_function<LONG WINAPI(OSVERSIONINFOW*)>(L"ntdll.dll", "RtlGetVersion");
  if (get_version == nullptr || get_version(&info) != 0) {
    return std::nullopt;
  }
  return Version(info.dwMajorVersion, info.dwMinorVersion);
}

Strings
host_cpu_features()
{
  constexpr int k_sse42_and_popcnt = 1 << 20 | 1 << 23; // in ECX of leaf 1
  constexpr int k_avx2 = 1 << 5;                        // in EBX of leaf 7
  constexpr DWORD64 k_avx_state = 4;
  Strings features;
  std::array<int, 4> registers{};
  __cpuidex(registers.data(), 1, 0);
  if ((registers[2] & k_sse42_and_popcnt) == k_sse42_and_popcnt) {
    features.emplace_back("sse4.2");
  }
  // AVX also needs a Windows that saves its registers.
  auto* saved_state =
    system_function<DWORD64 WINAPI()>(L"kernel32.dll", "GetEnabledXStateFeatures");
  if (saved_state == nullptr || (saved_state() & k_avx_state) == 0) {
    return features;
  }
  features.emplace_back("avx");
  __cpuidex(registers.data(), 7, 0);
  if ((registers[1] & k_avx2) != 0) {
    features.emplace_back("avx2");
  }
  return features;
}

uint64_t
available_memory()
{
  MEMORYSTATUSEX status = {};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return status.ullAvailPhys;
}

std::string
environment_variable(const std::string& name)
{
  const std::wstring wide = widen(name);
  return narrow(fetch_text([&](wchar_t* buffer, DWORD size) {
    return GetEnvironmentVariableW(wide.c_str(), buffer, size);
  }));
}

bool
is_variable_set(const std::string& name)
{
  // The answer is the room needed, which for an empty value is that of its final zero.
  return GetEnvironmentVariableW(widen(name).c_str(), nullptr, 0) != 0;
}

std::string
from_console_code_page(std::string_view bytes)
{
  std::wstring wide(bytes.size(), L'\0');
  const int size = static_cast<int>(bytes.size());
  wide.resize(
    static_cast<size_t>(MultiByteToWideChar(CP_OEMCP, 0, bytes.data(), size, wide.data(), size)));
  return narrow(wide);
}

uint64_t
process_id()
{
  return GetCurrentProcessId();
}

Path
own_executable()
{
  return fetch_text(
    [](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(nullptr, buffer, size); });
}

Path
home_directory()
{
  return to_path(environment_variable("USERPROFILE"));
}

void
catch_interrupts()
{
  SetConsoleCtrlHandler(on_console_event, TRUE);
}

Result<SharedLibrary>
SharedLibrary::load(const Path& name)
{
  // Never the current folder or PATH: anyone can put a DLL there. Windows 7 without update
  // KB2533623 lacks the flags that confine the search for the library's own imports as well.
  const Path system_folder =
    fetch_text([](wchar_t* buffer, DWORD size) { return GetSystemDirectoryW(buffer, size); });
  const Path path = to_path(to_text(name.is_absolute() ? name : system_folder / name));
  const bool can_confine = system_function<void()>(L"kernel32.dll", "AddDllDirectory") != nullptr;
  SetDllDirectoryW(L"");
  HMODULE handle =
    LoadLibraryExW(path.c_str(),
                   nullptr,
                   can_confine ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32
                               : LOAD_WITH_ALTERED_SEARCH_PATH);
  if (handle == nullptr) {
    return failure("cannot load {}: {}", path, windows_message(GetLastError()));
  }
  return SharedLibrary(handle);
}

SharedLibrary::AnyFunction
SharedLibrary::address_of(const char* name) const
{
  return reinterpret_cast<AnyFunction>(GetProcAddress(static_cast<HMODULE>(m_handle), name));
}

} // namespace oldflame

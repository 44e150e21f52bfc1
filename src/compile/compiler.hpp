#pragma once

#include "compile/job.hpp"

namespace oldflame {

// The newest installed host compiler that the job's toolkit and release both take, or on Windows
// that of an open developer prompt if they take it.
std::optional<HostCompiler> find_compiler(const BuildJob& job);

// The major version of conda-forge's GCC for the job: the newest that fits and whose output this
// system's libstdc++ can load, or else the oldest that fits.
std::optional<uint32_t> gcc_to_fetch(const BuildJob& job);

// A warning if the job's GCC links a newer libstdc++ than this system has; else nothing.
std::string runtime_note(const BuildJob& job);

// What to ask a Windows user to install: "Visual Studio 2019 with ...".
std::string studio_for(const BuildJob& job);

// For a job that has none: which would do, and how to get it.
std::string compiler_advice(const BuildJob& job);

// The C compiler that goes with a g++.
Path c_compiler_for(const Path& gxx);

// What vcvarsall.bat is given to select the toolset.
Strings vcvars_arguments(const HostCompiler& compiler);

// The variables that vcvarsall.bat leaves set, with their names in upper case.
Result<Variables> enter_msvc(const HostCompiler& compiler, const Path& scratch);

} // namespace oldflame

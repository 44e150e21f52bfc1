#pragma once

#include "base/path.hpp"
#include "base/text.hpp"

#include <map>

// The start-up hook: files in an environment's site-packages that switch off, in every program
// that imports PyTorch there, what its card cannot do. The switches are
//
//   cudnn    cuDNN stays off
//   compile  torch.compile leaves a model as it is
//   magma    linear algebra that may need MAGMA is computed on the CPU

namespace oldflame {

// Set to 0, this variable makes the hook do nothing.
constexpr auto k_hook_variable = "OLDFLAME_HOOK";

// The hook's files, by their path in site-packages. None if there is nothing to switch.
std::map<std::string, std::string> hook_files(const Strings& switches);

// Every path that hook_files() can give, for removing a hook.
Strings hook_file_names();

// The switches of the hook that is installed there. None if there is no hook, or only part of one.
Strings hook_switches_in(const Path& site_packages);

// What a switch does, for the user: a clause with no full stop.
std::string describe_hook_switch(std::string_view id);

} // namespace oldflame

#pragma once

#include "base/path.hpp"
#include "base/text.hpp"
#include "machine/machine.hpp"

#include <map>

// The start-up hook: files in an environment's site-packages that adapt every program there to
// its card. A switch is the name of an adaptation in data/adaptations.toml, and
// docs/adaptations.md describes them. What reads that table throws ThrownError if it is malformed.

namespace oldflame {

// Set to 0, this variable makes the hook do nothing. "-attention,+flash_attn" names single
// switches.
constexpr auto k_hook_variable = "OLDFLAME_HOOK";

struct Hook
{
  Strings switches = {};

  // Set whenever that Python starts, unless they are set already.
  std::map<std::string, std::string> variables = {};

  // By the name of a module, the libraries that are loaded just before it is imported, in order:
  // "ctranslate2" to "nvidia/cublas/lib/libcublas.so.11". The paths are within site-packages.
  std::map<std::string, Strings> libraries = {};

  // The release that oldflame left there. If another PyTorch is imported which cannot serve the
  // cards, the hook says so. Nothing where there is none, or it is not known to serve them.
  std::optional<Version> torch = {};

  // What the hook was made for. Without cards, each adaptation is ready for the oldest.
  std::vector<Arch> cards = {};
  std::optional<Version> driver_cuda = {};

  bool operator==(const Hook&) const = default;
};

// The switches that the machine's cards need, with that release of PyTorch or with none, beside
// those packages (names in normal form). It gives neither "cudnn" nor "magma", which depend on the
// binary's code, nor one that comes only when asked for.
Strings adaptations_for(const Catalog& catalog,
                        const Machine& machine,
                        const std::optional<Version>& torch,
                        const Strings& packages = {});

// The hook that is to take the place of `before`, with `switches` for that machine and release.
// It keeps the variables, the libraries and the switches that were asked for.
Hook renewed_hook(Hook before,
                  const Machine& machine,
                  const std::optional<Version>& torch,
                  const Strings& switches);

// The hook's files, by their path in site-packages. None if it would do nothing.
std::map<std::string, std::string> hook_files(const Hook& hook);
std::map<std::string, std::string> hook_files(const Strings& switches);

// Every path that a hook of any format can have, for removing one.
Strings hook_file_names();

// The hook that is installed there, in any format. Empty if there is none, or only part of one.
Hook hook_in(const Path& site_packages);
Strings hook_switches_in(const Path& site_packages);

// What a switch does, for the user: a clause with no full stop.
std::string describe_hook_switch(std::string_view id);

} // namespace oldflame

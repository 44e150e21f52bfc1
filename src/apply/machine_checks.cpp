#include "apply/machine_checks.hpp"

#include "machine/cpp_runtime.hpp"

namespace oldflame {

Result<>
require_working_driver(const Machine& wanted, const Machine& here)
{
  // Someone who describes another machine may be on one whose driver has no card.
  if (here.cuda_fault && (!wanted.described || !here.gpus.empty())) {
    return failure("nothing was downloaded, because no PyTorch could use the card: {} Restart the "
                   "computer; if that does not help, this says what to do:\n    oldflame doctor",
                   here.cuda_fault->text);
  }
  if (!wanted.described && here.hides_all_gpus()) {
    return failure("nothing was downloaded, because the variable CUDA_VISIBLE_DEVICES is set to "
                   "\"{}\", which hides the card from every program. Clear it, and try again:\n"
                   "    {}",
                   here.visible_devices.value_or(""),
                   here.os == Os::windows ? "set CUDA_VISIBLE_DEVICES="
                                          : "unset CUDA_VISIBLE_DEVICES");
  }
  return {};
}

Result<>
require_cpp_runtime(const Interpreter& python, const Candidate& candidate)
{
  if (host_os() != Os::windows || candidate.binary == nullptr) {
    return {};
  }
  TRY_ASSIGN(const auto runtime, find_cpp_runtime(python));
  const std::optional<Version>& least = candidate.binary->msvcp;
  const std::string start = fmt::format(
    "nothing was downloaded, because PyTorch {} needs Microsoft's C++ runtime, msvcp140.dll",
    candidate.release->torch);
  constexpr std::string_view k_cure =
    "Install the latest \"Visual C++ Redistributable\" for x64 from Microsoft, then try again.";
  if (!runtime) {
    return failure("{}, and this computer has none. {}", start, k_cure);
  }
  if (!least || !runtime->version || *runtime->version >= *least) {
    return {};
  }
  const bool is_pythons_own = is_within(runtime->file, python.base_prefix);
  return failure("{}, of version {} or newer, and {} is {}. {}{}",
                 start,
                 *least,
                 runtime->file,
                 *runtime->version,
                 is_pythons_own ? "Rename that file, which hides the system's. " : "",
                 k_cure);
}

Result<>
require_room(const std::map<Path, uint64_t>& needs)
{
  std::map<uint64_t, uint64_t> by_volume;
  for (const auto& [folder, bytes] : needs) {
    TRY_ASSIGN(const Volume volume, volume_for(folder));
    uint64_t& needed = by_volume[volume.id];
    needed += bytes;
    if (needed > volume.free_bytes) {
      return failure("the disk of {} has {} free, and about {} is needed. Make room, or choose "
                     "another disk with --venv and OLDFLAME_CACHE. This shows what can go:\n"
                     "    oldflame cache",
                     folder,
                     human_size(volume.free_bytes),
                     human_size(needed));
    }
  }
  return {};
}

} // namespace oldflame

#include "apply/machine_checks.hpp"

#include "diagnose/diagnose.hpp"

namespace oldflame {

namespace {

Unexpected
stopped_by(const Problem& problem)
{
  ByHand cure = {"Restart the computer; if that does not help, this says what to do:",
                 "oldflame doctor"};
  if (!problem.remedies.empty()) {
    cure = std::get<ByHand>(problem.remedies.front());
  }
  return failure("nothing was downloaded, because no PyTorch could use the card. {}{}{}",
                 problem.summary,
                 cure.text.empty() ? "" : " " + cure.text,
                 cure.command.empty() ? "" : "\n    " + cure.command);
}

} // namespace

Result<>
require_working_driver(const Machine& wanted, const Machine& here)
{
  for (const Problem& problem : session_problems(here)) {
    // Someone who describes another machine may be on one whose driver has no card, or hides it.
    if (!wanted.described || (here.cuda_fault && !here.gpus.empty())) {
      return stopped_by(problem);
    }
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
  if (const auto problem = cpp_runtime_problem(runtime, candidate.binary->msvcp, python)) {
    return stopped_by(*problem);
  }
  return {};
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

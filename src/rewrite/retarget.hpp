#pragma once

#include "rewrite/lowering.hpp"
#include "rewrite/retarget_plan.hpp"

// Making a package's device code serve an older card: 3.5 by relabelling, or 3.0 by lowering.

namespace oldflame {

struct Retargeting
{
  std::optional<Arch> to = {}; // if unset, the architecture that relabelling gives

  // These two are for lowering. The machine is where the result will run: a driver that is older
  // than the compiler is refused, and a card that is in this computer is probed.
  Machine machine = {};
  Path ptx_compiler = {}; // if empty, this computer's driver's

  // For a wheel that is to be installed: an empty folder, which gets its libraries as the new wheel
  // has them. They are then inflated once, and not for each of planning, writing and installing.
  Path unpacked = {};
};

struct Retargeted
{
  Arch from;
  Arch to;
  Path output = {}; // the new wheel, if one was written
  std::vector<ChangedFile> files = {};
  Needs needs = {};
  std::optional<Lowered> lowered = {};
  std::map<std::string, size_t> left = {}; // as in RetargetPlan
  Strings hook = {};                       // the switches that it put into the start-up hook
  std::optional<Version> cuda = {};        // that it was built with
  Strings warnings = {};
};

// Writes a copy of the wheel into `folder`, unless it serves the card as it is. The copy has the
// same version, a build tag, a true RECORD and a manifest. Refused, with nothing written, if it has
// no code that can be converted or has a kernel that the card cannot run.
Result<Retargeted> retarget_wheel(const Catalog& catalog,
                                  const Path& wheel,
                                  const Path& folder,
                                  Progress& progress,
                                  const Retargeting& retargeting = {});

// All that can be known about lowering PTX of that architecture before there is any: whether there
// is a compiler, and whether the card takes its code.
Result<> check_lowering(const Catalog& catalog,
                        const Retargeting& retargeting,
                        Arch source,
                        Progress& progress);

// The engine under retarget_wheel and the functions of in_place.hpp, which only read and write.
// Errors are thrown as ThrownError.
class Retargeter
{
public:
  // Refused unless one of the two conversions gives that architecture.
  Retargeter(const Catalog& catalog, const Retargeting& retargeting);

  // Whether it has code that this would change, were it not NVIDIA's.
  bool converts(const Library& library) const;

  // See plan_retargeting.
  const RetargetPlan& plan(LibrarySet& library_set, const Strings& paths, const OpenFile& open);

  // Completes the plan's patches. For lowering this is the long part.
  void convert(const OpenFile& open, Progress& progress);

  // The switches that the start-up hook must have, by the plan.
  Strings hook_switches() const;

  // Whole once every planned file has been written.
  Retargeted result() const;

private:
  const Catalog& m_catalog;
  std::unique_ptr<Conversion> m_conversion;
  const Lowering* m_lowering = nullptr; // the same, if it is one
  RetargetPlan m_plan;
  bool m_has_pytorch = false;
  const Toolkit* m_toolkit = nullptr; // that made the code as it was
  Strings m_warnings;
};

} // namespace oldflame

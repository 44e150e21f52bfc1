#pragma once

#include "base/text.hpp"
#include "base/version.hpp"

#include <variant>

// What is wrong, and what would cure it. A remedy is a value, so that `doctor` and `explain` print
// just what `fix` does.

namespace oldflame {

// From best to worst.
enum class Outlook
{
  should_work,
  can_work, // there is no PyTorch to judge, and nothing in the way of one
  partly,
  will_not_work,
};

// The release is chosen once for all problems, by plan_repairs.
struct ReplaceTorch
{
  VersionSpec needed = {};
  bool is_damaged = false; // the installed files are no use, even relabelled or lowered
};

struct ChangePackages
{
  Strings wanted = {};      // requirements, as pip takes them
  Strings removed = {};     // names
  Strings reinstalled = {}; // names, of packages whose files are put in again as they were
};

struct Adapt
{
  std::string hook_switch;
};

// A variable or, if its name starts with "-", a flag of the application's launcher.
struct SetLaunch
{
  std::string name;
  std::string value = {};

  bool operator==(const SetLaunch& other) const = default;
};

// What only the user can do.
struct ByHand
{
  std::string text = {};
  std::string command = {};
};

using Remedy = std::variant<ReplaceTorch, ChangePackages, Adapt, SetLaunch, ByHand>;

struct Problem
{
  std::string cause;
  std::string summary;
  Outlook outlook = Outlook::should_work; // what this alone would make it
  std::vector<Remedy> remedies = {};      // any one of them cures it; the best comes first
  bool is_certain = true;                 // otherwise it is repaired only when the user is asked
  bool is_of_this_pytorch = false;        // its remedies are not for another release
  std::string subject = {};               // the package that it is about, if it is about one
};

} // namespace oldflame

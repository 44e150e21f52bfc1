#pragma once

#include "diagnose/problem.hpp"

namespace oldflame {

struct Finding
{
  std::string cause;
  std::string summary;
  std::string fix = {};                   // a command to paste, where there is one
  Outlook outlook = Outlook::should_work; // what this alone would make it
  bool wants_route = false;               // another PyTorch is the remedy
  bool is_fixable = false;                // `oldflame fix` mends it without replacing PyTorch
};

} // namespace oldflame

#pragma once

#include "cli/command.hpp"
#include "repair/install_plan.hpp"

namespace oldflame {

// One pass of the pipeline, up to the question.
struct Examination
{
  Situation situation;
  Problems problems;
  InstallPlan plan;
};

struct BeforeAndAfter
{
  const Examination& before;
  const Examination& after;
};

// Adds `cured` and `left` to the answer, and the status 1 if what is left stops the application.
void add_cured_and_left(const Catalog& catalog, const BeforeAndAfter& seen, Answer& answer);

} // namespace oldflame

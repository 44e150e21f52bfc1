#pragma once

#include "cli/findings.hpp"

namespace oldflame {

// One pass of the pipeline, up to the question.
struct Examination
{
  Situation situation;
  Problems problems;
  Problems from_log; // those of them that only a log shows
  InstallPlan plan;
};

struct CuredAndLeft
{
  std::vector<Finding> cured = {};
  std::vector<Finding> left = {};
  bool is_still_stopped = false; // by something that is left
};

// `repair` was carried out between the two. With none, `after` is `before`.
CuredAndLeft compare(const Catalog& catalog,
                     const Examination& before,
                     const Repair* repair,
                     const Examination& after);

// The fields `cured` and `left`.
Json cured_and_left_json(const CuredAndLeft& outcome);

} // namespace oldflame

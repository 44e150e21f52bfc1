#pragma once

#include "catalog/load.hpp"

// The typed view of data/failures.toml, which describes the fields.

namespace oldflame {

struct KnownFailure
{
  std::string cause;
  bool is_about_machine;
  std::string layer;
  std::string advice;
};

struct OptionalCheck
{
  std::string id;
  std::string loss;
  std::string hook_switch;
};

struct FailureTable
{
  std::vector<KnownFailure> failures;
  std::vector<OptionalCheck> optional;
};

Result<FailureTable> load_failure_table(const DataFiles& files = current_data);

} // namespace oldflame

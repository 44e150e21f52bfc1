#pragma once

#include "verify/verify.hpp"

namespace oldflame {

// Gathers the outcomes of the hundreds of operators into one check for each device.
class SweepTally
{
public:
  // How many outcomes are to come, over all devices.
  void announce(size_t total);
  bool is_announced() const;

  // `key` starts with the device. An operator that passed without being `compared` has only run.
  void add(std::string_view key, const std::string& name, const Check& outcome, bool compared);

  size_t done() const;
  size_t total() const;
  std::vector<Check> checks() const;

private:
  // From the least that can be said of an operator to the most. Two lists may both have it.
  enum class Outcome
  {
    passed_over,
    ran,
    agreed,
    failed
  };

  struct DeviceTally
  {
    std::string gpu;
    std::map<std::string, Outcome> outcomes;
    std::vector<CheckFinding> findings;
    bool has_wrong_results = false;
  };

  std::map<std::string, DeviceTally> m_devices;
  size_t m_done = 0;
  size_t m_total = 0;
};

} // namespace oldflame

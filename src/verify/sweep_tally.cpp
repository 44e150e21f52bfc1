#include "verify/sweep_tally.hpp"

namespace oldflame {

void
SweepTally::announce(size_t total)
{
  m_total = total;
}

bool
SweepTally::is_announced() const
{
  return m_total > 0;
}

void
SweepTally::add(std::string_view key, const std::string& name, const Check& outcome, bool compared)
{
  ++m_done;
  DeviceTally& device = m_devices[std::string(key.substr(0, key.find(' ')))];
  device.gpu = outcome.gpu;
  Outcome& known = device.outcomes[name];
  if (outcome.status == Status::passed) {
    known = std::max(known, compared ? Outcome::agreed : Outcome::ran);
  } else if (outcome.status == Status::failed && known != Outcome::failed) {
    known = Outcome::failed;
    device.findings.push_back({name, outcome.detail});
  }
  device.has_wrong_results = device.has_wrong_results || outcome.is_wrong_result;
}

size_t
SweepTally::done() const
{
  return m_done;
}

size_t
SweepTally::total() const
{
  return m_total;
}

std::vector<Check>
SweepTally::checks() const
{
  std::vector<Check> checks;
  for (const auto& [place, device] : m_devices) {
    std::map<Outcome, size_t> counts;
    for (const auto& [name, outcome] : device.outcomes) {
      ++counts[outcome];
    }
    Check check = {.id = "operators",
                   .layer = "PyTorch",
                   .title = "every operator agrees with the CPU",
                   .status = Status::passed,
                   .gpu = device.gpu,
                   .findings = device.findings};
    if (!device.findings.empty()) {
      check.status = Status::failed;
      check.is_optional = true;
      check.is_wrong_result = device.has_wrong_results;
      check.loss = "the operators that are named below fail";
      check.detail = count_of(device.findings.size(), "operator") + " failed. ";
    } else if (counts[Outcome::agreed] == 0) {
      check.status = Status::not_run;
    }
    check.detail += fmt::format("{} agreed, {} with no single right answer were only run, and {} "
                                "do not exist on both devices or have no sample for both.",
                                counts[Outcome::agreed],
                                counts[Outcome::ran],
                                counts[Outcome::passed_over]);
    if (m_done < m_total) {
      check.detail += fmt::format(" The last {} were not tried.", m_total - m_done);
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

} // namespace oldflame

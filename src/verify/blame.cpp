#include "verify/blame.hpp"

#include "catalog/failures.hpp"
#include "logs/log_scan.hpp"

namespace oldflame {

Result<>
assign_blame(Check& check, std::string_view printed)
{
  TRY_ASSIGN(const ErrorRules rules, load_error_rules());
  TRY_ASSIGN(const std::vector<KnownFailure> failures, load_known_failures());
  TRY_ASSIGN(const LogScan scan, scan_message(rules, printable(printed)));
  for (const KnownFailure& known : failures) {
    if (!shows_cause(rules, scan, known.cause)) {
      continue;
    }
    check.is_about_machine = known.is_about_machine;
    if (!known.layer.empty()) {
      check.layer = known.layer;
    }
    if (!known.advice.empty()) {
      check.detail = fmt::format("{} ({})", known.advice, check.detail);
    }
    break;
  }
  return {};
}

} // namespace oldflame

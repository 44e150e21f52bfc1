#include "verify/blame.hpp"

#include "catalog/failures.hpp"
#include "logs/log_scan.hpp"

namespace oldflame {
namespace {

void
blame_full_card(Check& check, std::optional<uint64_t> free_bytes)
{
  check.layer = k_memory_layer;
  check.is_about_machine = true;
  check.is_optional = true; // it shows nothing against this PyTorch
  // The library's own words would only mislead.
  check.detail = free_bytes ? fmt::format("The card is full: {} MiB were free.", *free_bytes >> 20)
                            : fmt::format("The card is full. ({})", check.detail);
}

} // namespace

bool
has_failed_for_room(const Check& check, std::optional<uint64_t> free_bytes)
{
  // A library that is loaded whole, as by drivers before 515, takes some 100 to 200 MiB.
  constexpr uint64_t k_room = uint64_t{256} << 20;
  return check.status == Status::failed && !check.is_wrong_result && free_bytes
         && *free_bytes < k_room;
}

Result<>
assign_blame(Check& check, std::string_view printed, std::optional<uint64_t> free_bytes)
{
  TRY_ASSIGN(const ErrorRules rules, load_error_rules());
  TRY_ASSIGN(const FailureTable table, load_failure_table());
  TRY_ASSIGN(const LogScan scan, scan_message(rules, printable(printed)));
  const auto known = std::ranges::find_if(table.failures, [&](const KnownFailure& failure) {
    return shows_cause(rules, scan, failure.cause);
  });
  const bool is_known = known != table.failures.end();
  const bool is_plainly_no_code = contains(printed, "no kernel image");
  if ((is_known && known->layer == k_memory_layer)
      || (has_failed_for_room(check, free_bytes) && !is_plainly_no_code)) {
    blame_full_card(check, free_bytes);
    return {};
  }
  const auto optional = std::ranges::find_if(
    table.optional, [&](const OptionalCheck& row) { return check.id.starts_with(row.id); });
  if (optional != table.optional.end()) {
    check.is_optional = true;
    check.loss = optional->loss;
    check.hook_switch = optional->hook_switch;
  }
  if (!is_known) {
    return {};
  }
  check.is_about_machine = known->is_about_machine;
  if (!known->layer.empty()) {
    check.layer = known->layer;
  }
  if (!known->advice.empty()) {
    check.detail = fmt::format("{} ({})", known->advice, check.detail);
  }
  return {};
}

} // namespace oldflame

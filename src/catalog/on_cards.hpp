#pragma once

#include "catalog/load.hpp"

// The typed view of data/on-cards.toml, which describes the fields. Errors are thrown as
// ThrownError.

namespace oldflame {

// One run of a real package under a real driver, on the mock card.
struct CardRun
{
  std::string package;
  Version version;
  Version cuda;
  std::string kind;
  std::string card;
  Arch arch;
  Version driver;
  Strings refused;
  std::optional<uint32_t> mib; // unless its kernels were refused
};

std::vector<CardRun> load_card_runs(const DataFiles& files = current_data);

// Of the runs in which PyTorch's kernels loaded, the one most like that release on that card, or
// nothing if there is none on a card of its generation. The driver counts for more than the
// release.
std::optional<CardRun>
nearest_torch_run(Arch card, const std::optional<Version>& driver, const Version& torch);

} // namespace oldflame

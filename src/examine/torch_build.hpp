#pragma once

#include "inspect/verdict.hpp"
#include "machine/machine.hpp"

// How one PyTorch fits the machine, from its files or, failing those, from its name.

namespace oldflame {

enum class TorchFit
{
  unknown,
  cpu_only,
  card_too_old,
  card_too_new,
  driver_too_old,
  has_code, // in its own kernels; its libraries may still lack some
};

// "card-too-old", as the rules for logs spell it.
std::string_view fit_id(TorchFit fit);

struct TorchBuild
{
  std::string version = {}; // as it calls itself: "2.0.1+cu118"
  TorchFit fit = TorchFit::unknown;
  std::optional<Version> cuda = {};
  std::optional<Arch> oldest = {}; // of the cards that its kernels serve
  std::optional<Arch> newest = {};
  std::optional<bool> cudnn_serves = {};
  std::optional<Gpu> unserved = {}; // the machine's card that it has no code for
};

// 11.8 for "2.0.1+cu118".
std::optional<Version> cuda_in_label(std::string_view version);

// What the catalog says of the official build of that name. A version without a label stands for
// all builds of the release, unless `cuda` picks one, and only what holds for all is set.
TorchBuild look_up_torch(const Catalog& catalog,
                         const Machine& machine,
                         const std::string& version,
                         std::optional<Version> cuda = {});

// `verdict` is that of the libraries for the machine's cards and driver.
TorchBuild measure_torch(const Machine& machine,
                         const std::string& version,
                         const LibrarySet& libraries,
                         const OverallVerdict& verdict);

// False for a card that is known by its compute capability alone.
bool has_own_name(const Gpu& gpu);

// "needs compute capability 7.5; your GTX 1080 is 6.1", for code that lacks the card.
std::string
describe_misfit(std::optional<Arch> oldest, std::optional<Arch> newest, const Gpu& card);

} // namespace oldflame

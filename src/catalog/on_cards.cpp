#include "catalog/on_cards.hpp"

#include "catalog/table.hpp"

#include <cstdlib>
#include <tuple>

namespace oldflame {
namespace {

CardRun
read_card_run(Row& row)
{
  row.provenance();
  return {.package = row.text("package"),
          .version = row.version("version"),
          .cuda = row.version("cuda"),
          .kind = row.optional_text("kind"),
          .card = row.text("card"),
          .arch = row.arch("cc"),
          .driver = row.version("driver"),
          .refused = row.words("refused"),
          .mib = row.has_field("mib") ? std::optional(row.number("mib")) : std::nullopt};
}

// From CUDA 11.7's driver on, a kernel takes memory only once it is used.
bool
loads_lazily(const Version& driver)
{
  constexpr uint32_t k_first_branch = 515;
  return driver.part(0) >= k_first_branch;
}

int
series_number(const Version& torch)
{
  return static_cast<int>(torch.part(0) * 14 + torch.part(1)); // 2.0 came after 1.13
}

} // namespace

std::vector<CardRun>
load_card_runs(const DataFiles& files)
{
  std::vector<CardRun> runs;
  Row::read("on-cards.toml", files("on-cards.toml"), [&](Row& file) {
    file.each("runs", [&](Row& row) { runs.push_back(read_card_run(row)); });
  });
  return runs;
}

std::optional<CardRun>
nearest_torch_run(Arch card, const std::optional<Version>& driver, const Version& torch)
{
  static const std::vector<CardRun> k_runs = load_card_runs();
  const auto distance = [&](const CardRun& run) {
    return std::tuple(driver && loads_lazily(*driver) != loads_lazily(run.driver),
                      std::abs(series_number(run.version) - series_number(torch)),
                      std::abs(run.arch.number - card.number));
  };
  std::optional<CardRun> nearest;
  for (const CardRun& run : k_runs) {
    const bool is_alike =
      run.package == "torch" && run.mib && run.arch.generation() == card.generation();
    if (is_alike && (!nearest || distance(run) < distance(*nearest))) {
      nearest = run;
    }
  }
  return nearest;
}

} // namespace oldflame

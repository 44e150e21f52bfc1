#include "catalog/on_cards.hpp"
#include "inspect/package_support.hpp"
#include "support/binaries.hpp"

#include <gmock/gmock.h>

namespace oldflame::test {
namespace {

TEST(OnCards, APackageIsChosenJustWhereItsKernelsLoaded)
{
  const PackageTable table = or_throw(load_package_table());
  size_t compared = 0;
  for (const CardRun& run : load_card_runs(built_in_data)) {
    // From 0.0.29 on xformers falls back on PyTorch's kernel, so a run says nothing of its own.
    if (run.package == "torch" || (run.package == "xformers" && run.version >= version("0.0.29"))) {
      continue;
    }
    const PackageSupport support =
      versions_serving(table,
                       {.package = run.package,
                        .devices = {{run.arch, catalog().abilities(run.driver, Os::gnu_linux)}},
                        .os = Os::gnu_linux,
                        .cuda = run.cuda,
                        .cudnn = version(run.cuda.part(0) == 11 ? "8.5" : "9.5")});
    const bool is_chosen = support.answer == PackageSupport::Answer::serves
                           && VersionSpec::parse(support.specifier)->allows(run.version);
    EXPECT_EQ(is_chosen, !has(run.refused, "kernels"))
      << run.package << " " << run.version.text() << " on " << run.card << ": "
      << support.requirement;
    ++compared;
  }
  EXPECT_GT(compared, 20U);
}

} // namespace
} // namespace oldflame::test

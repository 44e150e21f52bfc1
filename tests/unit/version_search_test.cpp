#include "apply/version_search.hpp"

#include <gtest/gtest.h>

#include <set>

namespace oldflame::test {
namespace {

// Every row of versions that are too new, then fit, then are too old.
TEST(VersionSearch, FindsTheNewestThatFitsInFewTries)
{
  for (size_t first = 0; first < 70; ++first) {
    for (const size_t fitting : {0U, 1U, 2U, 40U}) {
      std::set<size_t> tried;
      std::optional<size_t> last_fit;
      const auto found = newest_that_fits([&](size_t steps) -> Result<VersionFit> {
        EXPECT_TRUE(tried.insert(steps).second);
        if (steps >= first + fitting) {
          return VersionFit::too_old;
        }
        last_fit = steps < first ? last_fit : steps;
        return steps < first ? VersionFit::too_new : VersionFit::fits;
      });
      EXPECT_EQ(found.value(), fitting > 0 ? std::optional(first) : std::nullopt);
      EXPECT_EQ(found.value(), last_fit);
      EXPECT_LE(tried.size(), first == 0 ? 1U : 14U);
    }
  }
}

TEST(VersionSearch, EndsWhereAllAreTooNew)
{
  EXPECT_EQ(newest_that_fits([](size_t) { return VersionFit::too_new; }).value(), std::nullopt);
}

} // namespace
} // namespace oldflame::test

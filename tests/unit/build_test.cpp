#include "compile/compiler.hpp"
#include "compile/launcher.hpp"
#include "compile/outline.hpp"
#include "compile/watcher.hpp"
#include "support/binaries.hpp"

#include <gmock/gmock.h>

namespace oldflame::test {
namespace {

BuildWatcher
watch(std::string_view output)
{
  BuildWatcher watcher;
  for (const auto line : lines(output)) {
    watcher.read(trim(line));
  }
  return watcher;
}

TEST(BuildWatcher, FindsNothingInAHealthyBuild)
{
  const BuildWatcher watcher = watch("--   USE_CUDA              : ON\r\n--     USE_CUDNN : "
                                     "OFF\n-- Performing Test HAS_WERROR - Failed\n"
                                     "[12/345] Building CXX object c10/error.cpp.o\n");
  EXPECT_EQ(std::tie(watcher.done, watcher.total), std::tuple(12, 345));
  EXPECT_FALSE(watcher.cuda_file_failed);
  EXPECT_EQ(watcher.first_error, "");
}

TEST(BuildWatcher, KeepsTheFirstErrorAndNotWhatFollowsFromIt)
{
  EXPECT_EQ(
    watch(
      "FAILED: a.obj\na.cpp(3): error C2065: 'x'\nb.cpp(9): error C2143\nninja: build stopped\n")
      .first_error,
    "a.cpp(3): error C2065: 'x'");
  EXPECT_EQ(
    watch("CMake Error at cuda.cmake:42 (message):\n\n  It is too old.\nCall Stack\n").first_error,
    "CMake Error at cuda.cmake:42 (message): It is too old.");
  EXPECT_TRUE(watch("FAILED: caffe2/torch_cuda_generated_Sort.cu.obj\n").cuda_file_failed);
}

TEST(BuildProgress, GivesTheTimeLeftOfARealBuildWithinAFactorOfTwo)
{
  // From the Ninja log of PyTorch 2.6.0: the second at which each of these steps ended.
  constexpr uint64_t k_steps = 1874;
  constexpr double k_seconds = 9871;
  const std::map<uint64_t, double> ended = {{200, 125},
                                            {400, 368},
                                            {600, 905},
                                            {800, 1576},
                                            {1000, 2405},
                                            {1200, 3315},
                                            {1400, 4640},
                                            {1600, 8187}};
  for (const auto& [step, seconds] : ended) {
    const uint64_t done = work_in_steps(step, true);
    const double left = seconds * static_cast<double>(work_in_steps(k_steps, true) - done)
                        / static_cast<double>(done);
    EXPECT_GT(left, (k_seconds - seconds) / 2) << step;
    EXPECT_LT(left, (k_seconds - seconds) * 2) << step;
  }
}

TEST(BuildProgress, CountsTheStepsOfAnyOtherBuildAlike)
{
  EXPECT_EQ(work_in_steps(30, false), 3 * work_in_steps(10, false));
}

TEST(BuildJobs, CountTheProcessorsOfAnSccacheFarm)
{
  EXPECT_EQ(
    parse_dist_status(
      R"({"SchedulerStatus":["http://farm/",{"num_servers":3,"num_cpus":56,"in_progress":0}]})"),
    56U);
  EXPECT_EQ(parse_dist_status(R"({"Disabled":"disabled"})"), 0U);
}

TEST(BuildJobs, AreBoundedByCoresAndByMemory)
{
  EXPECT_EQ(choose_jobs(4, 64'000'000'000), 4U);
  EXPECT_EQ(choose_jobs(16, 8'000'000'000), 3U);
  EXPECT_EQ(choose_jobs(0, 0), 1U);
}

TEST(BuildOutline, GivesARangeOfTime)
{
  EXPECT_EQ(rough_duration(12), "10 to 20 minutes");
  EXPECT_EQ(rough_duration(60), "40 to 90 minutes");
  EXPECT_EQ(rough_duration(75), "1 to 2 hours");
  EXPECT_EQ(rough_duration(270), "3 to 7 hours");
}

TEST(BuildRules, CompilersAreThoseThatToolkitAndReleaseBothTake)
{
  const BuildRules rules = or_throw(load_build_rules());
  const auto takes = [&](const char* torch, const char* cuda, Os os, const char* compiler) {
    return rules.compilers_for({version(torch), version(cuda), os, {35}}).allows(version(compiler));
  };
  EXPECT_TRUE(takes("1.7.1", "10.1.243", Os::windows, "14.29.30133"));
  EXPECT_FALSE(takes("1.7.1", "10.1.105", Os::windows, "14.29.30133"));
  EXPECT_FALSE(takes("2.7.1", "11.8.0", Os::windows, "14.40.33807"));
  EXPECT_TRUE(takes("2.7.1", "11.8", Os::gnu_linux, "11.3.0"));
  EXPECT_FALSE(takes("2.7.1", "11.8", Os::gnu_linux, "8.5.0"));
  EXPECT_FALSE(takes("1.13.1", "11.5.2", Os::gnu_linux, "11.3.0"));
  EXPECT_EQ(c_compiler_for("/a/x86_64-conda-linux-gnu-g++"),
            Path("/a") / "x86_64-conda-linux-gnu-gcc");
  EXPECT_EQ(c_compiler_for("g++-11"), "gcc-11");
}

} // namespace
} // namespace oldflame::test

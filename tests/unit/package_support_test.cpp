#include "inspect/package_support.hpp"
#include "support/binaries.hpp"

#include <gmock/gmock.h>

namespace oldflame::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

const PackageTable&
package_table()
{
  static const PackageTable k_table = or_throw(load_package_table());
  return k_table;
}

PackageQuery
query_for(const char* package, int card, const char* driver, const char* cuda, const char* cudnn)
{
  return {.package = package,
          .devices = {{Arch{card}, catalog().abilities(version(driver), Os::gnu_linux)}},
          .os = Os::gnu_linux,
          .cuda = Version::parse(cuda),
          .cudnn = Version::parse(cudnn)};
}

PackageSupport
serving(const char* package, int card, const char* driver, const char* cuda, const char* cudnn = "")
{
  return versions_serving(package_table(), query_for(package, card, driver, cuda, cudnn));
}

TEST(PackageSupport, MaxwellKeepsTheLastCTranslate2ForCuda11)
{
  const PackageSupport support = serving("ctranslate2", 52, "580", "12.6", "9.10");
  EXPECT_THAT(support.requirement, EndsWith(",<=3.24.0"));
  EXPECT_EQ(support.reason, "ctranslate2 4.0.0 has no code for compute capability 5.2.");
  EXPECT_THAT(support.caveat, HasSubstr("the libraries of CUDA 11"));
  EXPECT_EQ(serving("ctranslate2", 52, "580", "11.8", "8.7").caveat, "");
}

TEST(PackageSupport, ReleasesThatSharePyTorchsLibrariesComeFirst)
{
  EXPECT_EQ(serving("onnxruntime-gpu", 61, "580", "12.6", "9.10").requirement,
            "onnxruntime-gpu>=1.19.0,<=1.26.0");
  const PackageSupport older = serving("onnxruntime-gpu", 61, "580", "11.8", "8.7");
  EXPECT_THAT(older.specifier, EndsWith("<=1.18.1"));
  EXPECT_EQ(older.reason, "onnxruntime-gpu 1.19.0 needs the libraries of CUDA 12 and cuDNN 9.");
  EXPECT_FALSE(older.includes_newest);
  EXPECT_TRUE(serving("onnxruntime-gpu", 86, "580", "13.0").includes_newest);
  EXPECT_EQ(serving("cupy-cuda12x", 61, "580", "11.8").package, "cupy-cuda11x");
}

TEST(PackageSupport, LibrariesThatPyTorchDoesNotBringAreNamed)
{
  const Strings cuda_11 = {"nvidia-cublas-cu11", "nvidia-cudnn-cu11>=8.9,<9"};
  EXPECT_EQ(serving("ctranslate2", 52, "580", "").libraries, cuda_11);
  EXPECT_EQ(serving("ctranslate2", 52, "580", "12.6", "9.10").libraries, cuda_11);
  EXPECT_EQ(serving("ctranslate2", 35, "470", "").libraries.back(), "nvidia-cudnn-cu11>=8.5,<8.8");
  EXPECT_EQ(serving("ctranslate2", 61, "580", "").libraries, Strings{"nvidia-cublas-cu12"});

  const PackageSupport shared = serving("ctranslate2", 35, "470", "11.8", "8.7");
  EXPECT_EQ(shared.libraries, Strings());
  EXPECT_THAT(shared.library_files, testing::Contains("libcublas.so.11"));
  // That PyTorch holds the only package with cuDNN 8 at version 9.
  EXPECT_EQ(serving("ctranslate2", 35, "470", "11.8", "9.1").unobtainable, Strings{"cuDNN 8"});
}

TEST(PackageSupport, PaddleComesFromItsMakers)
{
  const PackageSupport pascal = serving("paddlepaddle-gpu", 61, "580", "");
  EXPECT_EQ(pascal.requirement, "paddlepaddle-gpu>=3.0.0,<=3.2.0");
  EXPECT_THAT(pascal.index, EndsWith("/cu118"));
  EXPECT_THAT(serving("paddlepaddle-gpu", 52, "580", "").on_processor, HasSubstr("without -gpu"));
}

TEST(PackageSupport, ALaterReleaseIsTakenToBeLikeTheLast)
{
  const auto answer = [](int card, const char* release) {
    const PackageQuery query = query_for("ctranslate2", card, "580", "", "");
    return release_may_serve(package_table(), query, release).answer;
  };
  EXPECT_EQ(answer(61, "99.0"), PackageSupport::Answer::serves);
  EXPECT_EQ(answer(52, "99.0"), PackageSupport::Answer::none);
  EXPECT_EQ(answer(52, "2.0"), PackageSupport::Answer::unknown);
  EXPECT_EQ(answer(52, "99.0+mine"), PackageSupport::Answer::unknown);
}

TEST(PackageSupport, TheDriverCounts)
{
  EXPECT_EQ(
    serving("ctranslate2", 61, "470", "").reason.find("ctranslate2 4.0.0 was made with CUDA 12"),
    0U);
}

TEST(PackageSupport, BitsAndBytesGoesByPyTorchsCuda)
{
  const auto answer = [](const char* cuda) {
    return release_serves(package_table(), query_for("bitsandbytes", 61, "580", cuda, ""), "0.50.2")
      .answer;
  };
  EXPECT_EQ(answer("12.6"), PackageSupport::Answer::serves);
  EXPECT_EQ(answer("12.8"), PackageSupport::Answer::none);
  EXPECT_EQ(answer("9.2"), PackageSupport::Answer::unknown);
}

TEST(PackageSupport, NoneIsToldFromUnknown)
{
  const PackageSupport none = serving("onnxruntime-gpu", 35, "470", "11.7");
  EXPECT_EQ(none.answer, PackageSupport::Answer::none);
  EXPECT_THAT(none.reason, HasSubstr("has no code for compute capability 3.5"));
  EXPECT_EQ(serving("vllm", 61, "580", "12.6").answer, PackageSupport::Answer::unknown);
  EXPECT_EQ(
    release_serves(package_table(), query_for("ctranslate2", 61, "580", "", ""), "99.0").answer,
    PackageSupport::Answer::unknown);
}

} // namespace
} // namespace oldflame::test

#include "repair/advice.hpp"
#include "support/binaries.hpp"

#include <gmock/gmock.h>

namespace oldflame::test {
namespace {

// A GTX 1080, and an environment whose PyTorch has that fit. Packages are "name version".
Situation
pascal_with(const std::string& torch, TorchFit fit, Strings packages = {})
{
  const Gpu card = {.name = "GTX 1080", .arch = Arch{61}};
  Interpreter python;
  python.version = Version(3, 11);
  python.prefix = "env";
  Situation situation;
  situation.machine.os = Os::gnu_linux;
  situation.machine.gpus = {card};
  situation.machine.driver = Version::parse("580.95.05");
  situation.machine.python = python.version;
  situation.machine.described = true;
  situation.site = site_of(python);
  situation.target = Target{python.prefix, python, {}};
  situation.report = PythonReport{.python = python, .place = python.prefix};
  situation.report->torch = {
    .version = torch, .fit = fit, .cuda = cuda_in_label(torch), .unserved = card};
  if (!torch.empty()) {
    packages.push_back("torch " + torch);
  }
  for (const std::string& package : packages) {
    const auto words = tokens(package);
    situation.packages.own.push_back({std::string(words[0]), std::string(words[1]), false, {}});
  }
  situation.packages.visible = situation.packages.own;
  return situation;
}

Situation
pinning(Situation situation, std::string_view pin)
{
  situation.pins = {{"requirements.txt", Requirement::parse(pin).value()}};
  return situation;
}

Situation
with_package_that_needs(Situation situation, std::string_view need)
{
  const Requirement requirement = Requirement::parse(need).value();
  situation.packages.demands = {{"models 2", requirement}};
  situation.packages.unmet = {{"models", "2", requirement, situation.torch().version}};
  return situation;
}

Situation
with_own_kernels(Situation situation, Verdict verdict)
{
  situation.packages.code = {{situation.packages.own.front(), verdict}};
  return situation;
}

struct PipelineCase
{
  Situation situation;
  std::string cause;
  std::string torch; // what the first repair does about PyTorch
  Strings wanted = {};
};

std::string
what_becomes_of_pytorch(const Repair& repair)
{
  if (!repair.route) {
    return "left alone";
  }
  return (repair.replaces_pytorch() ? "" : "kept ") + repair.route->recipe.torch.text();
}

TEST(Pipeline, FindsTheCauseAndPlansTheSmallestRepair)
{
  using enum TorchFit;
  const Situation good = pascal_with("2.7.1+cu126", has_code);
  const Situation too_new = pascal_with("2.9.1+cu128", card_too_old);
  const std::vector<PipelineCase> cases = {
    {good, "pytorch-has-code", "kept 2.7.1"},
    {pinning(good, "torch==2.1.2"), "pytorch-has-code", "kept 2.7.1"},
    {too_new, "pytorch-lacks-code", "2.9.1"},
    {pinning(too_new, "torch==2.1.2"), "pytorch-lacks-code", "2.1.2"},
    {pascal_with("2.16.0+cu130", card_too_old), "pytorch-lacks-code", "2.14.1"},
    {pascal_with("2.7.1+cpu", cpu_only), "cpu-only-wheel", "2.7.1"},
    {pascal_with("", unknown), "no-pytorch", "2.14.1"},
    {pascal_with("2.1.0a0+git7bcf7da", has_code), "pytorch-has-code", "left alone"},
    {pascal_with("2.0.1+cu118", has_code, {"numpy 2.1.0"}),
     "numpy-2-abi",
     "kept 2.0.1",
     {"numpy<2"}},
    {pascal_with("2.0.1+cpu", cpu_only, {"numpy 2.1.0"}), "cpu-only-wheel", "2.0.1", {"numpy"}},
    {with_package_that_needs(good, "torch>=2.10"), "package-rejects-pytorch", "2.10.0"},
    {with_package_that_needs(good, "torch>=2.16"),
     "package-rejects-pytorch",
     "kept 2.7.1",
     {"models"}},
    {with_package_that_needs(pascal_with("2.1.0a0", has_code), "torch>=2.10"),
     "package-rejects-pytorch",
     "left alone",
     {"models"}},
    {with_own_kernels(pascal_with("", unknown, {"ctranslate2 4.6.0"}), Verdict::runs),
     "pytorch-not-needed",
     "left alone"},
    {pinning(with_own_kernels(pascal_with("", unknown, {"ctranslate2 4.6.0"}), Verdict::runs),
             "torch"),
     "no-pytorch",
     "2.14.1"},
  };
  for (const PipelineCase& one : cases) {
    SCOPED_TRACE(&one - cases.data());
    const Problems problems = or_throw(diagnose(catalog(), one.situation));
    EXPECT_EQ(problems.front().cause, one.cause);
    const InstallPlan plan = or_throw(plan_repairs(catalog(), one.situation, problems, {}));
    ASSERT_NE(plan.first(), nullptr);
    EXPECT_EQ(what_becomes_of_pytorch(*plan.first()), one.torch);
    EXPECT_EQ(plan.first()->packages.wanted, one.wanted);
  }
}

TEST(Pipeline, AnUncertainRemedyWaitsForSomeoneToAsk)
{
  const Situation situation = pascal_with("2.7.1+cu126", TorchFit::has_code);
  const Problems guess = {{"guess", "", Outlook::partly, {SetLaunch{"SOME_SWITCH", "1"}}, false}};
  const auto settings = [&](bool is_unasked) {
    return or_throw(plan_repairs(catalog(), situation, guess, {.is_unasked = is_unasked}))
      .first()
      ->settings.size();
  };
  EXPECT_EQ(settings(false), 1U);
  EXPECT_EQ(settings(true), 0U);
}

TEST(Pipeline, AMissingOrHiddenRuntimeIsTheUsersToMend)
{
  Interpreter python;
  python.base_prefix = absolute_path("python");
  const auto cure = [&](const std::optional<CppRuntime>& runtime) {
    const auto problem = cpp_runtime_problem(runtime, Version(14, 40), python);
    return problem ? std::get<ByHand>(problem->remedies.at(0)).text : "";
  };
  EXPECT_THAT(cure(std::nullopt), testing::StartsWith("Install the latest"));
  EXPECT_THAT(cure(CppRuntime{python.base_prefix / "msvcp140.dll", Version(14, 27)}),
              testing::StartsWith("Rename that file"));
  EXPECT_EQ(cure(CppRuntime{"msvcp140.dll", Version(14, 44)}), "");
}

} // namespace
} // namespace oldflame::test

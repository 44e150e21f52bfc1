#include "inspect/own_code.hpp"
#include "inspect/verdict.hpp"
#include "support/binaries.hpp"

#include <gtest/gtest.h>

namespace oldflame::test {
namespace {

const char* const k_driver_answers =
#include "driver_answers.inc"
  ;

const std::initializer_list<const char*> k_measured_packages = {
#include "measured_packages.inc"
};

using Fields = std::span<const std::string_view>;

std::vector<Code>
code_named(Fields names, int cuda, int ptx_isa, Compression compression)
{
  std::vector<Code> code;
  for (std::string_view name : names) {
    const char suffix = is_digit(name.back()) ? '\0' : name.back();
    name.remove_suffix(suffix != 0 ? 1 : 0);
    const CodeKind kind = name.starts_with("sm_") ? CodeKind::cubin : CodeKind::ptx;
    const Arch arch = {static_cast<int>(parse_number(split(name, '_').back()).value())};
    code.push_back({name.starts_with("unknown") ? CodeKind::unknown : kind,
                    arch,
                    suffix,
                    compression,
                    cuda,
                    ptx_isa});
  }
  return code;
}

TEST(Loading, AgreesWithARealDriver)
{
  const std::map<std::string_view, int> ptx_isa = {{"11.8", 78}, {"13.0", 90}, {"13.5", 95}};
  const std::map<Load, std::string_view> answers = {
    {Load::native, "0"}, {Load::jit, "0"}, {Load::no_code, "209"}, {Load::ptx_too_new, "222"}};
  const Device h100 = {Arch{90}, catalog().abilities(version("580.178.04"), Os::gnu_linux)};
  ASSERT_EQ(lines(k_driver_answers).size(), 116U);
  for (const auto line : lines(k_driver_answers)) {
    const auto fields = tokens(line);
    const bool is_zstd = fields[1] == "default" && fields[0] != "11.8";
    const auto code = code_named(Fields(fields).subspan(3),
                                 in_tenths(version(fields[0])),
                                 ptx_isa.at(fields[0]),
                                 is_zstd ? Compression::zstd : Compression::none);
    EXPECT_EQ(answers.at(load_container(code, h100)), fields[2]) << line;
  }
}

// The format is described in the file.
LibrarySet
measured_libraries(Fields rows)
{
  LibrarySet library_set;
  for (const auto row : rows) {
    const auto fields = tokens(row);
    if (!is_digit(row.front())) {
      library_set.libraries.push_back({std::string(row), "", &catalog().library(row), {}});
      continue;
    }
    const Container container = {
      .code = code_named(Fields(fields).subspan(4),
                         in_tenths(version(fields[1])),
                         in_tenths(version(fields[2])),
                         contains(fields[3], "z") ? Compression::zstd : Compression::none),
      .entries = {},
      .is_blank = contains(fields[3], "b")};
    auto& containers = library_set.libraries.back().containers;
    containers.insert(containers.end(), parse_number(fields[0]).value(), container);
  }
  return library_set;
}

TEST(Verdicts, WhatLoweringCouldNotReachIsALayerOfItsOwn)
{
  const LibrarySet lowered =
    measured_libraries(lines("torch_cuda.dll\n500 10.1 0 - sm_30\n200 10.1 0 - sm_37 sm_50 sm_60"));
  const OverallVerdict judged = judge(lowered, {{Arch{30}, k_any_driver}});
  EXPECT_EQ(judged.verdict, Verdict::partial);
  EXPECT_EQ(judged.failing_layers, Strings{"MAGMA"});
  EXPECT_EQ(own_code_names(lowered), Strings{"sm_30"});
  EXPECT_EQ(judge(lowered, {{Arch{50}, k_any_driver}}).verdict, Verdict::no);
}

TEST(Verdicts, ALibraryCountsOnlyIfSomethingWouldCallIt)
{
  const auto on_maxwell = [](std::string_view rows, bool has_pytorch) {
    LibrarySet library_set = measured_libraries(lines(rows));
    library_set.has_pytorch = has_pytorch;
    return judge(library_set, {{Arch{52}, k_any_driver}}).verdict;
  };
  EXPECT_EQ(
    on_maxwell("libtorch_cuda.so\n9 12.6 0 - sm_50\nlibcusparseLt.so.0\n9 12.6 0 - sm_80", true),
    Verdict::runs);
  EXPECT_EQ(
    on_maxwell("libctranslate2.so\n9 12.6 0 - sm_60\nlibcublas.so.12\n9 12.6 0 - sm_50", false),
    Verdict::no);
}

TEST(Verdicts, FitEveryMeasuredPackage)
{
  for (const char* package : k_measured_packages) {
    const auto rows = lines(package);
    const LibrarySet library_set = measured_libraries(Fields(rows).subspan(2));
    for (const auto expected : tokens(rows[1])) {
      const auto card_and_verdict = split(expected, '=');
      const Device device = {Arch::parse(card_and_verdict[0]).value(), k_any_driver};
      EXPECT_EQ(verdict_id(judge(library_set, {device}).verdict), card_and_verdict[1])
        << rows[0] << " on " << card_and_verdict[0];
    }
  }
}

} // namespace
} // namespace oldflame::test

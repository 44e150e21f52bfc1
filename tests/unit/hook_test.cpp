#include "hook/hook.hpp"

#include "base/process.hpp"
#include "support/binaries.hpp"

#include <gmock/gmock.h>

namespace oldflame::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// All of PyTorch that the switch "cudnn" touches.
constexpr auto k_tiny_torch = R"(
from types import SimpleNamespace
_C = SimpleNamespace()
backends = SimpleNamespace(cudnn=SimpleNamespace(enabled=True))
)";

void
place_hook(const Path& site_packages, const Strings& switches)
{
  or_throw(make_directories(site_packages));
  for (const auto& [name, contents] : hook_files(switches)) {
    or_throw(write_file(site_packages / name, contents));
  }
}

class HookInPython : public testing::Test
{
protected:
  void
  SetUp() override
  {
    if (find_programs("python3").empty()) {
      GTEST_SKIP() << "there is no python3";
    }
    place_hook(m_site, {"cudnn"});
    or_throw(write_file(m_site / "torch.py", k_tiny_torch));
  }

  // What the program prints on both streams. As in a venv, the folder's .pth files are read twice.
  std::string
  output_of(const std::string& program, Variables environment = {}) const
  {
    const std::string start = "import site, sys; [site.addsitedir(sys.argv[1]) for _ in 'ab']\n";
    environment["PYTHONDONTWRITEBYTECODE"] = "";
    const Finished finished = or_throw(run({find_programs("python3").front(),
                                            {"-S", "-c", start + program, to_text(m_site)},
                                            std::move(environment)}));
    return std::string(trim(finished.out + finished.err));
  }

  ScratchFolder m_scratch;
  Path m_site = m_scratch / "Jürgen's site";
};

constexpr auto k_show_cudnn = "import torch; print(torch.backends.cudnn.enabled)";

TEST(Hook, ItsSwitchesCanBeReadBack)
{
  const ScratchFolder scratch;
  EXPECT_THAT(hook_files({}), IsEmpty());
  EXPECT_THAT(hook_switches_in(scratch / "site"), IsEmpty());
  place_hook(scratch / "site", {"magma", "cudnn", "magma"});
  EXPECT_THAT(hook_switches_in(scratch / "site"), ElementsAre("cudnn", "magma"));
  EXPECT_EQ(list_directory(scratch / "site").size(), hook_file_names().size());
  or_throw(remove_entry(scratch / "site" / hook_file_names().back()));
  EXPECT_THAT(hook_switches_in(scratch / "site"), IsEmpty());
}

TEST_F(HookInPython, ActsOnImportUnlessTurnedOff)
{
  EXPECT_EQ(output_of(k_show_cudnn), "False");
  EXPECT_EQ(output_of(k_show_cudnn, {{k_hook_variable, "0"}}), "True");
  // Applications often look for PyTorch before they import it.
  EXPECT_EQ(
    output_of(fmt::format("import importlib.util as u; u.find_spec('torch'); {}", k_show_cudnn)),
    "False");
}

TEST_F(HookInPython, LoadsOneModuleAndLeavesNoBytecode)
{
  EXPECT_EQ(
    output_of("print(*[m for m in sys.modules if 'oldflame' in m or m in ('torch', 'typing')],"
              " sys.dont_write_bytecode)"),
    "_oldflame_hook False");
  output_of(k_show_cudnn);
  EXPECT_EQ(list_directory(m_site / "__pycache__").size(), 1U); // torch's own
}

TEST_F(HookInPython, NeverBreaksAProgram)
{
  or_throw(write_file(m_site / "torch.py", "print('imported')"));
  EXPECT_THAT(output_of("import torch"),
              testing::AllOf(testing::StartsWith("imported"),
                             testing::HasSubstr("could not switch off 'cudnn'")));
  or_throw(remove_entry(m_site / "torch.py"));
  EXPECT_THAT(output_of("import torch"), testing::EndsWith("No module named 'torch'"));
  or_throw(remove_entry(m_site / "_oldflame_hook.py"));
  EXPECT_EQ(output_of("print('started')"), "started");
}

} // namespace
} // namespace oldflame::test

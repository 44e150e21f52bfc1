#include "hook/hook.hpp"

#include "base/process.hpp"
#include "support/binaries.hpp"

#include <gmock/gmock.h>

namespace oldflame::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// All of PyTorch that the hook looks at, and the switch "cudnn" touches.
constexpr auto k_tiny_torch = R"(
from types import SimpleNamespace
__version__ = "2.7.1+cu128"
version = SimpleNamespace(cuda="12.8")
_C = SimpleNamespace(_cuda_getArchFlags=lambda: "sm_60 sm_75 sm_100 compute_120")
backends = SimpleNamespace(cudnn=SimpleNamespace(enabled=True))
)";

void
place_hook(const Path& site_packages, const Hook& hook)
{
  or_throw(make_directories(site_packages));
  for (const auto& [name, contents] : hook_files(hook)) {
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
    place_hook(m_site, {.switches = {"cudnn"}});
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

Machine
machine_with(const std::vector<const char*>& cards)
{
  Machine machine;
  for (const char* card : cards) {
    machine.gpus.push_back({.name = card, .arch = Arch::parse(card)});
  }
  return machine;
}

Strings
needed(const std::vector<const char*>& cards, const char* torch, const Strings& packages = {})
{
  return adaptations_for(catalog(), machine_with(cards), Version::parse(torch), packages);
}

TEST(Hook, AdaptationsFollowTheCardAndTheRelease)
{
  EXPECT_THAT(needed({"5.2"}, "2.7.1"), testing::IsSupersetOf({"compile", "allocator"}));
  EXPECT_FALSE(has(needed({"6.1"}, "2.7.1"), "allocator"));
  EXPECT_TRUE(has(needed({"8.6", "5.2"}, "2.7.1"), "allocator"));
  EXPECT_FALSE(has(needed({"7.0"}, "2.14.1"), "compile"));
  EXPECT_TRUE(has(needed({"7.0"}, "2.14.1"), "triton"));
  EXPECT_THAT(needed({"8.6"}, "2.14.1", {"ctranslate2"}), IsEmpty());
  EXPECT_THAT(needed({"3.5"}, "1.13.1"), IsEmpty());
  EXPECT_THAT(needed({"6.1"}, "", {"numpy"}), IsEmpty());
  EXPECT_THAT(needed({"6.1"}, "", {"ctranslate2"}), ElementsAre("ctranslate2"));
}

TEST(Hook, ItCanBeReadBack)
{
  const ScratchFolder scratch;
  const Path site = scratch / "site";
  EXPECT_THAT(hook_files(Hook()), IsEmpty());
  EXPECT_EQ(hook_in(site), Hook());
  const Hook before = {.switches = {"compile"},
                       .variables = {{"A", "b"}},
                       .libraries = {{"ctranslate2", {"nvidia/b.so", "nvidia/a.so"}}}};
  const Hook hook =
    renewed_hook(before, machine_with({"3.5"}), Version::parse("2.0.1"), {"cudnn", "magma"});
  EXPECT_EQ(hook.variables, before.variables);
  place_hook(site, hook);
  EXPECT_EQ(hook_in(site), hook);
  EXPECT_THAT(hook_switches_in(site), ElementsAre("cudnn", "magma"));
  for (const DirectoryEntry& entry : list_directory(site)) {
    EXPECT_TRUE(has(hook_file_names(), entry.name)) << entry.name;
  }
  or_throw(remove_entry(site / "_oldflame_magma.py"));
  EXPECT_THAT(hook_switches_in(site), ElementsAre("cudnn"));
  or_throw(write_file(site / "_oldflame_settings.py", "SETTINGS = {"));
  EXPECT_EQ(hook_in(site), Hook());
}

TEST(Hook, OneOfFormat1IsRecognised)
{
  const ScratchFolder scratch;
  or_throw(write_file(scratch / "oldflame-hook.pth",
                      "# oldflame's start-up hook, format 1.\n# switches: compile cudnn\n"));
  or_throw(write_file(scratch / "_oldflame_hook.py", ""));
  EXPECT_THAT(hook_switches_in(scratch / ""), IsEmpty());
  or_throw(write_file(scratch / "_oldflame_switches.py", ""));
  EXPECT_THAT(hook_switches_in(scratch / ""), ElementsAre("compile", "cudnn"));
  EXPECT_TRUE(has(hook_file_names(), "_oldflame_switches.py"));
}

TEST_F(HookInPython, SetsVariablesThatAreNotSet)
{
  place_hook(m_site, {.variables = {{"OURS", "it's \"\\n\" \xc3\xbc {x}"}, {"THEIRS", "1"}}});
  EXPECT_EQ(output_of("import os; print(ascii(os.environ['OURS']), os.environ['THEIRS'])",
                      {{"THEIRS", "2"}, {"PYTHONUTF8", "1"}}),
            R"('it\'s "\\n" \xfc {x}' 2)");
}

TEST_F(HookInPython, SaysWhenAnotherPyTorchCannotServeTheCard)
{
  const auto said_for = [&](const char* card, const char* driver_cuda = "") {
    Machine machine = machine_with({card});
    machine.driver_cuda = Version::parse(driver_cuda);
    place_hook(m_site, renewed_hook({}, machine, Version::parse("2.7.1"), {}));
    return output_of("import torch");
  };
  EXPECT_THAT(said_for("5.2"),
              testing::AllOf(HasSubstr("PyTorch 2.7.1+cu128 is not the one that oldflame put here. "
                                       "It has no code for this GPU (compute capability 5.2)."),
                             HasSubstr("\n    oldflame fix ")));
  EXPECT_THAT(said_for("7.0"), HasSubstr("no code"));
  EXPECT_THAT(said_for("6.1", "11.4"), HasSubstr("driver"));
  EXPECT_EQ(said_for("6.1", "12.2"), "");
}

TEST_F(HookInPython, SwitchesAreChosenByName)
{
  EXPECT_EQ(output_of(k_show_cudnn, {{k_hook_variable, "-cudnn"}}), "True");
  EXPECT_EQ(output_of(k_show_cudnn, {{k_hook_variable, "-magma, -compile"}}), "False");
  EXPECT_THAT(output_of(k_show_cudnn, {{k_hook_variable, "-cudn"}}), HasSubstr("'-cudn'"));
  EXPECT_EQ(output_of("import os; name = 'PYTORCH_CUDA_ALLOC_CONF'\n"
                      "import importlib.util as u; u.find_spec('torch')\n"
                      "os.environ[name] = 'max_split_size_mb:64,backend:cudaMallocAsync'\n"
                      "import torch; print(os.environ[name])",
                      {{k_hook_variable, "+allocator"}}),
            "max_split_size_mb:64,backend:native");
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

TEST_F(HookInPython, LoadsOnlyItselfAndLeavesNoBytecode)
{
  EXPECT_EQ(
    output_of(
      "print(*sorted(m for m in sys.modules if 'oldflame' in m or m in ('torch', 'typing')),"
      " sys.dont_write_bytecode)"),
    "_oldflame_hook _oldflame_settings False");
  output_of(k_show_cudnn);
  EXPECT_EQ(list_directory(m_site / "__pycache__").size(), 1U); // torch's own
}

TEST_F(HookInPython, NeverBreaksAProgram)
{
  or_throw(write_file(m_site / "torch.py", "print('imported')"));
  EXPECT_THAT(
    output_of("import torch"),
    testing::AllOf(testing::StartsWith("imported"), HasSubstr("'cudnn' could not be adapted")));
  or_throw(remove_entry(m_site / "torch.py"));
  EXPECT_THAT(output_of("import torch"), testing::EndsWith("No module named 'torch'"));
  or_throw(remove_entry(m_site / "_oldflame_hook.py"));
  EXPECT_EQ(output_of("print('started')"), "started");
}

} // namespace
} // namespace oldflame::test

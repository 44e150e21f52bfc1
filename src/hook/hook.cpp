#include "hook/hook.hpp"

#include "base/embedded.hpp"
#include "base/files.hpp"

namespace oldflame {
namespace {

constexpr auto k_hook_pth = "oldflame-hook.pth";
constexpr auto k_hook_start = "_oldflame_hook.py";
constexpr auto k_hook_switches = "_oldflame_switches.py";
constexpr std::string_view k_switches_label = "# switches:";

// Python runs a line of a .pth file that starts with "import". This one leaves no bytecode behind,
// which removing the hook would miss, and is silent if the module is gone.
constexpr auto k_pth_text = R"(# oldflame's start-up hook, format 1.
# It switches off what this computer's GPU cannot do, when PyTorch is imported.
# To run without it, set {variable}=0. To be rid of it, delete this file.
{label} {switches}
import os, sys; os.environ.get("{variable}") == "0" or exec(")"
                            R"(before = sys.dont_write_bytecode\n)"
                            R"(sys.dont_write_bytecode = True\n)"
                            R"(try: __import__('_oldflame_hook').install('{switches}'.split())\n)"
                            R"(except Exception: pass\n)"
                            R"(sys.dont_write_bytecode = before", {{"sys": sys}}))"
                            "\n";

} // namespace

std::map<std::string, std::string>
hook_files(const Strings& switches)
{
  if (switches.empty()) {
    return {};
  }
  Strings sorted;
  for (const std::string& id : switches) {
    add_once(sorted, id);
  }
  std::ranges::sort(sorted);
  return {{k_hook_pth,
           fmt::format(fmt::runtime(k_pth_text),
                       fmt::arg("variable", k_hook_variable),
                       fmt::arg("label", k_switches_label),
                       fmt::arg("switches", join(sorted, " ")))},
          {k_hook_start, std::string(embedded_file("src/hook/hook_start.py"))},
          {k_hook_switches, std::string(embedded_file("src/hook/hook_switches.py"))}};
}

Strings
hook_file_names()
{
  return {k_hook_pth, k_hook_start, k_hook_switches};
}

Strings
hook_switches_in(const Path& site_packages)
{
  if (!is_file(site_packages / k_hook_start) || !is_file(site_packages / k_hook_switches)) {
    return {};
  }
  // Python, too, passes over a .pth file that it cannot read.
  const std::string text = read_file(site_packages / k_hook_pth).value_or("");
  for (const std::string_view line : lines(text)) {
    if (line.starts_with(k_switches_label)) {
      const auto ids = tokens(line.substr(k_switches_label.size()));
      return {ids.begin(), ids.end()};
    }
  }
  return {};
}

std::string
describe_hook_switch(std::string_view id)
{
  if (id == "cudnn") {
    return "cuDNN is switched off, so convolutions use PyTorch's own, slower kernels";
  }
  if (id == "compile") {
    return "torch.compile leaves models as they are, because its compiler needs a newer card";
  }
  if (id == "magma") {
    return "matrix inverses, solvers and decompositions are computed on the CPU, because MAGMA "
           "has no code for this card";
  }
  return fmt::format("'{}' is switched off, which this version of oldflame does not know",
                     printable(id));
}

} // namespace oldflame

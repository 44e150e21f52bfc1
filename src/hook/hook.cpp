#include "hook/hook.hpp"

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "catalog/adaptations.hpp"

namespace oldflame {
namespace {

constexpr auto k_hook_pth = "oldflame-hook.pth";
constexpr auto k_hook_settings = "_oldflame_settings.py";
constexpr std::string_view k_switches_label = "# switches:";
constexpr std::string_view k_settings_label = "SETTINGS = ";

// Every hook has them all, so that OLDFLAME_HOOK can add a switch.
constexpr std::array k_hook_modules = {"_oldflame_hook.py",
                                       "_oldflame_allocator.py",
                                       "_oldflame_attention.py",
                                       "_oldflame_bfloat16.py",
                                       "_oldflame_compile.py",
                                       "_oldflame_convolution.py",
                                       "_oldflame_ctranslate2.py",
                                       "_oldflame_cudnn.py",
                                       "_oldflame_flash.py",
                                       "_oldflame_flash_attn.py",
                                       "_oldflame_flash_functions.py",
                                       "_oldflame_int8.py",
                                       "_oldflame_kernels.py",
                                       "_oldflame_libraries.py",
                                       "_oldflame_magma.py",
                                       "_oldflame_release.py",
                                       "_oldflame_tiles.py",
                                       "_oldflame_triton.py"};
constexpr auto k_format_1_module = "_oldflame_switches.py"; // which had all the switches

// Python runs a line of a .pth file that starts with "import". This one leaves no bytecode behind,
// which removing the hook would miss, and is silent if the module is gone. The file must be ASCII.
constexpr auto k_pth_text = R"(# oldflame's start-up hook, format 2.
# It adapts programs to this computer's GPU, when they import PyTorch.
# To run without it, set {variable}=0. To be rid of it, delete this file.
{label} {switches}
import os, sys; os.environ.get("{variable}", "").strip() == "0" or exec(")"
                            R"(before = sys.dont_write_bytecode\n)"
                            R"(sys.dont_write_bytecode = True\n)"
                            R"(try: __import__('_oldflame_hook').install('{switches}'.split())\n)"
                            R"(except Exception: pass\n)"
                            R"(sys.dont_write_bytecode = before", {{"sys": sys}}))"
                            "\n";

const std::vector<Adaptation>&
adaptations()
{
  static const std::vector<Adaptation> k_rows = or_throw(load_adaptations());
  return k_rows;
}

const Adaptation*
adaptation_named(std::string_view name)
{
  const auto found = std::ranges::find(adaptations(), name, &Adaptation::name);
  return found == adaptations().end() ? nullptr : &*found;
}

// JSON that holds only text, lists and objects is Python too, so a start need not import json.
std::string
settings_module(const Hook& hook)
{
  Json settings = {{"torch", hook.torch.value_or(Version()).text()},
                   {"cards", Json::array()},
                   {"driver_cuda", hook.driver_cuda.value_or(Version()).text()},
                   {"variables", hook.variables},
                   {"libraries", hook.libraries},
                   {"names", Json::array()},
                   {"known", Json::object()}};
  for (const Arch card : hook.cards) {
    settings["cards"].push_back(card.text());
  }
  for (const Adaptation& adaptation : adaptations()) {
    settings["names"].push_back(adaptation.name);
    if (const auto& known = adaptation.known) {
      settings["known"][adaptation.name] = Strings{known->first.text(), known->last.text()};
    }
  }
  return fmt::format("# Of oldflame's start-up hook. `oldflame fix` writes this file anew.\n{}{}",
                     k_settings_label,
                     json_text(settings));
}

Result<Hook>
read_hook_settings(const Path& file)
{
  TRY_ASSIGN(const std::string text, read_file(file));
  return read_json(text.substr(std::min(text.find('{'), text.size())), [](const Json& settings) {
    Hook hook;
    settings.at("variables").get_to(hook.variables);
    settings.at("libraries").get_to(hook.libraries);
    hook.torch = Version::parse(settings.at("torch").get<std::string>());
    hook.driver_cuda = Version::parse(settings.at("driver_cuda").get<std::string>());
    for (const std::string& card : settings.at("cards").get<Strings>()) {
      if (const auto arch = Arch::parse(card)) {
        hook.cards.push_back(*arch);
      }
    }
    return hook;
  });
}

} // namespace

Strings
adaptations_for(const Catalog& catalog,
                const Machine& machine,
                const std::optional<Version>& torch,
                const Strings& packages)
{
  const auto needs = [&](const Adaptation& adaptation, const Gpu& gpu) {
    if (!gpu.arch) {
      return false;
    }
    if (adaptation.name == "compile") {
      return *gpu.arch < catalog.oldest_for_compile;
    }
    return !adaptation.cards.empty() && adaptation.cards.allows(*Version::parse(gpu.arch->text()));
  };
  Strings switches;
  for (const Adaptation& adaptation : adaptations()) {
    const bool has_subject =
      (torch && adaptation.serves(*torch)) || has(packages, adaptation.package);
    if (has_subject && std::ranges::any_of(machine.gpus, [&](const Gpu& gpu) {
          return needs(adaptation, gpu);
        })) {
      switches.push_back(adaptation.name);
    }
  }
  return switches;
}

Hook
renewed_hook(Hook before,
             const Machine& machine,
             const std::optional<Version>& torch,
             const Strings& switches)
{
  Hook hook = std::move(before);
  std::erase_if(hook.switches, [](const std::string& name) {
    const Adaptation* adaptation = adaptation_named(name);
    return adaptation == nullptr || !adaptation->is_on_request;
  });
  for (const std::string& name : switches) {
    add_once(hook.switches, name);
  }
  hook.torch = torch;
  hook.driver_cuda = machine.driver_cuda;
  hook.cards.clear();
  for (const Gpu& gpu : machine.gpus) {
    if (gpu.arch) {
      add_once(hook.cards, *gpu.arch);
    }
  }
  return hook;
}

std::map<std::string, std::string>
hook_files(const Hook& hook)
{
  if (hook.switches.empty() && hook.variables.empty() && hook.libraries.empty() && !hook.torch) {
    return {};
  }
  // A name from a user's file goes into a line of Python, so only those of the table are taken.
  Strings sorted;
  for (const std::string& name : hook.switches) {
    if (adaptation_named(name) != nullptr) {
      add_once(sorted, name);
    }
  }
  std::ranges::sort(sorted);
  std::map<std::string, std::string> files = {
    {k_hook_pth,
     fmt::format(fmt::runtime(k_pth_text),
                 fmt::arg("variable", k_hook_variable),
                 fmt::arg("label", k_switches_label),
                 fmt::arg("switches", join(sorted, " ")))},
    {k_hook_settings, settings_module(hook)}};
  for (const char* name : k_hook_modules) {
    files[name] = embedded_file(fmt::format("src/hook/{}", name));
  }
  return files;
}

std::map<std::string, std::string>
hook_files(const Strings& switches)
{
  return hook_files(Hook{.switches = switches});
}

Strings
hook_file_names()
{
  Strings names = {k_hook_pth, k_hook_settings, k_format_1_module};
  names.insert(names.end(), k_hook_modules.begin(), k_hook_modules.end());
  return names;
}

Hook
hook_in(const Path& site_packages)
{
  // Python, too, passes over a .pth file that it cannot read.
  const std::string text = read_file(site_packages / k_hook_pth).value_or("");
  const bool is_format_2 = contains(text, "hook, format 2.");
  auto hook = is_format_2 ? read_hook_settings(site_packages / k_hook_settings) : Hook();
  const Path start = site_packages / k_hook_modules.front();
  if (!hook || !is_file(start) || (!is_format_2 && !is_file(site_packages / k_format_1_module))) {
    return {};
  }
  for (const std::string_view line : lines(text)) {
    if (!line.starts_with(k_switches_label)) {
      continue;
    }
    for (const std::string_view name : tokens(line.substr(k_switches_label.size()))) {
      if (!is_format_2 || is_file(site_packages / to_path(fmt::format("_oldflame_{}.py", name)))) {
        hook->switches.emplace_back(name);
      }
    }
  }
  return *hook;
}

Strings
hook_switches_in(const Path& site_packages)
{
  return hook_in(site_packages).switches;
}

std::string
describe_hook_switch(std::string_view id)
{
  if (const Adaptation* adaptation = adaptation_named(id)) {
    return adaptation->effect;
  }
  return fmt::format("'{}' is switched on, which this version of oldflame does not know",
                     printable(id));
}

} // namespace oldflame

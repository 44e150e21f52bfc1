#include "examine/torch_build.hpp"

#include "base/pattern.hpp"
#include "inspect/code_lists.hpp"

namespace oldflame {
namespace {

void
set_arch_range(std::span<const Code> code, TorchBuild& build)
{
  if (!code.empty()) {
    build.oldest = std::ranges::min(code, {}, &Code::arch).arch;
    build.newest = std::ranges::max(code, {}, &Code::arch).arch;
  }
}

void
set_unserved(const Gpu& gpu, TorchBuild& build)
{
  build.unserved = gpu;
  build.fit = gpu.arch > build.newest ? TorchFit::card_too_new : TorchFit::card_too_old;
}

bool
is_driver_too_old(const Catalog& catalog, const Machine& machine, const Version& cuda)
{
  const Toolkit* toolkit = catalog.toolkit(cuda);
  if (toolkit == nullptr || (!machine.driver && !machine.driver_cuda)) {
    return false;
  }
  const auto driver = with_driver(catalog, machine).driver;
  return driver && !driver_at_least(*driver, toolkit->min_driver(machine.os));
}

TorchBuild
fit_of_binary(const Catalog& catalog, const Machine& machine, const Binary& binary)
{
  TorchBuild build = {.fit = TorchFit::has_code, .cuda = binary.cuda};
  set_arch_range(binary.code, build);
  if (is_driver_too_old(catalog, machine, binary.cuda)) {
    build.fit = TorchFit::driver_too_old;
  }
  for (const Gpu& gpu : machine.gpus) {
    if (!succeeds(load_container(binary.code, {*gpu.arch, k_any_driver}))) {
      set_unserved(gpu, build);
    }
  }
  if (const auto* support = binary.cudnn ? catalog.cudnn(*binary.cudnn, binary.cuda) : nullptr) {
    build.cudnn_serves = support->min_arch <= oldest_gpu(machine)->arch;
  }
  return build;
}

// For a build that the catalog lacks, such as a nightly one: its toolkit can still rule it out.
TorchBuild
fit_of_toolkit(const Catalog& catalog, const Machine& machine, const Version& cuda)
{
  TorchBuild build = {.cuda = cuda};
  const Toolkit* toolkit = catalog.toolkit(cuda);
  if (const Gpu* oldest = oldest_gpu(machine);
      toolkit != nullptr && oldest->arch < toolkit->archs.first) {
    build.fit = TorchFit::card_too_old;
    build.oldest = toolkit->archs.first;
    build.unserved = *oldest;
  } else if (is_driver_too_old(catalog, machine, cuda)) {
    build.fit = TorchFit::driver_too_old;
  }
  return build;
}

TorchBuild
common_to(const std::vector<TorchBuild>& builds)
{
  TorchBuild common = builds.front();
  for (const TorchBuild& build : builds) {
    if (build.cuda != common.cuda) {
      common.cuda.reset();
    }
    if (build.fit != common.fit) {
      common.fit = TorchFit::unknown;
    }
    if (build.cudnn_serves != common.cudnn_serves) {
      common.cudnn_serves.reset();
    }
    common.oldest = std::min(common.oldest, build.oldest);
    common.newest = std::max(common.newest, build.newest);
  }
  return common;
}

} // namespace

std::string_view
fit_id(TorchFit fit)
{
  constexpr std::array k_ids = {
    "unknown", "cpu-only", "card-too-old", "card-too-new", "driver-too-old", "has-code"};
  return k_ids.at(static_cast<size_t>(fit));
}

std::optional<Version>
cuda_in_label(std::string_view version)
{
  static const Pattern k_label(R"(\+cu(\d\d?)(\d)(?:\D|$))");
  const auto groups = k_label.find(version);
  if (groups.empty()) {
    return std::nullopt;
  }
  return Version::parse(fmt::format("{}.{}", groups[1], groups[2]));
}

TorchBuild
look_up_torch(const Catalog& catalog,
              const Machine& machine,
              const std::string& version,
              std::optional<Version> cuda)
{
  if (version.ends_with("+cpu")) {
    return {.version = version, .fit = TorchFit::cpu_only};
  }
  if (!cuda) {
    cuda = cuda_in_label(version);
  }
  TorchBuild build = {.cuda = cuda};
  if (!machine.gpus.empty() && require_known_gpus(catalog, machine)) {
    // Any other label, or a pre-release's number, marks a build that is not the official one.
    const bool is_official = !contains(version, "+") || cuda_in_label(version);
    const auto release = Version::parse(split(version, '+').front());
    std::vector<TorchBuild> builds;
    for (const Binary& binary : catalog.binaries) {
      if (is_official && binary.channel == Channel::official && binary.torch == release
          && binary.os == machine.os && binary.cuda == cuda.value_or(binary.cuda)) {
        builds.push_back(fit_of_binary(catalog, machine, binary));
      }
    }
    if (!builds.empty()) {
      build = common_to(builds);
    } else if (cuda) {
      build = fit_of_toolkit(catalog, machine, *cuda);
    }
  }
  build.version = version;
  return build;
}

TorchBuild
measure_torch(const Machine& machine,
              const std::string& version,
              const LibrarySet& libraries,
              const OverallVerdict& verdict)
{
  TorchBuild build = {.version = version, .cuda = cuda_in_label(version)};
  LibrarySet own = {.libraries = {}, .has_pytorch = true, .unreadable = {}};
  for (size_t index = 0; index < libraries.libraries.size(); ++index) {
    const Library& library = libraries.libraries[index];
    const Verdict judged = verdict.libraries[index].verdict;
    if (library.kind->role == Role::pytorch) {
      own.libraries.push_back(library);
    } else if (library.kind->layer == "cuDNN" && judged != Verdict::no_device_code) {
      build.cudnn_serves = !has(verdict.failing_layers, library.kind->layer);
    }
  }
  if (verdict.verdict == Verdict::no_device_code || own.libraries.empty()) {
    build.fit = TorchFit::cpu_only;
    return build;
  }
  const Library& largest = *std::ranges::max_element(own.libraries, {}, &Library::code_size);
  if (const auto lists = code_lists(largest.containers); !lists.empty()) {
    set_arch_range(lists.front().code, build);
  }
  build.fit = verdict.verdict == Verdict::no ? TorchFit::driver_too_old : TorchFit::has_code;
  for (const Gpu& gpu : machine.gpus) {
    if (verdict.verdict == Verdict::no && gpu.arch
        && judge(own, {{*gpu.arch, k_any_driver}}).verdict == Verdict::no) {
      set_unserved(gpu, build);
    }
  }
  return build;
}

bool
has_own_name(const Gpu& gpu)
{
  return !gpu.name.empty() && gpu.name != "NVIDIA GPU" && !gpu.name.starts_with("sm_");
}

std::string
describe_misfit(std::optional<Arch> oldest, std::optional<Arch> newest, const Gpu& card)
{
  const std::string name = replace_all(replace_all(card.name, "NVIDIA ", ""), "GeForce G", "G");
  const std::string yours =
    fmt::format("your {} is {}", has_own_name(card) ? name : "card", *card.arch);
  if (oldest > card.arch) {
    return fmt::format("needs compute capability {}; {}", *oldest, yours);
  }
  if (newest && newest < card.arch) {
    return fmt::format("stops at compute capability {}; {}", *newest, yours);
  }
  return fmt::format("lacks code for this compute capability: {}", yours);
}

} // namespace oldflame

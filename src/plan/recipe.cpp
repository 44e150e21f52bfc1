#include "plan/recipe.hpp"

#include "base/sha256.hpp"
#include "base/url.hpp"
#include "catalog/building.hpp"
#include "hook/hook.hpp"

namespace oldflame {
namespace {

WheelSource
wheel_source(const Catalog& catalog, const Request& request, const Binary& binary)
{
  if (binary.is_default) {
    return {};
  }
  std::string index = request.torch_index.empty() ? catalog.official_index : request.torch_index;
  index.erase(index.find_last_not_of('/') + 1);
  if (!binary.folder.empty()) {
    index += "/" + binary.folder;
  }
  return {.index = index + "/" + cuda_label(binary.cuda), .label = binary.local_label};
}

CondaSource
conda_source(const Candidate& candidate)
{
  // Build names start like "cuda118".
  Strings specs = {fmt::format("pytorch={}=cuda{}*",
                               candidate.release->torch,
                               cuda_label(candidate.toolkit->series).substr(2))};
  // Left alone, conda takes the newest cuDNN, which may have dropped the card.
  if (const auto& cudnn = candidate.cudnn; cudnn && candidate.cudnn_state == CudnnState::serves) {
    specs.push_back(fmt::format("cudnn<{}.{}", cudnn->part(0), cudnn->part(1) + 1));
  }
  return {specs};
}

BuildSource
build_source(const Catalog& catalog, const Machine& machine, const Candidate& candidate)
{
  std::vector<Arch> archs;
  for (const Device& device : devices_of(catalog, machine)) {
    archs.push_back(device.arch);
  }
  const BuildKey key = {.torch = candidate.release->torch,
                        .cuda = candidate.toolkit->version,
                        .os = machine.os,
                        .oldest_card = std::ranges::min(archs)};
  return {.tag = source_tag(key),
          .toolkit = candidate.toolkit->version,
          .cudnn = candidate.cudnn,
          .archs = archs};
}

RecipeSource
source_of(const Catalog& catalog,
          const Machine& machine,
          const Request& request,
          const Candidate& candidate)
{
  if (candidate.binary == nullptr) {
    return build_source(catalog, machine, candidate);
  }
  const Binary& binary = *candidate.binary;
  switch (binary.channel) {
  case Channel::official:
    return wheel_source(catalog, request, binary);
  case Channel::conda_forge:
    return conda_source(candidate);
  case Channel::index:
    return IndexSource{.link = binary.link, .files = binary.files};
  case Channel::community:
    break;
  }
  return CommunitySource{binary.link};
}

// Several pins of one package become one requirement, which is installed if any of them is.
void
add_pins(const Catalog& catalog,
         const Machine& machine,
         const Version& torch,
         RecipeRequirements& requirements)
{
  std::optional<Strings> features = machine.cpu_features;
  if (features) {
    append(*features, machine.unknown_cpu_features);
  }
  std::map<std::string, Strings> bounds;
  Strings installed;
  for (const Pin& pin : catalog.pins) {
    if (!pin.applies(torch, machine.os, features)) {
      continue;
    }
    Strings& own = bounds[pin.package];
    if (!pin.version.empty()) {
      add_once(own, pin.version.text());
    }
    if (pin.install) {
      installed.push_back(pin.package);
    }
  }
  for (const auto& [package, own] : bounds) {
    if (has(installed, package)) {
      requirements.extras.push_back(package + join(own, ","));
    } else {
      requirements.limits.push_back(package + join(own, ","));
    }
  }
}

Strings
switches_for(const Catalog& catalog, const Machine& machine, const Candidate& candidate)
{
  Strings switches;
  if (candidate.cudnn_state == CudnnState::off && candidate.binary != nullptr) {
    switches.emplace_back("cudnn");
  }
  append(switches, adaptations_for(catalog, machine, candidate.release->torch));
  if (candidate.kind == RouteKind::lower) {
    switches.emplace_back("magma");
  }
  return switches;
}

Strings
source_steps(const Recipe& recipe)
{
  if (recipe.is_installed) {
    return {fmt::format("Keep the PyTorch {} that is installed", recipe.torch)};
  }
  if (const auto* wheels = recipe.from<WheelSource>()) {
    return {fmt::format("Download {} from {}",
                        join(recipe.wheels(), " "),
                        wheels->index.empty() ? "pip's usual index" : wheels->index)};
  }
  if (const auto* index = recipe.from<IndexSource>()) {
    return {fmt::format("Fetch {} from {}, and check its hash and its device code",
                        index->files.at("torch").path,
                        index->link)};
  }
  if (const auto* build = recipe.from<BuildSource>()) {
    Strings archs;
    for (const Arch arch : build->archs) {
      archs.push_back(arch.text());
    }
    return {
      fmt::format("Get the CUDA {} toolkit, without its driver{}",
                  build->toolkit,
                  build->cudnn ? ", and cuDNN " + build->cudnn->text() : ""),
      fmt::format("Compile tag {} with TORCH_CUDA_ARCH_LIST={}", build->tag, join(archs, ";"))};
  }
  if (const auto* community = recipe.from<CommunitySource>()) {
    return {fmt::format("Download it from {}, if you trust its publisher", community->link),
            "Check it with `oldflame inspect`"};
  }
  return {"Install from conda-forge: " + join(recipe.conda_specs(), " ")};
}

} // namespace

std::string
Recipe::version_of(const std::string& package) const
{
  const Version& version = package == "torch" ? torch : requirements.matching.at(package);
  const auto* official = from<WheelSource>();
  if (official == nullptr || official->label.empty()) {
    return version.text();
  }
  return fmt::format("{}+{}", version, official->label);
}

Strings
Recipe::wheels() const
{
  Strings pins = {"torch==" + version_of("torch")};
  // Not every companion has the label, but the index's folder holds no other variant of it.
  for (const std::string& name : requirements.companions) {
    const auto version = requirements.matching.find(name);
    pins.push_back(version == requirements.matching.end() ? name
                                                          : name + "==" + version->second.text());
  }
  return pins;
}

Strings
Recipe::conda_specs() const
{
  Strings specs = std::get<CondaSource>(source).specs;
  append(specs, requirements.companions); // conda-forge's name the PyTorch that they were built for
  append(specs, requirements.extras);
  return specs;
}

Strings
Recipe::steps() const
{
  Strings list = source_steps(*this);
  for (const Transform& transform : transforms) {
    if (transform.kind == Transform::Kind::relabel) {
      list.push_back(
        fmt::format("Relabel its sm_{} code as sm_{}", transform.from.number, transform.to.number));
    } else {
      list.push_back(fmt::format("Compile its compute_{} PTX for sm_{} with the driver's compiler",
                                 transform.from.number,
                                 transform.to.number));
    }
  }
  if (from<CondaSource>() == nullptr) {
    list.push_back(fmt::format("{} {}",
                               is_installed ? "See that it has" : "Install it with",
                               join(requirements.extras, " ")));
  }
  if (!requirements.packages.empty()) {
    list.push_back(fmt::format("Install {} in versions that work with it",
                               join_prose(requirements.packages, "and")));
  }
  if (!requirements.switches.empty()) {
    Strings effects;
    for (const std::string& id : requirements.switches) {
      effects.push_back(describe_hook_switch(id));
    }
    list.push_back("Add a start-up hook, by which " + join(effects, "; "));
  }
  list.emplace_back("Check it on the card with `oldflame verify`");
  return list;
}

std::string
Recipe::cache_key(std::string_view python_tag) const
{
  // A mirror has the same files as the index that it mirrors, so only the kind of place counts.
  std::string origin;
  if (const auto* official = from<WheelSource>(); official != nullptr && official->index.empty()) {
    origin = "-usual";
  } else if (const auto* index = from<IndexSource>()) {
    origin = "-" + index->files.at("torch").sha256.substr(0, 8);
  } else if (from<BuildSource>() != nullptr) {
    origin = "-built-" + short_hash(join(source_steps(*this), "\n"));
  }
  return fmt::format("torch-{}-{}-{}{}", torch, cuda_label(cuda), python_tag, origin);
}

Recipe
make_recipe(const Catalog& catalog,
            const Machine& machine,
            const Request& request,
            const Candidate& candidate)
{
  Recipe recipe = {.torch = candidate.release->torch,
                   .cuda = candidate.toolkit->series,
                   .source = source_of(catalog, machine, request, candidate),
                   .transforms = candidate.transforms,
                   .requirements = {.matching = candidate.release->companions,
                                    .companions = request.companions,
                                    .extras = {},
                                    .limits = {},
                                    .packages = request.packages,
                                    .switches = switches_for(catalog, machine, candidate)}};
  add_pins(catalog, machine, recipe.torch, recipe.requirements);
  return recipe;
}

} // namespace oldflame

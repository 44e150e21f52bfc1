#include "inspect/manifest.hpp"

namespace oldflame {
namespace {

// The NT version, from what the catalog knows of older systems' limits.
Json
windows_floor(const Catalog& catalog, const WheelContents& wheel_contents, const Toolkit* toolkit)
{
  if (wheel_contents.os() != Os::windows || toolkit == nullptr) {
    return nullptr;
  }
  Version floor(10, 0);
  for (const OldSystem& system : catalog.systems) {
    if (system.os == Os::windows && toolkit->series <= system.max_cuda
        && wheel_contents.name.python() <= system.max_python) {
      floor = std::min(floor, system.stands_for);
    }
  }
  return floor.text();
}

// No instruction is read, so only what the catalog knows of an official binary can be said.
Json
cpu_features(const Catalog& catalog, const WheelContents& wheel_contents)
{
  const auto release = Version::parse_prefix(wheel_contents.name.version);
  Strings features;
  for (const Defect& defect : catalog.defects) {
    if (wheel_contents.library_set.has_pytorch && release && defect.torch.allows(*release)
        && !defect.cpu.empty()) {
      add_once(features, defect.cpu);
    }
  }
  return features;
}

Result<Json>
parse_manifest(std::string_view text)
{
  return read_json(text, [](const Json& json) {
    if (json.at("format") != 1) {
      malformed("the manifest's format is newer than this oldflame knows");
    }
    return json;
  });
}

Strings
contradictions(const Json& manifest, const LibrarySet& library_set, const Path& wheel)
{
  LibrarySet own;
  std::ranges::copy_if(library_set.libraries,
                       std::back_inserter(own.libraries),
                       [&](const Library& library) { return library.owner == to_text(wheel); });
  const Json found = own_code_names(own);
  const Json claimed = manifest.value("code", found);
  const auto listed = [](const Json& names) { return replace_all(names.dump(), "\"", ""); };
  if (claimed == found || wheel.extension() != ".whl") {
    return {};
  }
  return {fmt::format("The manifest claims {}, but the code is {}, and only the code counts.",
                      listed(claimed),
                      listed(found))};
}

// A version in the manifest. It comes from a stranger, so a field may be absent or of any type.
std::optional<Version>
claimed_version(const Json& manifest, const char* pointer)
{
  const Json::json_pointer place(pointer);
  if (!manifest.contains(place) || !manifest.at(place).is_string()) {
    return std::nullopt;
  }
  return Version::parse(manifest.at(place).get<std::string>());
}

} // namespace

Json
read_manifest(ZipArchive& wheel)
{
  const auto found = std::ranges::find_if(wheel.members(), [](const ZipMember& member) {
    return matches_glob(member.name, fmt::format("*.dist-info/{}", k_manifest_name));
  });
  if (found == wheel.members().end()) {
    return nullptr;
  }
  auto manifest = parse_manifest(wheel.read_text(*found));
  return or_throw(manifest ? manifest : with_context(found->name, manifest.error()));
}

const Toolkit*
toolkit_of(const Catalog& catalog, const WheelContents& wheel_contents, const Json& manifest)
{
  if (const auto before_lowering = claimed_version(manifest, "/retarget/cuda")) {
    return catalog.toolkit(*before_lowering);
  }
  int tenths = 0;
  for (const Code& code : own_code(wheel_contents.library_set)) {
    tenths = std::max(tenths, code.cuda);
  }
  const std::string label = wheel_contents.name.version + ".";
  const auto found = std::ranges::find_if(catalog.toolkits, [&](const Toolkit& toolkit) {
    if (tenths > 0) {
      return in_tenths(toolkit.series) == tenths;
    }
    return contains(label, "+" + cuda_label(toolkit.series) + ".");
  });
  return found == catalog.toolkits.end() ? nullptr : &*found;
}

std::optional<Version>
compiler_driver_of(const Json& manifest)
{
  return claimed_version(manifest, "/retarget/compiler/driver");
}

Json
make_manifest(const Catalog& catalog, const WheelContents& wheel_contents, const Json& earlier)
{
  const Toolkit* toolkit = toolkit_of(catalog, wheel_contents, earlier);
  const auto os = wheel_contents.os();
  std::optional<Version> driver = compiler_driver_of(earlier);
  if (toolkit != nullptr && os) {
    driver = std::max(driver, std::optional(toolkit->min_driver(*os)));
  }
  Json manifest = earlier.is_object() ? earlier : Json::object();
  manifest.update({
    {"format", 1},
    {"made_by", "oldflame " OLDFLAME_VERSION},
    {"code", own_code_names(wheel_contents.library_set)},
    {"cuda", toolkit != nullptr ? Json(toolkit->series.text()) : Json()},
    {"os", os ? Json(os_id(*os)) : Json()},
    {"min_driver", or_null(driver)},
    {"min_glibc", or_null(wheel_contents.glibc())},
    {"libstdcxx", or_null(wheel_contents.glibcxx())},
    {"min_windows", windows_floor(catalog, wheel_contents, toolkit)},
    {"verified", nullptr},
  });
  if (!manifest.contains("cpu_features")) {
    manifest["cpu_features"] =
      manifest.contains("retarget") ? cpu_features(catalog, wheel_contents) : Json();
  }
  return manifest;
}

std::vector<FoundManifest>
find_manifests(const Paths& paths, const LibrarySet& library_set)
{
  std::vector<FoundManifest> found;
  const auto add = [&](const Path& owner, const Result<Json>& manifest) {
    if (!manifest || !manifest->is_null()) {
      found.push_back({to_text(owner), manifest.value_or(Json()), {}});
      found.back().problems = manifest ? contradictions(*manifest, library_set, owner)
                                       : Strings{manifest.error().message};
    }
  };
  for (const Path& path : paths) {
    if (path.extension() == ".whl") {
      add(path, catching([&] {
            ZipArchive wheel(path);
            return read_manifest(wheel);
          }));
    }
    Paths sites = {path, path / "Lib" / "site-packages"};
    for (const Path& python : list_folders(path / "lib")) {
      sites.push_back(python / "site-packages");
    }
    for (const Path& site : sites) {
      for (const Path& folder : list_folders(site)) {
        if (folder.extension() == ".dist-info" && is_file(folder / k_manifest_name)) {
          add(folder, read_file(folder / k_manifest_name).and_then(parse_manifest));
        }
      }
    }
  }
  return found;
}

} // namespace oldflame

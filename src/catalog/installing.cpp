#include "catalog/installing.hpp"

#include "base/pattern.hpp"
#include "catalog/table.hpp"

namespace oldflame {
namespace {

void
read_install_rules(Row& file, InstallRules& rules)
{
  file.each("bounds", [&](Row& row) {
    row.provenance();
    rules.bounds.push_back({.torch = row.spec("torch"),
                            .package = row.text("package"),
                            .version = row.spec("version"),
                            .why = row.text("why"),
                            .floor = row.optional_version("floor")});
  });
  file.each("probes", [&](Row& row) {
    row.provenance();
    rules.probes.emplace(row.text("package"), row.text("code"));
  });
  file.each("messages", [&](Row& row) {
    row.provenance();
    const std::string pattern = row.text("pattern");
    if (const auto valid = catching([&] { const Pattern compiled(pattern); }); !valid) {
      row.reject(valid.error().message);
    }
    const size_t meaning = row.choice("means", {"rejects", "unrelated", "needs"});
    if (meaning == 0) {
      rules.rejections.push_back(pattern);
    } else if (meaning == 1) {
      rules.unrelated_errors.push_back(pattern);
    } else {
      rules.cures.emplace(pattern, row.text("requirement"));
    }
  });
  file.each("settings", [&](Row& row) {
    row.provenance();
    rules.settings.push_back({.package = row.text("package"),
                              .version = row.spec("version"),
                              .torch = row.spec("torch"),
                              .name = row.text("name"),
                              .value = row.text("value"),
                              .why = row.text("why")});
  });
  file.each("sizes", [&](Row& row) {
    row.provenance();
    rules.sizes.push_back({.torch = row.spec("torch"),
                           .os = row.os(),
                           .only_usual = row.flag("usual"),
                           .bytes = uint64_t{row.number("megabytes")} * 1'000'000});
  });
}

} // namespace

std::string
PackageBound::requirement() const
{
  return package + version.text();
}

const PackageBound*
InstallRules::bound_on(std::string_view package, const Version& torch) const
{
  const auto found = std::ranges::find_if(bounds, [&](const PackageBound& bound) {
    return bound.package == package && bound.torch.allows(torch);
  });
  return found == bounds.end() ? nullptr : &*found;
}

std::vector<const NeededSetting*>
InstallRules::settings_for(const Version& torch,
                           const std::map<std::string, std::string>& packages) const
{
  std::vector<const NeededSetting*> needed;
  for (const NeededSetting& setting : settings) {
    const auto package = packages.find(setting.package);
    const auto version =
      package == packages.end() ? std::nullopt : Version::parse_prefix(package->second);
    if (version && setting.version.allows(*version) && setting.torch.allows(torch)
        && std::ranges::find(needed, setting.name, &NeededSetting::name) == needed.end()) {
      needed.push_back(&setting);
    }
  }
  return needed;
}

uint64_t
InstallRules::library_bytes(const Version& torch, Os os, bool is_usual) const
{
  for (const LibrarySize& size : sizes) {
    if (size.torch.allows(torch) && size.os == os && (is_usual || !size.only_usual)) {
      return size.bytes;
    }
  }
  return 0;
}

Result<InstallRules>
load_install_rules(const DataFiles& files)
{
  return catching([&] {
    InstallRules rules;
    Row::read("import-checks.toml", files("import-checks.toml"), [&](Row& file) {
      file.each("checks", [&](Row& row) {
        row.provenance();
        rules.checks.push_back(
          {.package = row.text("name"), .file = row.text("file"), .pattern = row.text("pattern")});
      });
    });
    Row::read("installing.toml", files("installing.toml"), [&](Row& file) {
      read_install_rules(file, rules);
    });
    return rules;
  });
}

} // namespace oldflame

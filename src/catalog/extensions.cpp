#include "catalog/extensions.hpp"

#include "catalog/table.hpp"

namespace oldflame {

const KnownExtension*
ExtensionRules::find(std::string_view name, std::string_view version) const
{
  const auto found = std::ranges::find(packages, name, &KnownExtension::name);
  const auto release = Version::parse_prefix(version);
  if (found == packages.end() || (release && !found->versions.allows(*release))) {
    return nullptr;
  }
  return &*found;
}

std::optional<Arch>
ExtensionRules::unmet_need(std::string_view name, std::string_view version, Arch card) const
{
  const auto release = Version::parse_prefix(version);
  for (const CardNeed& need : needs) {
    const bool covers = need.versions.empty() || (release && need.versions.allows(*release));
    if (need.package == name && covers && card < need.min_arch) {
      return need.min_arch;
    }
  }
  return std::nullopt;
}

ExtensionRules
read_extension_rules(const DataFiles& files)
{
  ExtensionRules rules;
  Row::read("extensions.toml", files("extensions.toml"), [&](Row& file) {
    file.each("packages", [&](Row& row) {
      row.provenance();
      rules.packages.push_back({.name = row.text("name"),
                                .versions = row.spec("versions"),
                                .page = row.optional_text("page"),
                                .variables = row.words("variables"),
                                .address = row.optional_text("address")});
    });
    file.each("needs", [&](Row& row) {
      row.provenance();
      rules.needs.push_back({row.text("package"), row.spec("versions"), row.arch("min_arch")});
    });
    file.each("features", [&](Row& row) {
      row.provenance();
      rules.features.push_back({row.text("word"), row.arch("min_arch")});
    });
  });
  return rules;
}

} // namespace oldflame

#include "catalog/building.hpp"

#include "catalog/table.hpp"

namespace oldflame {
namespace {

std::optional<Part>
read_beside(Row& row)
{
  if (!row.has_field("beside")) {
    return std::nullopt;
  }
  return part_named(row, "beside");
}

void
read_compilers(Row& file, BuildRules& rules)
{
  file.each("compilers", [&](Row& row) {
    rules.compilers.push_back(
      {.scope = scope_of(row), .gcc = row.spec("gcc"), .msvc = row.spec("msvc")});
  });
  file.each("glibc_clashes", [&](Row& row) {
    rules.glibc_clashes.push_back({scope_of(row), row.spec("glibc")});
  });
  file.each("gccs", [&](Row& row) {
    row.provenance();
    rules.gccs.push_back({.version = row.version("version"), .glibcxx = row.version("glibcxx")});
  });
  file.each("studios", [&](Row& row) {
    row.provenance();
    rules.studios.push_back({row.version("toolset"), row.text("name")});
  });
  file.each("toolsets", [&](Row& row) {
    row.provenance();
    rules.toolsets.push_back({.toolset = row.version("toolset"),
                              .visual_studio = row.version("visual_studio"),
                              .component = row.text("component")});
  });
  file.each("caches", [&](Row& row) {
    rules.caches.push_back({.scope = scope_of(row),
                            .name = row.text("name"),
                            .version = row.spec("version"),
                            .farms = row.flag("farms")});
  });
  file.each("retries", [&](Row& row) { rules.retries.push_back(scope_of(row)); });
}

void
read_settings(Row& file, BuildRules& rules)
{
  file.each("front_ends", [&](Row& row) {
    rules.front_ends.push_back(
      {.scope = scope_of(row), .wheel = row.words("wheel"), .develop = row.words("develop")});
  });
  file.each("needs", [&](Row& row) {
    rules.needs.push_back({.scope = scope_of(row),
                           .part = part_named(row, "part"),
                           .beside = read_beside(row),
                           .package = row.optional_text("package")});
  });
  file.each("settings", [&](Row& row) {
    rules.settings.push_back({.scope = scope_of(row),
                              .feature = row.optional_text("feature"),
                              .beside = read_beside(row),
                              .packages = row.words("packages"),
                              .variables = row.words("variables")});
  });
  file.each("companions", [&](Row& row) {
    rules.companions.push_back({.scope = scope_of(row),
                                .package = row.text("package"),
                                .beside = read_beside(row),
                                .tag = row.optional_text("tag"),
                                .variables = row.words("variables"),
                                .programs = row.words("programs"),
                                .hides = row.words("hides"),
                                .note = row.optional_text("note")});
  });
  file.each("findings", [&](Row& row) {
    row.provenance();
    rules.findings.push_back(
      {.part = part_named(row, "part"),
       .says = static_cast<CmakeFinding::Says>(row.choice("says", {"absent", "version", "path"})),
       .pattern = row.text("pattern"),
       .unless_set = row.words("unless_set")});
  });
  file.each("costs", [&](Row& row) {
    rules.costs.push_back({.scope = scope_of(row),
                           .minutes = row.number("minutes"),
                           .minutes_per_card = row.number("minutes_per_card"),
                           .source_bytes = uint64_t{row.number("source_megabytes")} * 1'000'000,
                           .tree_bytes = uint64_t{row.number("gigabytes")} * 1'000'000'000});
  });
  if (rules.front_ends.empty() || rules.costs.empty()) {
    file.reject("'front_ends' and 'costs' each need a row");
  }
}

void
read_sources(Row& file, BuildRules& rules)
{
  file.each("repositories",
            [&](Row& row) { rules.repositories[row.text("package")] = row.text("url"); });
  file.each("tags", [&](Row& row) { rules.tags.push_back({scope_of(row), row.text("tag")}); });
  file.each("risks", [&](Row& row) { rules.risks.push_back({scope_of(row), row.text("text")}); });
  file.each("fixes", [&](Row& row) {
    SourceFix fix = {.scope = scope_of(row),
                     .id = row.text("id"),
                     .forced_only = row.flag("forced"),
                     .file = row.text("file"),
                     .find = row.text("find"),
                     .replace = row.text("replace"),
                     .why = row.text("why")};
    if (!contains(fix.replace, "oldflame") || contains(fix.replace, fix.find)) {
      row.reject("'replace' must name oldflame, and must not hold 'find'");
    }
    rules.fixes.push_back(std::move(fix));
  });
}

BuildRules
read_building_file(const DataFiles& files)
{
  BuildRules rules;
  Row::read("building.toml", files("building.toml"), [&](Row& file) {
    read_sources(file, rules);
    read_compilers(file, rules);
    read_settings(file, rules);
  });
  return rules;
}

template <typename T>
const T&
first_fit_or_last(const std::vector<T>& rows, const BuildKey& key)
{
  const auto found =
    std::ranges::find_if(rows, [&](const T& row) { return row.scope.covers(key); });
  return found == rows.end() ? rows.back() : *found;
}

} // namespace

VersionSpec
BuildRules::compilers_for(const BuildKey& key) const
{
  Strings clauses;
  for (const CompilerRule& rule : compilers) {
    const VersionSpec& spec = key.os == Os::windows ? rule.msvc : rule.gcc;
    if (rule.scope.covers(key) && !spec.empty()) {
      clauses.push_back(spec.text());
    }
  }
  return VersionSpec::parse(join(clauses, ",")).value_or(VersionSpec());
}

const FrontEnd&
BuildRules::front_end_for(const BuildKey& key) const
{
  return first_fit_or_last(front_ends, key);
}

const BuildCost&
BuildRules::cost_of(const BuildKey& key) const
{
  return first_fit_or_last(costs, key);
}

Strings
BuildRules::features() const
{
  Strings names;
  for (const BuildSetting& setting : settings) {
    if (!setting.feature.empty()) {
      add_once(names, setting.feature);
    }
  }
  return names;
}

Result<BuildRules>
load_build_rules(const DataFiles& files)
{
  return catching([&] {
    BuildRules rules = read_building_file(files);
    rules.downloads = read_downloads(files);
    rules.extensions = read_extension_rules(files);
    return rules;
  });
}

std::string
source_tag(const BuildKey& key, const DataFiles& files)
{
  const BuildRules rules = read_building_file(files);
  for (const ScopedText& row : rules.tags) {
    if (row.scope.covers(key)) {
      return row.text;
    }
  }
  return "v" + key.torch.text();
}

} // namespace oldflame

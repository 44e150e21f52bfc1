#include "python/poetry.hpp"

#include "base/pattern.hpp"

namespace oldflame {
namespace {

// "^1.2.3" and "~1.2.3" end below "2" and "1.3".
std::string
upper_bound(std::string_view sign, std::string_view version)
{
  static const Pattern k_release(R"(^(\d+(?:\.\d+)*))");
  const auto numbers = split(k_release.group(version), '.');
  Strings kept;
  for (const auto number : numbers) {
    kept.emplace_back(number);
    if (sign == "^" ? parse_number(number) != 0 : kept.size() == 2) {
      break;
    }
  }
  kept.back() = std::to_string(parse_number(kept.back()).value_or(0) + 1);
  return join(kept, ".");
}

using Comparisons = std::vector<std::pair<std::string, std::string>>; // signs and versions

Result<Comparisons>
comparisons_in(std::string_view constraint)
{
  static const Pattern k_clause(R"(^[\s,]*(\^|~=|~|[<>!=]=?)?\s*v?(\*|\d[\w.*+!-]*))");
  Comparisons comparisons;
  std::string_view rest = constraint;
  for (auto clause = k_clause.find(rest); !clause.empty(); clause = k_clause.find(rest)) {
    rest.remove_prefix(clause[0].size());
    if (clause[1] == "^" || clause[1] == "~") {
      comparisons.emplace_back(">=", clause[2]);
      comparisons.emplace_back("<", upper_bound(clause[1], clause[2]));
    } else if (clause[2] != "*") {
      comparisons.emplace_back(clause[1].empty() || clause[1] == "=" ? "==" : clause[1], clause[2]);
    }
  }
  if (!trim(rest).empty()) {
    return bad_input("'{}' is not a version that Poetry takes", constraint);
  }
  return comparisons;
}

// A requirement cannot say "or", so of "^1 || ^2" the last is taken.
Result<std::string>
specifier_for(std::string_view constraint)
{
  TRY_ASSIGN(const Comparisons comparisons,
             comparisons_in(constraint.substr(constraint.rfind('|') + 1)));
  Strings clauses;
  for (const auto& [sign, version] : comparisons) {
    clauses.push_back(sign + version);
  }
  return join(clauses, ",");
}

Result<std::string>
marker_for(TomlView dependency)
{
  Strings choices;
  const std::string pythons = string_in(dependency["python"]);
  for (const auto choice : tokens(pythons, "|")) {
    TRY_ASSIGN(const Comparisons comparisons, comparisons_in(choice));
    Strings clauses;
    for (const auto& [sign, version] : comparisons) {
      const bool is_full = std::ranges::count(version, '.') > 1;
      clauses.push_back(
        fmt::format("python{}_version {} '{}'", is_full ? "_full" : "", sign, version));
    }
    choices.push_back(join(clauses, " and "));
  }
  std::string marker = both_markers(join(choices, " or "), string_in(dependency["markers"]));
  if (const std::string platform = string_in(dependency["platform"]); !platform.empty()) {
    marker = both_markers(marker, fmt::format("sys_platform == '{}'", platform));
  }
  return marker;
}

// Empty for one that comes from the usual index.
toml::table
uv_source_for(TomlView dependency, const std::string& marker)
{
  toml::table source;
  for (const char* key : {"path", "url", "git", "rev", "tag", "branch", "subdirectory"}) {
    if (dependency[key]) {
      source.insert(key, string_in(dependency[key]));
    }
  }
  if (const std::string index = string_in(dependency["source"]);
      !index.empty() && to_lower(index) != "pypi") {
    source.insert("index", index);
  }
  if (!source.empty()) {
    source.insert("editable", dependency["develop"].value_or(false));
    source.insert("marker", marker);
  }
  return source;
}

toml::array
uv_indexes_for(TomlView sources, toml::array& supplemental)
{
  toml::array indexes;
  for (const TomlView& source : elements_of(sources)) {
    const std::string url = string_in(source["url"]);
    const std::string priority = string_in(source["priority"]);
    if (url.empty()) {
      continue;
    }
    const bool is_supplemental =
      priority == "supplemental" || priority == "secondary" || source["secondary"].value_or(false);
    if (is_supplemental) {
      supplemental.push_back(url);
    }
    indexes.push_back(toml::table{{"name", string_in(source["name"])},
                                  {"url", url},
                                  {"explicit", is_supplemental || priority == "explicit"}});
  }
  return indexes;
}

toml::table&
table_in(toml::table& parent, const char* key)
{
  if (!parent[key].is_table()) {
    parent.insert_or_assign(key, toml::table());
  }
  return *parent[key].as_table();
}

} // namespace

Result<toml::table>
with_poetry_translated(toml::table project)
{
  const TomlView poetry = std::as_const(project)["tool"]["poetry"];
  if (!poetry.is_table()) {
    return project;
  }
  const toml::table none;
  const toml::table* listed = poetry["dependencies"].as_table();
  toml::array dependencies;
  toml::table sources;
  for (const auto& [key, value] : listed != nullptr ? *listed : none) {
    const std::string name(key.str());
    toml::array own_sources;
    for (const TomlView& dependency : elements_of(TomlView(value))) {
      if (name == "python" || dependency["optional"].value_or(false)) {
        continue;
      }
      TRY_ASSIGN(
        const std::string specifier,
        specifier_for(string_in(dependency.is_table() ? dependency["version"] : dependency)));
      TRY_ASSIGN(const std::string marker, marker_for(dependency));
      dependencies.push_back(fmt::format("{}[{}]{}{}{}",
                                         name,
                                         join(strings_in(dependency["extras"]), ","),
                                         specifier,
                                         marker.empty() ? "" : " ; ",
                                         marker));
      if (toml::table source = uv_source_for(dependency, marker); !source.empty()) {
        own_sources.push_back(std::move(source));
      }
    }
    sources.insert(name, std::move(own_sources));
  }
  toml::array supplemental;
  toml::table& uv = table_in(table_in(project, "tool"), "uv");
  uv.insert("sources", std::move(sources));
  uv.insert("index", uv_indexes_for(poetry["source"], supplemental));
  uv.insert("extra-index-url", std::move(supplemental));
  if (listed != nullptr) {
    table_in(project, "project").insert("dependencies", std::move(dependencies));
  }
  return project;
}

} // namespace oldflame

#include "catalog/errors.hpp"

#include "base/pattern.hpp"
#include "catalog/table.hpp"

namespace oldflame {
namespace {

Strings
lines_of(Row& row, std::string_view key)
{
  const std::string text = row.optional_text(key);
  Strings found;
  for (const auto line : lines(text)) {
    found.emplace_back(trim(line));
  }
  std::erase(found, "");
  return found;
}

using PatternSets = std::map<std::string, Strings>;

Strings
patterns_of(Row& row, std::string_view key, const PatternSets& sets)
{
  Strings patterns;
  for (std::string& pattern : lines_of(row, key)) {
    std::erase(pattern, ' ');
    if (!pattern.starts_with('@')) {
      patterns.push_back(std::move(pattern));
    } else if (const auto set = sets.find(pattern.substr(1)); set != sets.end()) {
      append(patterns, set->second);
    } else {
      row.reject_dangling(fmt::format("there is no set {}", pattern));
    }
  }
  return patterns;
}

// Files without `command` fields have their commands among the sentences.
Phrase
phrase_of(Row& row, std::string_view key, const std::string& prefix = "")
{
  static const Pattern k_command(R"(^(?:\{[?!]\w+\} )*oldflame )");
  static const Pattern k_remedy(
    R"(^(?:\{[?!][^}]+\} )*(?:torch(?: \S+)?|adapt \S+|(?:install|remove) .+|set \w+=\S*|flag -.+)$)");
  Phrase phrase = {.commands = lines_of(row, prefix + "command"),
                   .remedies = lines_of(row, prefix + "remedy")};
  for (const std::string& line : phrase.remedies) {
    if (!k_remedy.is_in(line)) {
      row.reject(fmt::format(
        "'{}' is no remedy: one starts with torch, install, remove, adapt, set or flag", line));
    }
  }
  for (std::string& line : lines_of(row, key)) {
    if (k_command.is_in(line)) {
      phrase.commands.push_back(std::move(line));
    } else {
      phrase.sentences.push_back(std::move(line));
    }
  }
  return phrase;
}

// The rules from `preferred` on are asked first for the texts that a rule leaves out.
void
read_error_rule(Row& row, const PatternSets& sets, ptrdiff_t preferred, ErrorRules& rules)
{
  ErrorRule rule = {
    .cause = row.text("cause"),
    .problem = row.optional_text("problem"),
    .patterns = patterns_of(row, "patterns", sets),
    .raised_in = row.words("raised_in"),
    .raises = row.words("raises"),
    .mentions = lines_of(row, "mentions"),
    .also = patterns_of(row, "also", sets),
    .unless = patterns_of(row, "unless", sets),
    .card = row.spec("card"),
    .not_card = row.spec("not_card"),
    .os = row.has_field("os") ? std::optional(row.os()) : std::nullopt,
    .when = row.words("when"),
    .is_symptom = row.flag("symptom"),
    .summary = {.sentences = lines_of(row, "summary")},
    .fix = phrase_of(row, "fix"),
  };
  if (!row.has_field("patterns") && rule.raised_in.empty() && rule.mentions.empty()
      && rule.problem.empty()) {
    row.reject("it has no 'patterns'");
  }
  row.optional_text("source");
  const auto has_texts = [&](const ErrorRule& other) {
    return other.cause == rule.cause && other.problem.empty();
  };
  auto first = std::ranges::find_if(rules.rules.begin() + preferred, rules.rules.end(), has_texts);
  if (first == rules.rules.end()) {
    first = std::ranges::find_if(rules.rules, has_texts);
  }
  if (rule.problem.empty() && first != rules.rules.end()) {
    rule.summary = row.has_field("summary") ? rule.summary : first->summary;
    rule.fix = row.has_field("fix") ? rule.fix : first->fix;
  } else if (rule.problem.empty()
             && !(row.has_field("source") && row.has_field("summary") && row.has_field("fix"))) {
    row.reject_dangling("the first rule of a cause needs a 'source', a 'summary' and a 'fix'");
    return;
  }
  rules.rules.push_back(std::move(rule));
}

Program
read_logged_program(Row& row, const PatternSets& sets, const Phrases& general)
{
  Program program = {
    .id = row.text("id"),
    .title = row.text("title"),
    .marks = patterns_of(row, "marks", sets),
    .folders = row.words("folders"),
    .package = row.optional_text("package"),
    .library = row.optional_text("library"),
    .uses_torch = row.flag("uses_torch"),
  };
  row.text("source");
  for (const auto& phrase : general) {
    const std::string& name = phrase.first;
    if (row.has_field(name)) {
      program.advice[name] = phrase_of(row, name, name + "_");
    }
  }
  return program;
}

void
read_error_tables(Row& file, PatternSets& sets, ptrdiff_t preferred, ErrorRules& rules)
{
  const auto each = [&](std::string_view list, const Row::Visit& visit) {
    if (file.has_field(list)) {
      file.each(list, visit);
    }
  };
  each("sets", [&](Row& row) { sets[row.text("name")] = patterns_of(row, "patterns", sets); });
  each("facts", [&](Row& row) {
    rules.facts.emplace_back(row.text("name"), patterns_of(row, "patterns", sets));
  });
  each("phrases", [&](Row& row) { rules.phrases[row.text("name")] = phrase_of(row, "text"); });
  each("libraries",
       [&](Row& row) { rules.libraries.push_back(read_logged_program(row, sets, rules.phrases)); });
  each("applications", [&](Row& row) {
    rules.applications.push_back(read_logged_program(row, sets, rules.phrases));
  });
  each("rules", [&](Row& row) { read_error_rule(row, sets, preferred, rules); });
}

} // namespace

Result<ErrorRules>
load_error_rules(const DataFiles& files)
{
  return catching([&] {
    ErrorRules rules;
    PatternSets sets;
    // A user's copy of this file may be from before some of the parts.
    Strings parts;
    const DataFile list = files("errors.toml");
    Row::read("errors.toml", list.built_in, [&](Row& file) { parts = file.words("parts"); });
    Row::read("errors.toml", list, [&](Row& file) {
      for (const std::string& name : file.words("parts")) {
        add_once(parts, name);
      }
      for (const std::string& name : parts) {
        Row::read(name, files(name), [&](Row& part) { read_error_tables(part, sets, 0, rules); });
      }
      // Its own rules may use all that the parts define, and are tried before theirs.
      const auto from_parts = static_cast<ptrdiff_t>(rules.rules.size());
      read_error_tables(file, sets, from_parts, rules);
      std::rotate(rules.rules.begin(), rules.rules.begin() + from_parts, rules.rules.end());
    });
    return rules;
  });
}

Result<std::vector<Feature>>
load_features(const DataFiles& files)
{
  return catching([&] {
    std::vector<Feature> features;
    Row::read("features.toml", files("features.toml"), [&](Row& file) {
      file.each("features", [&](Row& row) {
        row.provenance();
        features.push_back({row.text("name"), row.spec("cards"), row.text("instead")});
      });
    });
    return features;
  });
}

} // namespace oldflame

#include "python/uv_pins.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "python/project_toml.hpp"
#include "python/requirements.hpp"
#include "python/wheel.hpp"

#include <span>

namespace oldflame {
namespace {

constexpr std::string_view k_added_mark = " # oldflame";
constexpr std::string_view k_replaced_mark = "# before oldflame: ";
constexpr const char* k_overrides_key = "override-dependencies";
constexpr const char* k_constraints_key = "constraint-dependencies";

// A string of JSON is also one of TOML.
std::string
toml_string(std::string_view text)
{
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string
toml_keys(std::span<const std::string> keys)
{
  static const Pattern k_bare(R"(^[\w-]+$)");
  Strings spelt;
  for (const std::string& key : keys) {
    spelt.push_back(k_bare.is_in(key) ? key : toml_string(key));
  }
  return join(spelt, ".");
}

std::string
toml_list(const Strings& values)
{
  Strings spelt;
  std::ranges::transform(values, std::back_inserter(spelt), toml_string);
  return "[" + join(spelt, ", ") + "]";
}

std::string
wheel_source(const std::string& path)
{
  return fmt::format("{{ path = {} }}", toml_string(path));
}

bool
begins_with(const Strings& keys, const Strings& start)
{
  return keys.size() >= start.size() && std::equal(start.begin(), start.end(), keys.begin());
}

// A table's header, a key with its value, or a line that is blank or a comment.
struct TomlStatement
{
  std::string text; // whole lines
  Strings keys;     // from the top of the file; empty for a comment
  bool is_header = false;
  size_t table_depth = 0; // how many of `keys` come from the header above it
};

// Each is as many lines as it takes for the parser to accept them.
std::vector<TomlStatement>
statements_in(std::string_view text)
{
  std::vector<TomlStatement> statements;
  Strings header;
  std::string pending;
  for (const auto line : split(text.substr(0, text.size() - 1), '\n')) {
    const bool may_end = pending.empty() || line.find_first_of("]}\"'") != line.npos;
    pending.append(line).append("\n");
    const auto parsed = may_end ? parse_project(pending) : bad_input("");
    if (!parsed) {
      continue;
    }
    TomlStatement statement = {.text = std::exchange(pending, ""), .keys = {}};
    for (const toml::table* table = &*parsed;
         table != nullptr && !table->empty() && !table->is_inline();
         table = table->cbegin()->second.as_table()) {
      statement.keys.emplace_back(table->cbegin()->first.str());
    }
    statement.is_header = trim(statement.text).starts_with('[');
    if (statement.is_header) {
      header = statement.keys;
    } else if (!statement.keys.empty()) {
      statement.keys.insert(statement.keys.begin(), header.begin(), header.end());
      statement.table_depth = header.size();
    }
    statements.push_back(std::move(statement));
  }
  return statements;
}

std::string
text_of(const std::vector<TomlStatement>& statements)
{
  std::string text;
  for (const TomlStatement& statement : statements) {
    text += statement.text;
  }
  return text;
}

// The table that has the last of the keys. Those on the way are made if need be.
toml::table*
parent_of(toml::table& top, const Strings& keys)
{
  toml::table* table = &top;
  for (size_t depth = 0; depth + 1 < keys.size() && table != nullptr; ++depth) {
    table = table->emplace<toml::table>(keys[depth]).first->second.as_table();
  }
  return table;
}

// The text of a node on one line, as the file has it. Columns count characters, and not bytes.
std::string
spelling_of(const toml::node& node, std::string_view text)
{
  const auto offset_of = [&](const toml::source_position& position) {
    toml::source_position at = {1, 1};
    size_t offset = 0;
    for (; offset < text.size() && at < position; ++offset) {
      if (text[offset] == '\n') {
        at = {at.line + 1, 1};
      } else if (offset + 1 == text.size() || (text[offset + 1] & 0xc0) != 0x80) {
        ++at.column;
      }
    }
    return offset;
  };
  const size_t start = offset_of(node.source().begin);
  return std::string(text.substr(start, offset_of(node.source().end) - start));
}

// Edits a file a statement at a time, beside a table of what the file should then mean.
class ProjectEditor
{
public:
  ProjectEditor(std::string_view text, toml::table meaning)
    : m_ending(contains(text, "\r\n") ? "\r\n" : "\n"), m_text(text), m_meaning(std::move(meaning))
  {
    if (!m_text.ends_with('\n')) {
      m_text += m_ending;
    }
  }

  // Turns what sets those keys into comments.
  void
  remove(const Strings& keys)
  {
    open_inline_tables(keys);
    auto statements = statements_in(m_text);
    for (TomlStatement& statement : statements) {
      if (begins_with(statement.keys, keys)) {
        statement.text.pop_back();
        statement.text =
          fmt::format("{}{}\n",
                      k_replaced_mark,
                      replace_all(statement.text, "\n", fmt::format("\n{}", k_replaced_mark)));
      }
    }
    m_text = text_of(statements);
    if (toml::table* parent = parent_of(m_meaning, keys)) {
      parent->erase(keys.back());
    }
  }

  // TOML allows a table to be added to in only one place, which depends on how it was begun: under
  // its own header, a new one, or one further out. Each is tried.
  Result<>
  set(const Strings& keys, const std::string& value)
  {
    remove(keys);
    TRY_ASSIGN(const toml::table parsed, parse_project("value = " + value));
    if (toml::table* parent = parent_of(m_meaning, keys)) {
      parent->insert(keys.back(), parsed["value"]);
    }
    const auto line_under = [&](size_t depth) {
      return marked(toml_keys(std::span(keys).subspan(depth)) + " = " + value);
    };
    const size_t own_depth = keys.size() - 1;
    Strings trials = {m_text + marked("[" + toml_keys(std::span(keys).first(own_depth)) + "]")
                      + line_under(own_depth)};
    size_t end = 0;
    for (const TomlStatement& statement : statements_in(m_text)) {
      end += statement.text.size();
      if (statement.is_header && begins_with(keys, statement.keys)) {
        trials.push_back(std::string(m_text).insert(end, line_under(statement.keys.size())));
      }
    }
    trials.push_back(line_under(0) + m_text);
    for (const std::string& trial : trials) {
      if (means_the_same(trial)) {
        m_text = trial;
        return {};
      }
    }
    return refusal("its settings for uv are laid out in a way that oldflame cannot add to");
  }

  const std::string&
  text() const
  {
    return m_text;
  }

private:
  std::string
  marked(const std::string& line) const
  {
    return fmt::format("{}{}{}", line, k_added_mark, m_ending);
  }

  bool
  means_the_same(const std::string& text) const
  {
    auto parsed = parse_project(text);
    toml::table meaning = m_meaning;
    // A table whose last entry has gone may have gone with it.
    const Strings any_source = {"tool", "uv", "sources", ""};
    return parsed && parent_of(*parsed, any_source) != nullptr
           && parent_of(meaning, any_source) != nullptr && *parsed == meaning;
  }

  // Nothing can be added to "a = { b = 1, c = 2 }", so it is respelt as "a.b = 1" and "a.c = 2".
  void
  open_inline_tables(const Strings& keys)
  {
    for (size_t depth = 1; depth < keys.size(); ++depth) {
      auto statements = statements_in(m_text);
      for (TomlStatement& statement : statements) {
        if (!statement.is_header && statement.keys.size() == depth
            && begins_with(keys, statement.keys)) {
          statement.text = opened(statement);
        }
      }
      m_text = text_of(statements);
    }
  }

  std::string
  opened(const TomlStatement& statement) const
  {
    toml::table parsed = parse_project(statement.text).value_or(toml::table());
    Strings keys(statement.keys.begin() + static_cast<ptrdiff_t>(statement.table_depth),
                 statement.keys.end());
    keys.emplace_back();
    const toml::table* table = parent_of(parsed, keys);
    return table == nullptr ? statement.text : entries_of(*table, keys, statement.text);
  }

  // The last of `keys` is a place for each entry's own.
  std::string
  entries_of(const toml::table& table, Strings keys, const std::string& text) const
  {
    std::string entries;
    for (const auto& [key, value] : table) {
      keys.back() = key.str();
      if (const std::string spelt = spelling_of(value, text);
          !value.is_table() || spelt.starts_with('{')) {
        entries += toml_keys(keys) + " = " + spelt + m_ending;
      } else { // it was given by dotted keys
        Strings inner = keys;
        inner.emplace_back();
        entries += entries_of(*value.as_table(), inner, text);
      }
    }
    return entries;
  }

  std::string m_ending;
  std::string m_text;
  toml::table m_meaning;
};

std::string
required_name(const std::string& line)
{
  const auto requirement = Requirement::parse(line);
  return requirement ? requirement->name : "";
}

std::string_view
byte_order_mark_of(std::string_view text)
{
  return text.substr(0, text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

bool
is_added(std::string_view line)
{
  return trim(line).ends_with(k_added_mark);
}

} // namespace

std::string
uv_lines(const UvPins& pins)
{
  std::string text = fmt::format("[tool.uv]\n{} = {}\n{} = {}\n",
                                 k_overrides_key,
                                 toml_list(pins.overrides),
                                 k_constraints_key,
                                 toml_list(pins.constraints));
  text += pins.wheels.empty() ? "" : "[tool.uv.sources]\n";
  for (const auto& [name, path] : pins.wheels) {
    text += fmt::format("{} = {}\n", name, wheel_source(path));
  }
  return text;
}

Result<std::string>
with_uv_pins(std::string_view text, const UvPins& pins)
{
  const std::string_view mark = byte_order_mark_of(text);
  const std::string original = without_uv_pins(text.substr(mark.size()));
  TRY_ASSIGN(const toml::table project, parse_project(original));
  const TomlView settings = project["tool"]["uv"];
  ProjectEditor editor(original, project);

  Strings overridden;
  std::ranges::transform(pins.overrides, std::back_inserter(overridden), required_name);
  for (const auto& [key, added] :
       {std::pair(k_constraints_key, pins.constraints), {k_overrides_key, pins.overrides}}) {
    Strings all = added;
    for (const std::string& own : strings_in(settings[key])) {
      if (!has(overridden, required_name(own))) {
        add_once(all, own);
      }
    }
    if (all != strings_in(settings[key])) {
      TRY(editor.set({"tool", "uv", key}, toml_list(all)));
    }
  }
  if (const toml::table* sources = settings["sources"].as_table()) {
    for (const auto& [name, source] : *sources) {
      const bool is_index = TomlView(source)["index"] || TomlView(source)[0]["index"];
      if (pins.wheels.contains(normal_name(name.str()))
          || (is_index && has(overridden, normal_name(name.str())))) {
        editor.remove({"tool", "uv", "sources", std::string(name.str())});
      }
    }
  }
  for (const auto& [name, path] : pins.wheels) {
    TRY(editor.set({"tool", "uv", "sources", name}, wheel_source(path)));
  }
  return std::string(mark) + editor.text();
}

UvPins
uv_pins_in(std::string_view text)
{
  const toml::table pinned = parse_project(text).value_or(toml::table());
  const toml::table original = parse_project(without_uv_pins(text)).value_or(toml::table());
  const auto added_to = [&](const char* key) {
    Strings added = strings_in(pinned["tool"]["uv"][key]);
    const Strings own = strings_in(original["tool"]["uv"][key]);
    std::erase_if(added, [&](const std::string& line) { return has(own, line); });
    return added;
  };
  UvPins pins = {.overrides = added_to(k_overrides_key),
                 .constraints = added_to(k_constraints_key)};
  for (std::string& line : pins.overrides) {
    // oldflame 0.2 named the wheel in the override, by a path that holds only in the top folder.
    static const Pattern k_old_form(R"(\$\{PROJECT_ROOT\}/(.*))");
    const std::string name = required_name(line);
    const std::string path =
      string_in(pinned["tool"]["uv"]["sources"][name]["path"]).append(k_old_form.group(line));
    if (!path.empty()) {
      pins.wheels[name] = path;
      line = name;
    }
  }
  return pins;
}

std::string
without_uv_pins(std::string_view text)
{
  std::string original(byte_order_mark_of(text));
  std::string header; // an added one, which has to stay if other keys have come under it
  for (std::string_view line : split(text.substr(original.size()), '\n')) {
    const std::string_view content = trim(line);
    if (line.starts_with(k_replaced_mark)) {
      line.remove_prefix(k_replaced_mark.size());
    } else if (is_added(line)) {
      if (content.starts_with("[tool.")) {
        header = replace_all(line, k_added_mark, "") + "\n";
      }
      continue;
    } else if (content.starts_with('[')) {
      header.clear();
    } else if (!content.empty() && !content.starts_with('#')) {
      original += std::exchange(header, "");
    }
    original.append(line).append("\n");
  }
  if (!original.empty() && !original.ends_with("\r\n")) {
    original.pop_back();
  }
  return parse_project(original) ? original : std::string(text);
}

} // namespace oldflame

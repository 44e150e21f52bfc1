#include "base/files.hpp"
#include "base/pattern.hpp"
#include "machine/script_reader.hpp"

#include <utility>

// The part of cmd.exe's language that launchers use: set, if, for, goto, call and cd.

namespace oldflame {
namespace {

// Stands in a line for a variable whose value is unclear, until the line has been taken apart.
constexpr char k_unclear_mark = '\x1a';

class BatchReader
{
public:
  BatchReader(ScriptReader& reader, const Path& file)
    : m_reader(reader), m_file(file), m_lines(reader.lines_of(file))
  {
  }

  void
  read_from(size_t first)
  {
    for (m_next = first; m_next < m_lines.size();) {
      static const Pattern k_comment(R"((?i)^[\s@]*(?::|rem(?:\s|$)|$))");
      if (k_comment.is_in(m_lines[m_next])) {
        ++m_next;
        continue;
      }
      const std::string text = joined_line();
      if (m_blocks.empty()) { // a whole block is expanded before any of it runs
        m_before_block.reset();
      }
      m_unclear.reset();
      const std::string expanded = with_variables(text, '%');
      m_rest = expanded;
      read_commands();
    }
  }

private:
  // The next line, with those that "^" joins to it.
  std::string
  joined_line()
  {
    const size_t first = m_next;
    std::string text;
    do {
      text.resize(text.size() - (m_next == first ? 0 : 1));
      m_reader.go_to({m_file, m_next + 1, m_lines[m_next]});
      text += m_lines[m_next++];
    } while (text.ends_with('^') && m_next < m_lines.size());
    m_reader.line = {m_file, first + 1, m_lines[first]};
    return text;
  }

  std::string
  with_variables(std::string_view text, char mark)
  {
    const ScriptRun& run = mark == '%' && m_before_block ? *m_before_block : m_reader.run;
    std::string result;
    for (size_t at = 0; at < text.size(); ++at) {
      if (text[at] != mark) {
        result += text[at];
        continue;
      }
      static const Pattern k_special(R"((?i)^%(?:~[a-z]*\d|[\d*]|%~?[a-z]*))");
      const auto special = k_special.find(text.substr(at));
      const size_t end = special.empty() ? text.find(mark, at + 1) : at + special[0].size() - 1;
      if (end == std::string_view::npos) {
        continue;
      }
      const std::string name(text.substr(at + 1, end - at - (special.empty() ? 1 : 0)));
      const ScriptValue value = special.empty() ? variable(run, name) : parameter(to_lower(name));
      m_unclear = m_unclear ? m_unclear : value.unclear;
      result += value.unclear ? value.text + k_unclear_mark : value.text;
      at = end;
    }
    return result;
  }

  ScriptValue
  variable(const ScriptRun& run, const std::string& name) const
  {
    if (contains(name, ":")
        || has(Strings{"errorlevel", "random", "date", "time"}, to_lower(name))) {
      return {"", m_reader.line};
    }
    return run.value(name);
  }

  // A double click gives a script no arguments.
  ScriptValue
  parameter(const std::string& name) const
  {
    if (name == "~dp0") {
      return {to_text(m_file.parent_path() / "")};
    }
    if (name == "~d0" || name == "%") {
      return {name == "%" ? name : to_text(m_file.root_name())};
    }
    const bool is_known = !name.starts_with('%') && !name.ends_with('0') && m_reader.depth == 1;
    return is_known ? ScriptValue() : ScriptValue{"", m_reader.line};
  }

  ScriptValue
  value_of(std::string_view text)
  {
    const bool delays = !m_reader.run.value("=delayed").text.empty();
    ScriptValue value = {delays ? with_variables(text, '!') : std::string(text)};
    if (std::erase(value.text, k_unclear_mark) > 0) {
      value.unclear = m_unclear;
    }
    return value;
  }

  // Takes what the pattern matches off the rest of the line.
  std::vector<std::string_view>
  take(const Pattern& pattern)
  {
    auto found = pattern.find(m_rest);
    m_rest.remove_prefix(found.empty() ? 0 : found[0].size());
    return found;
  }

  void
  read_commands()
  {
    static const Pattern k_between(R"((?i)^(?:[\s@&|]+|(?:rem(?:\s|$)|:).*))");
    static const Pattern k_if(R"((?i)^if\s+(/i\s+)?(not\s+)?)");
    static const Pattern k_for(R"((?i)^for\s.*?\)\s*do\b)");
    static const Pattern k_open(R"(^\()");
    static const Pattern k_close(R"((?i)^\)(\s*else\b)?)");
    auto& branches = m_reader.branches;
    while (!m_rest.empty()) {
      if (!take(k_between).empty()) {
        continue;
      }
      if (const auto found = take(k_if); !found.empty()) {
        const Truth truth = read_condition(!found[1].empty());
        branches.push_back({found[2].empty() ? truth : negation(truth)});
        ++m_unbracketed;
      } else if (!take(k_for).empty()) {
        branches.push_back({Truth::maybe});
        ++m_unbracketed;
      } else if (!take(k_open).empty()) {
        if (!m_before_block) {
          m_before_block = {true, m_reader.run.folder, m_reader.run.variables};
        }
        m_blocks.push_back(std::exchange(m_unbracketed, 0));
      } else if (const auto end = take(k_close); !end.empty()) {
        branches.resize(branches.size() - std::exchange(m_unbracketed, 0));
        m_unbracketed = close_block(!end[1].empty());
      } else {
        carry_out(take_command());
      }
    }
    branches.resize(branches.size() - std::exchange(m_unbracketed, 0));
    // After a jump that may have happened, nothing is sure to run.
    if (m_may_have_left && m_blocks.empty()) {
      branches.push_back({Truth::maybe});
      m_may_have_left = false;
    }
  }

  // Returns how many of the block's conditions go on, for its "else".
  size_t
  close_block(bool has_else)
  {
    auto& branches = m_reader.branches;
    const size_t conditions = m_blocks.empty() ? 0 : m_blocks.back();
    m_blocks.resize(m_blocks.size() - std::min<size_t>(m_blocks.size(), 1));
    if (has_else && conditions > 0) {
      branches.back().runs = negation(branches.back().runs);
      return conditions;
    }
    branches.resize(branches.size() - conditions);
    return 0;
  }

  Truth
  read_condition(bool ignores_case)
  {
    static const Pattern k_test(
      R"((?i)^(?:(defined|exist|errorlevel)|((?:"[^"]*"|[^\s"=])+)\s*(==|\s(?:equ|neq|[lg][est][qsr])\s)))"
      R"(\s*((?:"[^"]*"|[^\s"])*))");
    const auto found = take(k_test);
    if (found.empty()) {
      return Truth::maybe;
    }
    const std::string test = to_lower(trim(found[1].empty() ? found[3] : found[1]));
    const ScriptValue left = value_of(found[2]);
    const ScriptValue right = value_of(found[4]);
    const ScriptValue named = m_reader.run.value(right.text);
    if (left.unclear || right.unclear || (test == "defined" && named.unclear)) {
      return Truth::maybe;
    }
    if (test == "defined") {
      return truth_of(!named.text.empty());
    }
    if (test == "exist" && !contains(right.text, "*")) {
      return truth_of(exists_at(m_reader.run.place(right.text)));
    }
    if (test == "==" || test == "equ" || test == "neq") {
      const bool is_equal =
        ignores_case ? to_lower(left.text) == to_lower(right.text) : left.text == right.text;
      return truth_of(is_equal != (test == "neq"));
    }
    return Truth::maybe;
  }

  // Up to the next command, without escapes and redirections.
  std::string
  take_command()
  {
    static const Pattern k_redirection(R"(^(?:\s\d)?[<>]+(?:&\d|\s*(?:"[^"]*"|[^\s&|")])*))");
    std::string command;
    for (bool is_quoted = false; !m_rest.empty();) {
      const char c = m_rest.front();
      if (!is_quoted && (c == '&' || c == '|' || (c == ')' && !m_blocks.empty()))) {
        break;
      }
      if (!is_quoted && !take(k_redirection).empty()) {
        continue;
      }
      is_quoted = is_quoted != (c == '"');
      m_rest.remove_prefix(c == '^' && !is_quoted && m_rest.size() > 1 ? 1 : 0);
      command += m_rest.front();
      m_rest.remove_prefix(1);
    }
    return command;
  }

  void
  set_variable(std::string_view options, std::string_view assignment)
  {
    if (assignment.starts_with('"')) { // what follows the last quotation mark is dropped
      assignment.remove_prefix(1);
      assignment = assignment.substr(0, assignment.rfind('"'));
    }
    const size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) {
      return;
    }
    ScriptValue value = value_of(assignment.substr(equals + 1));
    if (!options.empty()) { // it is asked for, or worked out
      value = {"", m_reader.line};
    }
    m_reader.assign(std::string(assignment.substr(0, equals)), value);
  }

  // The index of the line after the label, or of the file's end.
  size_t
  after_label(std::string_view label) const
  {
    const std::string wanted = to_lower(label.starts_with(':') ? label : ":" + std::string(label));
    const auto found = std::ranges::find_if(m_lines, [&](const std::string& line) {
      return trim(line).starts_with(':') && to_lower(tokens(line).front()) == wanted;
    });
    return static_cast<size_t>(found - m_lines.begin());
  }

  void
  leave_for(size_t index, bool is_sure = true)
  {
    if (m_reader.runs() == Truth::yes && is_sure) {
      m_reader.branches.clear();
      m_blocks.clear();
      m_unbracketed = 0;
      m_rest = {};
      m_next = index < m_next ? m_lines.size() : index; // a loop is followed once
    } else if (m_reader.runs() != Truth::no && (index < m_lines.size() || !is_sure)) {
      m_may_have_left = true;
    }
  }

  void
  call(const ScriptWords& words)
  {
    if (!words[0].text.starts_with(':')) {
      const Path script = m_reader.run.place(words[0].text);
      m_reader.call(is_batch_file(script) ? script : to_path(to_text(script) + ".bat"));
    } else if (m_reader.runs() != Truth::no) {
      const auto around = m_reader.branches;
      ++m_reader.depth;
      BatchReader(m_reader, m_file).read_from(after_label(words[0].text));
      --m_reader.depth;
      m_reader.branches = around;
    }
  }

  void
  carry_out(const std::string& command)
  {
    static const Pattern k_set(R"((?i)^set\s+(/[ap]\s*)?(.*))");
    static const Pattern k_word(R"(^\s*((?:"[^"]*"?|[^\s"])+))");
    if (const auto found = k_set.find(command); !found.empty()) {
      set_variable(found[1], found[2]);
      return;
    }
    ScriptWords words;
    std::string_view rest = command;
    for (auto found = k_word.find(rest); !found.empty(); found = k_word.find(rest)) {
      words.push_back(value_of(replace_all(found[1], "\"", "")));
      rest.remove_prefix(found[0].size());
    }
    const std::string name = words.empty() ? "" : to_lower(words[0].text);
    if (name == "call" && words.size() > 1) {
      words.erase(words.begin());
    }
    if (name == "cd" || name == "chdir" || name == "pushd") {
      static const Pattern k_folder(R"((?i)^\S+\s+(?:/d\s+)?(.*))");
      m_reader.change_folder(value_of(k_folder.group(command)));
    } else if (name == "setlocal" && contains(to_lower(command), "enabledelayedexpansion")) {
      m_reader.run.variables["=DELAYED"] = {"1"}; // no script can name it
    } else if (name == "goto" && words.size() > 1) {
      leave_for(after_label(words[1].text), !words[1].unclear);
    } else if (name == "exit" || (!name.starts_with("echo") && m_reader.note_start(words))) {
      leave_for(m_lines.size());
    } else if (name == "call") {
      call(words);
    }
  }

  ScriptReader& m_reader;
  Path m_file;
  Strings m_lines;
  size_t m_next = 0;
  std::string_view m_rest;             // of the current line
  std::optional<ScriptLine> m_unclear; // what the marks in that line go back to
  std::vector<size_t> m_blocks;        // for each open bracket, how many conditions it is under
  size_t m_unbracketed = 0;            // conditions that end with the line
  std::optional<ScriptRun> m_before_block;
  bool m_may_have_left = false;
};

} // namespace

void
read_batch_file(ScriptReader& reader, const Path& file)
{
  BatchReader(reader, file).read_from(0);
}

} // namespace oldflame

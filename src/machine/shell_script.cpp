#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"
#include "machine/script_reader.hpp"

#include <span>
#include <utility>

// The part of bash's language that launchers use: assignments, quotes, variables, tests, and the
// commands by which a script finds its own folder.

namespace oldflame {
namespace {

// What `test` says of these words.
Truth
shell_test(const ScriptRun& run, std::span<const ScriptValue> words)
{
  if (!words.empty() && words[0].text == "!") {
    return negation(shell_test(run, words.subspan(1)));
  }
  if (words.size() < 2 || words.size() > 3
      || std::ranges::any_of(words, [](const auto& word) { return word.unclear.has_value(); })) {
    return Truth::maybe;
  }
  const std::string& test = words[words.size() - 2].text;
  const std::string& last = words.back().text;
  if (test == "-z" || test == "-n") {
    return truth_of(last.empty() == (test == "-z"));
  }
  if (test == "-d" || test == "-e" || test == "-f" || test == "-x") {
    return truth_of(!last.empty() && exists_at(run.place(last)));
  }
  if (words.size() == 3 && (test == "=" || test == "==" || test == "!=")) {
    return truth_of(matches_glob(words[0].text, last) != (test == "!="));
  }
  return Truth::maybe;
}

class ShellReader
{
public:
  ShellReader(ScriptReader& reader, Path file, const Strings& lines, std::string_view text)
    : m_reader(reader), m_file(std::move(file)), m_lines(lines), m_rest(text),
      m_outer_branches(reader.branches.size())
  {
  }

  // To the end, or with `closer` to the end of a substitution. Returns what it would print.
  ScriptValue
  read(char closer = 0)
  {
    static const Pattern k_operator(R"(^(?:&&|\|\||\(\s*\)|[;&|()\n]))");
    m_closer = closer;
    Truth follows = Truth::yes; // whether "&&" or "||" lets the next command run
    for (size_t open = 0; !m_rest.empty() && !m_has_ended;) {
      ScriptWords words = read_words();
      const bool is_command = !words.empty();
      read_keywords(words);
      m_reader.branches.push_back({follows});
      if (!words.empty()) {
        const Truth status = carry_out(std::move(words));
        m_status = follows == Truth::no ? m_status : follows == Truth::yes ? status : Truth::maybe;
      }
      m_reader.branches.pop_back();
      if (closer != 0 && (open == 0 || closer == '`') && m_rest.starts_with(closer)) {
        m_rest.remove_prefix(1);
        return m_printed;
      }
      const std::string_view mark = take(k_operator);
      if (mark == "&&" || mark == "||") {
        follows = mark == "&&" ? m_status : negation(m_status);
      } else if (is_command) {
        follows = Truth::yes;
      }
      open += mark == "(" ? 1U : 0U;
      open -= mark == ")" && open > 0 ? 1U : 0U;
      m_is_function = m_is_function || (mark.size() > 1 && mark.starts_with('('));
      if (mark == "\n") {
        skip_document();
      }
    }
    if (closer != 0) {
      malformed("a bracket or quotation mark is not closed in {}", describe(m_reader.line));
    }
    return m_printed;
  }

private:
  // Takes what the pattern matches off the rest of the script, and returns it or its one group.
  std::string_view
  take(const Pattern& pattern)
  {
    const auto found = pattern.find(m_rest);
    if (found.empty()) {
      return {};
    }
    m_number += static_cast<size_t>(std::ranges::count(found[0], '\n'));
    m_rest.remove_prefix(found[0].size());
    return found.back();
  }

  // The text after a command with "<<".
  void
  skip_document()
  {
    static const Pattern k_line(R"(^[^\n]*\n?)");
    while (!m_document_end.empty() && !m_rest.empty() && trim(take(k_line)) != m_document_end) {
    }
    m_document_end.clear();
  }

  ScriptWords
  read_words()
  {
    static const Pattern k_blank(R"(^(?:[ \t]|\\\n)*(?:#[^\n]*)?)");
    static const Pattern k_redirection(R"(^[\d&]?[<>]+[&-]?[ \t]*)");
    ScriptWords words;
    std::optional<ScriptLine> first;
    for (take(k_blank); !m_rest.empty(); take(k_blank)) {
      const std::string_view redirection = take(k_redirection);
      if (redirection.empty() && ends_word(m_rest.front())) {
        break;
      }
      const size_t before = m_number;
      if (!first || m_reader.line.number != m_number) {
        m_reader.go_to({m_file, m_number, m_lines.at(m_number - 1)});
        first = first.value_or(m_reader.line);
      }
      ScriptValue word = read_word(0);
      for (size_t number = before + 1; number <= std::min(m_number, m_lines.size()); ++number) {
        m_reader.go_to({m_file, number, m_lines[number - 1]});
      }
      if (redirection.empty()) {
        words.push_back(std::move(word));
      } else if (std::ranges::count(redirection, '<') == 2) {
        m_document_end = word.text;
      }
    }
    m_reader.line = first.value_or(m_reader.line);
    return words;
  }

  bool
  ends_word(char c) const
  {
    return contains(" \t\n;&|()<>", {&c, 1}) || (c == '`' && m_closer == '`');
  }

  // To its end, or to `closer`, which is a quotation mark or a brace.
  ScriptValue
  read_word(char closer)
  {
    static const Pattern k_home(R"(^((?:\w+\+?=)?~)(?:[/\s;}]|$))");
    static const Pattern k_single(R"(^'[^']*')");
    static const Pattern k_plain(R"((?s)^\\?.)");
    ScriptValue word;
    if (const auto lead = k_home.group(m_rest); closer != '"' && !lead.empty()) {
      word.text = std::string(lead.substr(0, lead.size() - 1)) + to_text(home_directory());
      m_rest.remove_prefix(lead.size());
    }
    while (!m_rest.empty() && (closer == 0 ? !ends_word(m_rest[0]) : m_rest[0] != closer)) {
      const char c = m_rest.front();
      if (c == '"' || c == '$' || c == '`') {
        m_rest.remove_prefix(1);
        word.add(c == '"' ? read_word(c) : c == '`' ? substitute(c) : expand());
      } else if (c == '\'' && closer != '"') {
        const std::string_view quoted = take(k_single);
        if (quoted.empty()) {
          malformed("a quotation mark is not closed in {}", describe(m_reader.line));
        }
        word.text += quoted.substr(1, quoted.size() - 2);
      } else if (const std::string_view piece = take(k_plain); piece != "\\\n") {
        const bool is_escape = closer != '"' || contains("$`\"\\", piece.substr(1));
        word.text += is_escape ? piece.substr(piece.size() - 1) : piece;
      }
    }
    if (closer != 0 && m_rest.empty()) {
      malformed("a bracket or quotation mark is not closed in {}", describe(m_reader.line));
    }
    m_rest.remove_prefix(closer == 0 ? 0 : 1);
    return word;
  }

  // What follows a "$".
  ScriptValue
  expand()
  {
    static const Pattern k_name(R"(^(?:[A-Za-z_]\w*(?:\[[0@*]\])?|[\d@*#?$!]))");
    static const Pattern k_operation(R"(^(?::?[-=+]|%/\*)?)");
    const bool has_braces = m_rest.starts_with('{');
    if (has_braces || m_rest.starts_with('(')) {
      m_rest.remove_prefix(1);
      if (!has_braces) {
        return substitute(')');
      }
    }
    const std::string name(take(k_name));
    ScriptValue value = m_reader.run.value(name);
    if (name == "0" || name.starts_with("BASH_SOURCE")) {
      value = {to_text(m_file)};
    } else if (name.empty() || contains("#?$!", name) || name == "OSTYPE" || name.ends_with(']')) {
      value = {name.empty() && !has_braces ? "$" : "", m_reader.line};
    }
    if (!has_braces) {
      return value;
    }
    const std::string_view operation = take(k_operation);
    m_reader.go_to(m_reader.line);
    ++m_reader.depth;
    const ScriptValue other = read_word('}');
    --m_reader.depth;
    if (operation == "%/*") {
      value.text.erase(std::min(value.text.rfind('/'), value.text.size()));
    } else if (operation.empty() && !other.text.empty()) {
      value.unclear = m_reader.line;
    } else if (!operation.empty() && !value.unclear
               && value.text.empty() != operation.ends_with('+')) {
      value = other;
      if (operation.ends_with('=')) {
        m_reader.assign(name, other);
      }
    }
    return value;
  }

  // A command in "$(...)" or backticks, which changes nothing outside them.
  ScriptValue
  substitute(char closer)
  {
    const auto variables = m_reader.run.variables;
    const Path folder = m_reader.run.folder;
    const ScriptLine line = m_reader.line;
    const auto branches = std::exchange(m_reader.branches, {});
    ++m_reader.depth;
    m_reader.go_to(line);
    ShellReader inner(m_reader, m_file, m_lines, m_rest);
    inner.m_number = m_number;
    ScriptValue printed = inner.read(closer);
    --m_reader.depth;
    m_rest = inner.m_rest;
    m_number = inner.m_number;
    m_reader.run.variables = variables;
    m_reader.run.folder = folder;
    m_reader.line = line;
    m_reader.branches = branches;
    return printed;
  }

  // Takes the words that open and close branches off the front.
  void
  read_keywords(ScriptWords& words)
  {
    auto& branches = m_reader.branches;
    for (; !words.empty(); words.erase(words.begin())) {
      const std::string& word = words[0].text;
      const bool is_inside = branches.size() > m_outer_branches;
      if (word == "if" || word == "{") {
        branches.push_back({std::exchange(m_is_function, false) ? Truth::maybe : Truth::yes});
      } else if (word == "function") {
        m_is_function = true;
        words.erase(words.begin() + 1, words.begin() + (words.size() > 1 ? 2 : 1));
      } else if (word == "then" && is_inside) {
        branches.back().runs = std::min(m_status, negation(branches.back().has_run));
        branches.back().has_run = std::max(branches.back().has_run, m_status);
      } else if ((word == "elif" || word == "else") && is_inside) {
        branches.back().runs = negation(branches.back().has_run);
      } else if (has(Strings{"for", "while", "until", "case", "select"}, word)) {
        branches.push_back({Truth::maybe});
        if (word == "for" && words.size() > 1) {
          m_reader.assign(words[1].text, {"", m_reader.line});
        }
      } else if (has(Strings{"fi", "done", "esac", "}"}, word) && is_inside) {
        branches.pop_back();
      } else if (word != "do") {
        return;
      }
    }
  }

  // False if the word is no assignment.
  bool
  assign(const ScriptValue& word)
  {
    static const Pattern k_assignment(R"(^([A-Za-z_]\w*)(\+?)=)");
    const auto found = k_assignment.find(word.text);
    if (found.empty()) {
      return false;
    }
    const std::string name(found[1]);
    ScriptValue value = found[2].empty() ? ScriptValue() : m_reader.run.value(name);
    value.add({word.text.substr(found[0].size()), word.unclear});
    if (m_rest.starts_with('(')) { // a list
      value.unclear = m_reader.line;
    }
    m_reader.assign(name, value);
    return true;
  }

  // What the command would print, for those that only work out a path or a name.
  ScriptValue
  output_of(const std::string& name, const ScriptValue& last) const
  {
    if (name == "pwd") {
      return {to_text(m_reader.run.folder)};
    }
    if (name == "dirname") {
      return {to_text(m_reader.run.place(last.text).parent_path()), last.unclear};
    }
    if (name == "realpath" || name == "readlink") {
      return {to_text(real_path(m_reader.run.place(last.text))), last.unclear};
    }
    if (name == "whoami" && !environment_variable("USER").empty()) {
      return {environment_variable("USER")};
    }
    return {"", m_reader.line};
  }

  // Returns whether the command succeeds.
  Truth
  carry_out(ScriptWords words)
  {
    while (!words.empty() && assign(words.front())) {
      words.erase(words.begin());
    }
    if (words.empty()) {
      return Truth::yes;
    }
    const std::string name = words[0].text;
    const auto arguments = std::span(words).subspan(1);
    if (name == "[" || name == "[[" || name == "test") {
      const bool is_closed = name == "test" || words.back().text.starts_with(']');
      return is_closed
               ? shell_test(m_reader.run, arguments.first(words.size() - (name == "test" ? 1 : 2)))
               : Truth::maybe;
    }
    if (name == "cd") {
      m_reader.change_folder(words.back());
      m_printed.add({"", words.back().unclear});
      return Truth::yes;
    }
    m_printed.add(output_of(name, words.back()));
    for (const ScriptValue& word : arguments) {
      if (has(Strings{"export", "declare", "typeset", "readonly", "eval"}, name)) {
        assign(word);
      } else if (name == "unset" || name == "read") {
        m_reader.assign(word.text,
                        name == "unset" ? ScriptValue() : ScriptValue{"", m_reader.line});
      }
    }
    if ((name == "source" || name == ".") && !arguments.empty() && !arguments[0].unclear) {
      m_reader.call(m_reader.run.place(arguments[0].text));
    } else if (name == "return" || (name != "echo" && m_reader.note_start(words))) {
      m_has_ended = m_reader.runs() == Truth::yes && m_closer == 0;
    }
    return Truth::maybe;
  }

  ScriptReader& m_reader;
  Path m_file;
  const Strings& m_lines;
  std::string_view m_rest;
  size_t m_number = 1; // of the line that `m_rest` starts in
  size_t m_outer_branches;
  char m_closer = 0;
  Truth m_status = Truth::yes; // of the last command
  ScriptValue m_printed;
  std::string m_document_end;
  bool m_is_function = false; // the next brace opens one
  bool m_has_ended = false;
};

} // namespace

void
read_shell_script(ScriptReader& reader, const Path& file)
{
  const Strings lines = reader.lines_of(file);
  const std::string text = join(lines, "\n");
  ShellReader(reader, file, lines, text).read();
}

} // namespace oldflame

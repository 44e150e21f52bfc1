#include "machine/launch_script.hpp"

#include "base/code_page.hpp"
#include "base/files.hpp"
#include "base/system.hpp"
#include "machine/script_reader.hpp"

#include <utf8.h>

namespace oldflame {
namespace {

constexpr size_t k_longest_script = size_t{1} << 20;
constexpr size_t k_most_script_steps = 100'000;
constexpr size_t k_deepest_script_calls = 16;

std::string
variable_key(const ScriptRun& run, const std::string& name)
{
  return run.is_batch ? to_upper(name) : name;
}

bool
names_program(const ScriptRun& run, const ScriptValue& word, const Path& program)
{
  if (word.unclear) {
    return base_name(word.text) == to_text(program.filename());
  }
  const std::string named = to_lower(to_text(run.place(word.text)));
  return named == to_lower(to_text(program)) || named + ".bat" == to_lower(to_text(program));
}

bool
may_be_interpreter(const ScriptValue& word)
{
  const std::string name = to_lower(base_name(word.text));
  return word.unclear || name.starts_with("python") || name == "py" || name == "uv";
}

} // namespace

ScriptText
ScriptText::read(const Path& file)
{
  const std::string bytes = or_throw(read_file(file, k_longest_script));
  std::string_view rest = bytes;
  ScriptText script = {.encoding = take_byte_order_mark(rest)};
  script.byte_order_mark = bytes.substr(0, bytes.size() - rest.size());
  const auto text = decode_text(rest, script.encoding);
  if (!text) {
    malformed("{}: {}", file, text.error().message);
  }
  for (size_t start = 0; start < text->size();) {
    size_t end = std::min(text->find_first_of("\r\n", start), text->size() - 1);
    end += text->compare(end, 2, "\r\n") == 0 ? 2U : 1U;
    script.lines.push_back(text->substr(start, end - start));
    start = end;
  }
  return script;
}

std::string
ScriptText::saved() const
{
  const std::string text = join(lines, "");
  if (encoding == Encoding::utf8) {
    return byte_order_mark + text;
  }
  std::string bytes = byte_order_mark;
  for (const char16_t unit : utf8::utf8to16(text)) {
    const auto low = static_cast<char>(unit & 0xff);
    const auto high = static_cast<char>(unit >> 8);
    bytes += encoding == Encoding::utf16_big ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

std::string
describe(const ScriptLine& line)
{
  constexpr size_t k_most_shown = 200;
  return fmt::format(
    "line {} of {} (`{}`)", line.number, line.file, trim(line.text).substr(0, k_most_shown));
}

void
ScriptValue::add(const ScriptValue& more)
{
  text += more.text;
  text.resize(std::min(text.size(), size_t{1} << 15)); // as long as Windows lets a variable be
  if (!unclear) {
    unclear = more.unclear;
  }
}

ScriptValue
ScriptRun::value(const std::string& name) const
{
  if (const auto found = variables.find(variable_key(*this, name)); found != variables.end()) {
    return found->second;
  }
  if (name == (is_batch ? "CD" : "PWD") || (is_batch && name == "cd")) {
    return {to_text(folder)};
  }
  return {environment_variable(name)};
}

Path
ScriptRun::place(std::string_view path) const
{
  const std::string plain = is_batch ? replace_all(replace_all(path, "\"", ""), "\\", "/") : "";
  return absolute_path(folder / to_path(is_batch ? trim(plain) : path));
}

bool
is_batch_file(const Path& file)
{
  const std::string ending = to_lower(to_text(file.extension()));
  return ending == ".bat" || ending == ".cmd";
}

Truth
truth_of(bool is_true)
{
  return is_true ? Truth::yes : Truth::no;
}

Truth
negation(Truth truth)
{
  return truth == Truth::maybe ? truth : truth_of(truth == Truth::no);
}

Strings
ScriptReader::lines_of(const Path& file) const
{
  Strings texts = (edited.contains(file) ? edited.at(file) : ScriptText::read(file)).lines;
  for (std::string& text : texts) {
    text.erase(std::min(text.find_first_of("\r\n"), text.size()));
    if (!utf8::is_valid(text)) {
      text = from_console_code_page(text);
    }
  }
  return texts;
}

Truth
ScriptReader::runs() const
{
  Truth truth = Truth::yes;
  for (const ScriptBranch& branch : branches) {
    truth = std::min(truth, branch.runs);
  }
  return truth;
}

void
ScriptReader::go_to(ScriptLine next)
{
  line = std::move(next);
  if (++steps > k_most_script_steps || depth > k_deepest_script_calls
      || branches.size() > k_most_script_steps / 100) {
    malformed("the script is too long or too deeply nested to follow, at {}", describe(line));
  }
  if (runs() != Truth::no) {
    run.lines.push_back(line);
  }
}

void
ScriptReader::assign(const std::string& name, ScriptValue value)
{
  if (runs() == Truth::no) {
    return;
  }
  if (runs() == Truth::maybe && !value.unclear) {
    const ScriptValue before = run.value(name);
    value.unclear = before.text == value.text ? before.unclear : line;
  }
  value.set_at = line;
  run.variables[variable_key(run, name)] = std::move(value);
}

void
ScriptReader::change_folder(const ScriptValue& folder)
{
  // Scripts mostly go to their own folder, so that is assumed where it cannot be told.
  if (runs() != Truth::no && !folder.unclear && is_folder(run.place(folder.text))) {
    run.folder = run.place(folder.text);
  }
}

bool
ScriptReader::note_start(const ScriptWords& words)
{
  const auto program = std::ranges::find_if(words, [&](const ScriptValue& word) {
    return std::ranges::any_of(programs,
                               [&](const Path& path) { return names_program(run, word, path); });
  });
  if (program == words.end() || runs() == Truth::no) {
    return false;
  }
  const auto python = std::find_if(words.begin(), program, may_be_interpreter);
  if (python == program && program != words.begin()
      && program->text.ends_with(".py")) { // "cat main.py"
    return false;
  }
  ScriptStart start = {line, std::string(base_name(program->text)), {}, {}, {}};
  if (python != program && !python->unclear && base_name(python->text) != python->text) {
    start.python = run.place(python->text);
  }
  for (auto word = python + 1; word != words.end(); ++word) {
    if (word != program) {
      (word < program ? start.python_flags : start.arguments).push_back(word->text);
    }
  }
  run.starts.push_back(std::move(start));
  return true;
}

void
ScriptReader::call(const Path& script)
{
  if (runs() == Truth::no || !is_file(script)) {
    return;
  }
  if (to_lower(to_text(script.stem())) == "activate") {
    if (const Path venv = script.parent_path().parent_path(); is_file(venv / "pyvenv.cfg")) {
      assign("VIRTUAL_ENV", {to_text(venv)});
    }
    return;
  }
  const auto around = branches;
  const ScriptLine caller = line;
  ++depth;
  (run.is_batch ? read_batch_file : read_shell_script)(*this, script);
  --depth;
  branches = around;
  line = caller;
}

ScriptRun
follow_scripts(const Paths& scripts, const Paths& programs, const ScriptTexts& edited)
{
  ScriptReader reader = {programs, edited};
  for (const Path& script : scripts) {
    reader.run.is_batch = is_batch_file(script);
    reader.run.folder = script.parent_path();
    reader.call(script);
  }
  return std::move(reader.run);
}

} // namespace oldflame

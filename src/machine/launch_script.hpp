#pragma once

#include "base/encoding.hpp"
#include "base/path.hpp"
#include "base/text.hpp"

#include <map>

// What a launcher's batch file or shell script would do, found by reading it. Nothing is run.
// Errors are thrown as ThrownError.

namespace oldflame {

// A script as it is saved, so that an edit keeps every other byte.
struct ScriptText
{
  Encoding encoding = Encoding::utf8;
  std::string byte_order_mark = {};
  Strings lines = {}; // each with its ending; UTF-16 is turned into UTF-8, and all else left alone

  static ScriptText read(const Path& file);
  std::string saved() const;
};

using ScriptTexts = std::map<Path, ScriptText>;

struct ScriptLine
{
  Path file = {};
  size_t number = 0; // from 1
  std::string text = {};
};

// "line 3 of FILE (`set A=b`)".
std::string describe(const ScriptLine& line);

// A variable's value, or a word of a command.
struct ScriptValue
{
  std::string text = {};
  std::optional<ScriptLine> unclear = {}; // the line that only running the script would settle
  std::optional<ScriptLine> set_at = {};  // unset for what the script inherits

  void add(const ScriptValue& more);
};

// A command that starts the application.
struct ScriptStart
{
  ScriptLine line; // its first
  std::string program;
  Path python;          // if it is named with its folder
  Strings python_flags; // between that and the program
  Strings arguments;
};

struct ScriptRun
{
  bool is_batch = false;
  Path folder = {}; // the current one
  std::map<std::string, ScriptValue> variables = {};
  std::vector<ScriptStart> starts = {};
  std::vector<ScriptLine> lines = {}; // all that may run

  // As the script has set it, or else as this process has it.
  ScriptValue value(const std::string& name) const;

  // A path in the script's spelling, from its current folder.
  Path place(std::string_view path) const;
};

bool is_batch_file(const Path& file);

// Follows the scripts, which are of one kind, in turn, each until it has started one of `programs`.
// `edited` stands in for files on the disk.
ScriptRun
follow_scripts(const Paths& scripts, const Paths& programs, const ScriptTexts& edited = {});

} // namespace oldflame

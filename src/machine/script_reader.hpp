#pragma once

#include "machine/launch_script.hpp"

// What the readers of the two script languages share.

namespace oldflame {

enum class Truth
{
  no,
  maybe,
  yes
};

Truth truth_of(bool is_true);
Truth negation(Truth truth);

// A part of a script that runs under a condition.
struct ScriptBranch
{
  Truth runs = Truth::maybe;
  Truth has_run = Truth::no; // an earlier branch of the same "if"
};

using ScriptWords = std::vector<ScriptValue>;

struct ScriptReader
{
  const Paths& programs;
  const ScriptTexts& edited;
  ScriptRun run = {};
  std::vector<ScriptBranch> branches = {}; // around the current line, outermost first
  ScriptLine line = {};
  size_t depth = 0;
  size_t steps = 0;

  // Without their endings.
  Strings lines_of(const Path& file) const;

  // Whether the current line runs.
  Truth runs() const;

  // Moves on, and fails for a script that is too long or calls itself without end.
  void go_to(ScriptLine next);

  void assign(const std::string& name, ScriptValue value);
  void change_folder(const ScriptValue& folder);

  // Notes the command if it starts the application, and says whether it does.
  bool note_start(const ScriptWords& words);

  // Takes in a script that this one calls. Activating a venv only sets VIRTUAL_ENV.
  void call(const Path& script);
};

void read_batch_file(ScriptReader& reader, const Path& file);
void read_shell_script(ScriptReader& reader, const Path& file);

} // namespace oldflame

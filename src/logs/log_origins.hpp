#pragma once

#include "machine/saved_text.hpp"

#include <vector>

// Where in the user's files a log comes from: its tracebacks and the environments in its paths.

namespace oldflame {

struct Traceback
{
  uint64_t first_line = 0;
  uint64_t last_line = 0; // of its last frame

  // The file of the call that failed, in lower case and with forward slashes. Frames in which
  // PyTorch only passes a call on to another package's kernel do not count.
  std::string innermost;

  // The last installed package, other than PyTorch, that the call went through.
  std::string caller = {};

  std::string last_frame = {}; // like `innermost`, but whichever it is
  bool is_at_import = false;   // `caller` was being imported

  // The line that ends it, where that names an exception.
  std::string exception = {};
  uint64_t exception_line = 0;
};

// Paths are spelt as in the log, which may be from another system.
struct LoggedEnvironment
{
  std::string prefix;
  std::string site_packages;
  bool has_torch = false;
};

struct LogOrigins
{
  std::vector<Traceback> tracebacks;
  std::vector<LoggedEnvironment> environments;
  std::string interpreter;        // the first that the log names by its full path
  std::string script;             // the first full path in a frame, outside any environment
  bool has_packed_frames = false; // PyTorch's files have no folder, as in a packaged program
};

// The package that a frame's file belongs to, or empty if it is not an installed one.
std::string_view package_of_frame(std::string_view file);

// Keeps a bounded amount, however long the log is.
class OriginReader
{
public:
  void take(const TextLine& line);

  LogOrigins finish();

private:
  bool is_in_traceback(uint64_t number) const;
  bool take_environment(std::string_view text);
  void take_interpreter(std::string_view text);
  void take_frame(std::string_view path, const TextLine& line);

  LogOrigins m_origins;
  std::string m_wrapped; // the lines before this one, if a console may have broken them
  bool m_is_open = false;
  bool m_is_reversed = false;
};

} // namespace oldflame

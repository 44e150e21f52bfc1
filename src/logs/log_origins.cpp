#include "logs/log_origins.hpp"

#include "base/pattern.hpp"

#include <utf8.h>

namespace oldflame {
namespace {

constexpr size_t k_longest_logged_path = 400;

// Empty for a path that did not survive the log's encoding, since a command with it would fail.
std::string
usable_path(std::string_view logged)
{
  if (const size_t start = logged.rfind(" /"); start != std::string_view::npos) {
    logged.remove_prefix(start + 1);
  }
  if (logged.size() > k_longest_logged_path || !utf8::is_valid(logged.begin(), logged.end())
      || contains(logged, "\xef\xbf\xbd") || printable(logged) != logged) {
    return "";
  }
  return replace_all(logged, "\\\\", "\\"); // as Python's repr() doubles them
}

bool
only_passes_on(std::string_view file)
{
  static const Pattern k_dispatch(
    R"((?:^|/)torch/(?:_ops|library|_compile|autograd/function|_library/\w+|_dynamo/eval_frame)\.py$)");
  return k_dispatch.is_in(file);
}

} // namespace

std::string_view
package_of_frame(std::string_view file)
{
  static const Pattern k_package(R"((?:site|dist)-packages/(?:[^/]+\.egg/)?(\w+))");
  return k_package.group(file);
}

void
OriginReader::take(const TextLine& line)
{
  // Python's own frames, also with a forum's curly quotes; IPython's two forms; and rich's.
  static const Pattern k_frame(
    R"re(File (?:"|\xe2\x80\x9c)([^"]+?\.pyx?)(?:"|\xe2\x80\x9d), line \d|File (\S+\.pyx?):\d+, in |^(\S+\.py) in \w+\(|(\S+\.py):\d+ in )re");
  static const Pattern k_exception(R"(^[\w.]*(?:Error|Exception|Fail|Failed)\b)");
  const std::string_view text = line.text;
  if (contains(text, "most recent call")) {
    m_is_open = false;
    m_is_reversed = contains(text, "call first");
  }
  if (!(contains(text, "-packages") && take_environment(text)) && !m_wrapped.empty()) {
    if (const std::string joined = m_wrapped + std::string(text); contains(joined, "-packages")) {
      take_environment(joined);
    }
  }
  if (m_origins.interpreter.empty() && contains(text, "ython")) {
    take_interpreter(text);
  }
  if (contains(text, ".py")) {
    const auto groups = k_frame.find(text);
    for (size_t index = 1; index < groups.size(); ++index) {
      if (!groups[index].empty()) {
        take_frame(groups[index], line);
      }
    }
  }
  if (is_in_traceback(line.number) && k_exception.is_in(text)) {
    m_origins.tracebacks.back().exception = trim(text.substr(0, k_longest_logged_path));
    m_origins.tracebacks.back().exception_line = line.number;
    m_is_open = false;
  }
  if (line.may_be_wrapped && m_wrapped.size() < k_longest_logged_path
      && text.find_first_of("/\\") != std::string_view::npos) {
    m_wrapped += text;
  } else {
    m_wrapped.clear();
  }
}

bool
OriginReader::is_in_traceback(uint64_t number) const
{
  constexpr uint64_t k_most_lines_between_frames = 16;
  return m_is_open && number <= m_origins.tracebacks.back().last_line + k_most_lines_between_frames;
}

LogOrigins
OriginReader::finish()
{
  return std::move(m_origins);
}

bool
OriginReader::take_environment(std::string_view text)
{
  constexpr size_t k_most_environments = 16;
  static const Pattern k_windows(
    R"(\b(([A-Za-z]:[\\/][^:"*?<>|]*?)(?:[\\/]+[Ll]ib)?[\\/]+site-packages)[\\/]+(\w+)[\\/.])");
  static const Pattern k_linux(
    R"((?:^|[ "'(=:\[]|\xe2\x80\x9c)((/[^"':]*?)/lib(?:64)?/python[\d.]+t?/(?:site|dist)-packages)/(\w+)[/.])");
  static const Pattern k_for_a_build(R"(pip-build-env|[\\/]builds-v\d[\\/])");
  auto groups = k_windows.find(text);
  if (groups.empty()) {
    groups = k_linux.find(text);
  }
  if (groups.empty()) {
    return false;
  }
  const std::string prefix = usable_path(groups[2]);
  auto& known = m_origins.environments;
  auto found = std::ranges::find(known, prefix, &LoggedEnvironment::prefix);
  if (found == known.end() && !prefix.empty() && !k_for_a_build.is_in(prefix)
      && known.size() < k_most_environments) {
    found = known.insert(found, {prefix, usable_path(groups[1])});
  }
  if (found != known.end() && groups[3] == "torch") {
    found->has_torch = true;
  }
  return true;
}

void
OriginReader::take_interpreter(std::string_view text)
{
  // The second is a prompt, followed by the path that a batch file gives.
  static const Pattern k_interpreter(
    R"(\b([A-Za-z]:\\[^:"*?<>|]*?\\[Pp]ython\.exe))"
    R"(|^([A-Za-z]:\\[^:"*?<>|]*)>"?(?:\.\\)?(\w[\w\\]*\\python\.exe))"
    R"(|(?:^|[ "'])(/[^"': ]*/bin/python))");
  const auto groups = k_interpreter.find(text);
  if (groups.empty()) {
    return;
  }
  if (groups[2].empty()) {
    m_origins.interpreter = usable_path(groups[1].empty() ? groups[4] : groups[1]);
  } else {
    m_origins.interpreter = usable_path(fmt::format("{}\\{}", groups[2], groups[3]));
  }
}

void
OriginReader::take_frame(std::string_view path, const TextLine& line)
{
  constexpr size_t k_most_tracebacks = 2000;
  static const Pattern k_full_path(R"(^(?:[A-Za-z]:)?[\\/][^\\/])");
  const std::string file = replace_all(to_lower(path.substr(0, k_longest_logged_path)), "\\", "/");
  const std::string_view package = package_of_frame(file);
  if (file.starts_with("torch/") && contains(path, "\\")) {
    m_origins.has_packed_frames = true;
  }
  if (m_origins.script.empty() && package.empty() && k_full_path.is_in(path)
      && !contains(file, "/lib/")) {
    m_origins.script = usable_path(path);
  }

  auto& all = m_origins.tracebacks;
  if (!is_in_traceback(line.number)) {
    m_is_open = all.size() < k_most_tracebacks;
    if (!m_is_open) {
      return;
    }
    all.push_back({.first_line = line.number, .innermost = ""});
  }
  Traceback& traceback = all.back();
  traceback.last_line = line.number;
  traceback.last_frame = file;
  if (!only_passes_on(file) && (!m_is_reversed || traceback.innermost.empty())) {
    traceback.innermost = file;
  }
  if (!package.empty() && package != "torch" && (!m_is_reversed || traceback.caller.empty())) {
    const bool is_importing = contains(line.text, "<module>");
    traceback.is_at_import =
      is_importing || (traceback.is_at_import && traceback.caller == package);
    traceback.caller = package;
  }
}

} // namespace oldflame

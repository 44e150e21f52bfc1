#include "installer/installer_output.hpp"

#include "base/pattern.hpp"
#include "base/url.hpp"

namespace oldflame {
namespace {

constexpr size_t k_most_reason_lines = 12;

// The first line that has the pattern, from where the match starts.
std::string
line_from(std::string_view output, const Pattern& pattern)
{
  const auto match = pattern.find(output);
  if (match.empty()) {
    return "";
  }
  output.remove_prefix(static_cast<size_t>(match[0].data() - output.data()));
  return std::string(lines(output).front().substr(0, 300));
}

// The lines from the first error on.
std::string
error_lines(std::string_view output)
{
  static const Pattern k_start(R"((?m)^\s*(?:ERROR: |error: |\xC3\x97 ))");
  static const Pattern k_advice(
    R"(^(?:To fix this|[12]\. (?:loosen|remove)|ERROR: Resolution|hint:))");
  if (const auto match = k_start.find(output); !match.empty()) {
    output.remove_prefix(static_cast<size_t>(match[0].data() - output.data()));
  }
  Strings kept;
  for (const auto line : lines(output)) {
    // uv frames its reasons in characters that are not ASCII.
    const auto words = std::ranges::find_if(line, [](char c) { return c > ' ' && c <= '~'; });
    const std::string text(words, line.end());
    if (!text.empty() && !k_advice.is_in(text)) {
      kept.push_back(text.substr(0, 400));
    }
  }
  if (kept.size() > k_most_reason_lines) { // a failed build names its cause last
    kept.erase(kept.begin() + 2, kept.end() - (k_most_reason_lines - 2));
  }
  return join(kept, "\n    ");
}

uint64_t
bytes_of(std::string_view number, std::string_view unit)
{
  const uint64_t whole = parse_number(number).value_or(0);
  if (unit.starts_with('G')) {
    return whole * 1'000'000'000;
  }
  return whole * (unit.starts_with('M') ? 1'000'000 : 1'000);
}

} // namespace

InstallerFailure
read_failure(std::string_view printed)
{
  const std::string output =
    without_passwords(printed); // before a line is cut in the middle of one
  static const Pattern k_disk("No space left on device|not enough space on the disk");
  static const Pattern k_cut(
    "(?i)DO NOT MATCH THE HASHES|IncompleteRead|incomplete-download|"
    "Hash mismatch|end of file before message|error decoding response body|"
    "Wheel '[^']*' located at .* is invalid");
  static const Pattern k_network(
    "(?i)Connection refused|actively refused|Name or service not known|Temporary failure in name|"
    "getaddrinfo failed|dns error|Network is unreachable|certificate verify failed|"
    "invalid peer certificate|Cannot connect to proxy|Tunnel connection failed|tunnel error|"
    "ssl module in Python is not available|SSL module is not available|timed out|"
    "Connection (?:reset|aborted)|too many 5\\d\\d error|HTTP status server error|"
    "401 (?:Error|Unauthorized)|after connection broken by .*");
  static const Pattern k_named_cause("(?i)Connection refused|certificate verify failed|"
                                     "Name or service not known|Cannot connect to proxy");
  static const Pattern k_conflict(
    "No solution found|ResolutionImpossible|No matching distribution");
  if (k_disk.is_in(output)) {
    return {InstallerFault::disk, "the disk is full"};
  }
  if (k_cut.is_in(output)) {
    return {InstallerFault::cut,
            "a file has another hash than it should, or its download broke off each time: "
              + error_lines(output)};
  }
  // pip warns of each connection that it tries again, and those may have gone well in the end.
  const bool is_only_retried =
    contains(output, "ResolutionImpossible")
    || (contains(output, "(from versions: ") && !contains(output, "(from versions: none)"));
  if (k_network.is_in(output) && !is_only_retried) {
    std::string cause = line_from(output, k_named_cause.is_in(output) ? k_named_cause : k_network);
    cause.erase(std::min(cause.find("')"), cause.size()));
    return {InstallerFault::network, "the index could not be reached: " + cause};
  }
  return {k_conflict.is_in(output) ? InstallerFault::conflict : InstallerFault::other,
          error_lines(output),
          contains(output, "The build backend returned an error")};
}

DownloadWatcher::DownloadWatcher(Progress& progress) : m_progress(progress)
{
}

void
DownloadWatcher::take(std::string_view output)
{
  for (const char c : output) {
    if (c == '\n') {
      take_line(std::exchange(m_line, ""));
    } else {
      m_line += c;
    }
  }
}

void
DownloadWatcher::take_line(std::string_view line)
{
  // uv: "Downloading torch (591.2MiB)", and later "Downloaded torch". pip, which fetches one file
  // at a time: "Downloading torch-2.0.1-....whl (619.9 MB)".
  static const Pattern k_start(R"(^\s*Downloading (\S+) \((\d+)[.\d]*( ?)([kKMG]i?B)\))");
  static const Pattern k_end(R"(^\s*Downloaded (\S+))");
  if (const auto start = k_start.find(line); !start.empty()) {
    const bool is_pip = !start[3].empty();
    const uint64_t bytes = bytes_of(start[2], start[4]);
    m_under_way[std::string(start[1])] = bytes;
    if (is_pip) {
      m_done = m_announced;
    }
    m_announced += bytes;
  } else if (const auto name = k_end.group(line); !name.empty()) {
    m_done += std::exchange(m_under_way[std::string(name)], 0);
  } else {
    return;
  }
  m_progress.advance(m_done, m_announced);
}

} // namespace oldflame

#include "logs/log_scan.hpp"

#include "logs/phrasing.hpp"
#include "machine/saved_text.hpp"

#include <array>

// Consoles, forums and CMake break and indent lines anywhere. So the patterns are matched against
// the log squeezed into one line, without its spaces, quotation marks and capitals.

namespace oldflame {
namespace {

constexpr size_t k_longest_quote = 400;

// 0 for a byte that is dropped.
constexpr std::array<char, 256> k_squeezed = [] {
  std::array<char, 256> table = {};
  for (char c = '!'; c <= '~'; ++c) {
    table[static_cast<uint8_t>(c)] = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  table['\\'] = '/';
  table['"'] = table['\''] = table['`'] = 0;
  return table;
}();

// Those patterns that do, or do not, start at the start of a line.
Strings
patterns_in(const ErrorRules& rules, bool anchored)
{
  Strings all;
  const auto add = [&](const Strings& patterns) {
    for (const std::string& pattern : patterns) {
      if (pattern.starts_with('^') == anchored) {
        add_once(all, pattern);
      }
    }
  };
  for (const auto& fact : rules.facts) {
    add(fact.second);
  }
  for (const Program& application : rules.applications) {
    add(application.marks);
  }
  for (const ErrorRule& rule : rules.rules) {
    add(rule.patterns);
    add(rule.also);
    add(rule.unless);
  }
  return all;
}

class Scanner
{
public:
  explicit Scanner(const ErrorRules& rules)
    : m_anywhere(patterns_in(rules, false)), m_anchored(patterns_in(rules, true)),
      m_anywhere_set(m_anywhere), m_anchored_set(m_anchored)
  {
  }

  void
  take(TextLine line)
  {
    constexpr size_t k_window = size_t{1} << 18;
    constexpr size_t k_most_lines = 8192;
    constexpr size_t k_most_machine_lines = 300;
    drop_runner_prefix(line);
    m_origins.take(line);
    const size_t start = squeeze(line);
    m_lines.push_back({start, m_text.size(), line.text.size(), line.number});
    m_text += line.text;
    const auto squeezed = std::string_view(m_squeezed).substr(start);
    if (squeezed.size() < k_longest_quote) {
      match(m_anchored_set, m_anchored, squeezed);
    }
    if (m_scan.machine_lines.size() < k_most_machine_lines && m_about_machine.is_in(line.text)) {
      add_once(m_scan.machine_lines, std::string(line.text.substr(0, k_longest_quote)));
    }
    if (m_origins.is_in_traceback(line.number) && m_exception.is_in(line.text)) {
      m_origins.end_traceback();
    }
    if (std::exchange(m_error_goes_on, false)) {
      m_scan.first_error->line.append(" ").append(trim(line.text.substr(0, k_longest_quote)));
    } else if (!m_scan.first_error && is_real_error(line.text)) {
      m_scan.first_error = {std::string(trim(line.text.substr(0, k_longest_quote))), line.number};
      m_error_goes_on = m_scan.first_error->line.ends_with(':'); // as CMake's do
    }
    if (m_text.size() > k_window || m_lines.size() > k_most_lines) {
      match_window(false);
    }
  }

  LogScan
  finish()
  {
    // A service's name may be all that tells of the application.
    m_scan.has_service_names = !m_services.empty();
    if (m_scan.has_service_names) {
      const std::string names = "; " + join(m_services, "; ");
      take({.text = names,
            .continues = true,
            .number = m_lines.back().number,
            .may_be_wrapped = false});
    }
    match_window(true);
    m_scan.origins = m_origins.finish();
    return std::move(m_scan);
  }

private:
  struct Line
  {
    size_t squeezed_start;
    size_t text_start;
    size_t text_size;
    uint64_t number;
  };

  // What Docker Compose and vLLM's workers put in front of each line would come between the words
  // of a message that has several.
  void
  drop_runner_prefix(TextLine& line)
  {
    constexpr size_t k_most_services = 8;
    const auto start = line.text.substr(0, 64);
    if (line.continues
        || !(start.starts_with('(') || contains(start, " |") || contains(start, "] "))) {
      return;
    }
    if (const auto groups = m_runner_prefix.find(line.text); !groups.empty()) {
      if (!groups[1].empty() && m_services.size() < k_most_services) {
        add_once(m_services, std::string(trim(groups[1])));
      }
      line.text.remove_prefix(groups[0].size());
    }
  }

  // Two numbers stay apart, unless a console broke one in two. Returns where the line starts.
  size_t
  squeeze(const TextLine& line)
  {
    size_t start = m_squeezed.size();
    bool is_apart = !std::exchange(m_may_be_wrapped, line.may_be_wrapped);
    for (const char c : line.text) {
      const char kept = k_squeezed[static_cast<uint8_t>(c)];
      if (kept != 0 && is_apart && is_digit(kept) && !m_squeezed.empty()
          && is_digit(m_squeezed.back())) {
        start += start == m_squeezed.size() ? 1U : 0U;
        m_squeezed += '~';
      }
      is_apart = kept == 0;
      if (kept != 0) {
        m_squeezed += kept;
      }
    }
    return start;
  }

  // A match that ends after `limit` may be cut short, and is left for the next window.
  void
  match(const PatternSet& set,
        const Strings& patterns,
        std::string_view text,
        size_t limit = SIZE_MAX)
  {
    for (const int index : set.find(text)) {
      const std::string& pattern = patterns[static_cast<size_t>(index)];
      const auto groups = m_scan.matches.contains(pattern) ? std::vector<std::string_view>()
                                                           : Pattern(pattern).find(text);
      if (groups.empty()) {
        continue;
      }
      const auto start = static_cast<size_t>(groups[0].data() - m_squeezed.data());
      if (start + groups[0].size() <= limit) {
        LogMatch& found = m_scan.matches[pattern] = quote(start, start + groups[0].size());
        Strings values(groups.begin() + 1, groups.end());
        std::erase(values, "");
        found.value = join(values, ".");
      }
    }
  }

  LogMatch
  quote(size_t start, size_t end) const
  {
    auto line = std::ranges::upper_bound(m_lines, start, {}, &Line::squeezed_start) - 1;
    LogMatch found = {"", line->number};
    found.squeezed = lines_around(start, end, 0);
    found.surroundings = lines_around(start, end, 3);
    // In a very long line, the part with the match.
    const size_t skip = start - line->squeezed_start > k_longest_quote / 2
                          ? start - line->squeezed_start - k_longest_quote / 4
                          : 0;
    for (size_t from = 0, kept = 0; line != m_lines.end() && line->squeezed_start < end;
         ++line, from = 0) {
      const auto text = std::string_view(m_text).substr(line->text_start, line->text_size);
      for (; kept < skip && from < text.size(); ++from) {
        kept += k_squeezed[static_cast<uint8_t>(text[from])] != 0 ? 1U : 0U;
      }
      found.line.append(found.line.empty() ? from > 0 ? "..." : "" : " ")
        .append(trim(text.substr(from)));
    }
    if (found.line.size() > k_longest_quote) {
      found.line.replace(k_longest_quote, std::string::npos, "...");
    }
    return found;
  }

  // The squeezed lines that this part is in, and `more` lines on each side.
  std::string
  lines_around(size_t start, size_t end, ptrdiff_t more) const
  {
    constexpr size_t k_reach = 1000;
    auto first = std::ranges::upper_bound(m_lines, start, {}, &Line::squeezed_start) - 1;
    auto after = std::ranges::lower_bound(m_lines, end, {}, &Line::squeezed_start);
    first -= std::min(more, first - m_lines.begin());
    after += std::min(more, m_lines.end() - after);
    const size_t from = std::max(first->squeezed_start, start - std::min(start, k_reach));
    const size_t to = after == m_lines.end() ? m_squeezed.size() : after->squeezed_start;
    return m_squeezed.substr(from, std::min(to, end + k_reach) - from);
  }

  // Keeps the last lines, for matches that cross into the next window.
  void
  match_window(bool is_last)
  {
    constexpr size_t k_overlap = 2048;
    if (m_lines.empty()) {
      return;
    }
    const size_t size = m_squeezed.size();
    match(m_anywhere_set, m_anywhere, m_squeezed, is_last || size < k_overlap ? size : size - 16);
    auto kept = m_lines.end() - 1;
    while (kept != m_lines.begin() && m_text.size() - kept->text_start < k_overlap
           && m_lines.end() - kept < 64) {
      --kept;
    }
    const Line first = *kept;
    m_lines.erase(m_lines.begin(), kept);
    m_squeezed.erase(0, first.squeezed_start);
    m_text.erase(0, first.text_start);
    for (Line& line : m_lines) {
      line.squeezed_start -= first.squeezed_start;
      line.text_start -= first.text_start;
    }
  }

  Strings m_anywhere;
  Strings m_anchored;
  PatternSet m_anywhere_set;
  PatternSet m_anchored_set;
  Pattern m_about_machine = Pattern(
    R"(GeForce|Tesla|Quadro|TITAN|[GR]TX|\bGT ?\d{3}|NVIDIA|(?i:driver version)|^(?:OS|Flags|PyTorch version|Python version):|Windows \[|Capability Major|MiB /)");
  Pattern m_runner_prefix = Pattern(
    R"(^(?:([a-z][a-z0-9_.-]*(?:[_-][a-z0-9]+ +|  +))\|(?: |$)|\(\w+ pid=\d+\) |ERROR \d\d-\d\d \d\d:\d\d:\d\d \S+\] )+ *)");
  Pattern m_exception = Pattern(R"(^[\w.]*(?:Error|Exception|Fail)\b)");
  OriginReader m_origins;
  Strings m_services;
  std::string m_squeezed;
  std::string m_text;
  std::vector<Line> m_lines;
  bool m_may_be_wrapped = false;
  bool m_error_goes_on = false;
  LogScan m_scan;
};

} // namespace

bool
shows_cause(const ErrorRules& rules, const LogScan& scan, std::string_view cause)
{
  const auto holds_unknown = [](const std::string& test) { return Facts().holds(test); };
  return std::ranges::any_of(rules.rules, [&](const ErrorRule& rule) {
    return rule.cause == cause && rule.card.empty() && std::ranges::all_of(rule.when, holds_unknown)
           && earliest_match(scan, rule.patterns) != nullptr
           && (rule.also.empty() || earliest_match(scan, rule.also) != nullptr)
           && earliest_match(scan, rule.unless) == nullptr;
  });
}

CauseTest::CauseTest(const Strings& patterns) : m_patterns(patterns)
{
}

Result<CauseTest>
CauseTest::load(std::string_view cause)
{
  TRY_ASSIGN(const ErrorRules rules, load_error_rules());
  Strings patterns;
  for (const ErrorRule& rule : rules.rules) {
    if (rule.cause == cause) {
      append(patterns, rule.patterns);
    }
  }
  return catching([&] { return CauseTest(patterns); });
}

bool
CauseTest::is_in(std::string_view line) const
{
  std::string squeezed;
  for (const char c : line) {
    if (const char kept = k_squeezed[static_cast<uint8_t>(c)]; kept != 0) {
      squeezed += kept;
    }
  }
  return !m_patterns.find(squeezed).empty();
}

bool
is_real_error(std::string_view line)
{
  static const Pattern k_error(
    R"(^(?:error|ERROR|Error|fatal|FATAL): |^(?:[\w.]*(?:Error|Exception)|[\w.]+\.Fail|CMake Error|nvcc fatal)\b(?:\s*[:(]| at | in |$))"
    R"(|[\d)] ?: (?:fatal |catastrophic |internal compiler )?error\b|: [^ :]+ (?:[^ :]+ )?(?:C[12]\d{3}|LNK[12]\d{3}):)"
    R"(|^[\w.+-]+ ?: (?:fatal )?error\b|undefined reference to|terminate called)"
    R"(|\b[A-Z]\w+(?:Error|Exception): |(?:CUDA|cuDNN|LLVM) (?:error|ERROR|failure)\b|!!! Exception)"
    R"(|\[(?:E|ERROR|FATAL|CRITICAL)[]:]|^(?:- )?(?:ERROR|CRITICAL)[ :]| - (?:ERROR|CRITICAL) - |^Error (?:loading|occurred|while|completing))"
    R"(|Segmentation fault|core dumped|[Ff]atal (?:Python error|exception)|^(?:Aborted|Killed|Bus error)$)"
    R"(|(?:exited|failed|finished|died) with (?:exit )?(?:code|status):? -?[1-9])");
  static const Pattern k_consequence(
    R"(CalledProcessError|subprocess-exited-with-error|^error: command |FAILED: )");
  return k_error.is_in(line) && !k_consequence.is_in(line);
}

Result<LogScan>
scan_log(const ErrorRules& rules, const Path& path)
{
  return catching([&] {
    Scanner scanner(rules);
    or_throw(read_saved_text(path, [&](const TextLine& line) { scanner.take(line); }));
    return scanner.finish();
  });
}

Result<LogScan>
scan_message(const ErrorRules& rules, std::string_view text)
{
  return catching([&] {
    Scanner scanner(rules);
    or_throw(read_pasted_text(text, [&](const TextLine& line) { scanner.take(line); }));
    return scanner.finish();
  });
}

const LogMatch*
earliest_match(const LogScan& scan, const Strings& patterns)
{
  const LogMatch* first = nullptr;
  for (const std::string& pattern : patterns) {
    const auto found = scan.matches.find(pattern);
    if (found != scan.matches.end() && (first == nullptr || found->second.number < first->number)) {
      first = &found->second;
    }
  }
  return first;
}

} // namespace oldflame

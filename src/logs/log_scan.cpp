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

Strings
patterns_in(const ErrorRules& rules)
{
  Strings all;
  const auto add = [&](const Strings& patterns) { append(all, patterns); };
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
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

// What is looked for in a whole window, to tell whether `pattern` is worth trying there: of each
// alternative the longest piece between gaps like .{0,80}, without anchors. With a gap after a
// common word, the automaton would need a new state at almost every byte.
std::string
clue_of(std::string_view pattern)
{
  static const Pattern k_token(R"(^(\\.|\[\^?\]?(?:\\.|[^]\\])*\]|.)(\{(?:\d*,)?\d\d+\}\??)?)");
  Strings clues = {""};
  std::string piece;
  const auto end_piece = [&] {
    if (piece.size() > clues.back().size()) {
      clues.back() = piece;
    }
    piece.clear();
  };
  for (int depth = 0; !pattern.empty();) {
    const auto token = k_token.find(pattern);
    pattern.remove_prefix(token.at(0).size());
    if (depth == 0 && (token[1] == "|" || !token[2].empty())) {
      end_piece();
      clues.resize(clues.size() + (token[1] == "|" ? 1 : 0));
    } else if (token[1] != "^" && token[1] != "$") {
      piece += token[0];
    }
    depth += (token[1] == "(" ? 1 : 0) - (token[1] == ")" ? 1 : 0);
  }
  end_piece();
  return join(clues, "|");
}

// Asking a regular expression about each line takes several times as long as one pass over the
// squeezed window. So that pass also looks for these, one of which is in each line that a reader of
// single lines would take.
enum Reader : uint8_t
{
  k_machine_reader,
  k_origin_reader,
  k_error_reader,
  k_readers
};
constexpr std::array<const char*, k_readers> k_reader_words = {
  R"(geforce|tesla|quadro|titan|[gr]tx|gt\d{3}|nvidia|version|os:|flags:|windows\[|capabilitymajor|mib/)",
  R"(\.py|-packages|ython|mostrecentcall|error|exception)",
  R"(error|exception|fatal|fail|critical|(c[12]|lnk[12])\d{3}:|undefinedreference|terminatecalled)"
  R"(|\[[ef][]:]|[ef]\d{4}~\d|panicked|segmentation|coredumped|aborted|killed|with(exit)?(code|status))"};

PatternSet
window_set(const Strings& patterns)
{
  Strings all(k_reader_words.begin(), k_reader_words.end());
  for (const std::string& pattern : patterns) {
    all.push_back(pattern.find_first_of("{^$") == std::string::npos ? pattern : clue_of(pattern));
  }
  return PatternSet(all);
}

class Scanner
{
public:
  explicit Scanner(const ErrorRules& rules)
    : m_patterns(patterns_in(rules)), m_window_set(window_set(m_patterns))
  {
  }

  void
  take(TextLine line)
  {
    constexpr size_t k_window = size_t{1} << 17;
    constexpr size_t k_most_lines = 8192;
    constexpr size_t k_most_repeats = 8;
    drop_runner_prefix(line);
    // A program that is stuck fills its log with one line, and only the first match counts.
    const bool is_repeat =
      !m_lines.empty() && !line.continues
      && std::string_view(m_text).substr(m_lines.back().text_start) == line.text;
    m_repeats = is_repeat ? m_repeats + 1 : 0;
    if (m_repeats > k_most_repeats) {
      return;
    }
    const size_t start = squeeze(line);
    m_lines.push_back(
      {start, m_text.size(), line.text.size(), line.number, line.continues, line.may_be_wrapped});
    m_text += line.text;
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
    bool continues;
    bool may_be_wrapped;
  };

  // What Docker Compose and vLLM's workers put in front of each line would come between the words
  // of a message that has several.
  void
  drop_runner_prefix(TextLine& line)
  {
    constexpr size_t k_most_services = 8;
    if (line.continues
        || !(line.text.starts_with('(') || line.text.starts_with("ERROR ")
             || line.text.substr(0, 64).find('|') != std::string_view::npos)) {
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
    const size_t before = m_squeezed.size();
    bool is_apart = !std::exchange(m_may_be_wrapped, line.may_be_wrapped);
    bool follows_digit = before > 0 && is_digit(m_squeezed.back());
    // One '~' stands for at least one byte that was dropped, or for the line break.
    m_squeezed.resize(before + line.text.size() + 1);
    char* end = m_squeezed.data() + before;
    for (const char c : line.text) {
      const char kept = k_squeezed[static_cast<uint8_t>(c)];
      const bool is_number = kept >= '0' && kept <= '9';
      if (is_number && is_apart && follows_digit) [[unlikely]] {
        *end++ = '~';
      }
      is_apart = kept == 0;
      follows_digit = is_apart ? follows_digit : is_number;
      *end = kept;
      end += is_apart ? 0 : 1;
    }
    m_squeezed.resize(static_cast<size_t>(end - m_squeezed.data()));
    return before + (m_squeezed[before] == '~' ? 1 : 0);
  }

  // A match that ends after `limit` may be cut short, and is left for the next window.
  bool
  keep_match(const std::string& pattern, std::string_view text, size_t limit)
  {
    const auto groups = m_compiled.try_emplace(pattern, pattern).first->second.find(text);
    if (groups.empty()) {
      return false;
    }
    const auto start = static_cast<size_t>(groups[0].data() - m_squeezed.data());
    if (start + groups[0].size() <= limit) {
      LogMatch& found = m_scan.matches[pattern] = quote(start, start + groups[0].size());
      Strings values(groups.begin() + 1, groups.end());
      std::erase(values, "");
      found.value = join(values, ".");
    }
    return true;
  }

  void
  match_single_lines(const std::string& pattern)
  {
    for (size_t index = m_read; index < m_lines.size(); ++index) {
      const size_t end =
        index + 1 < m_lines.size() ? m_lines[index + 1].squeezed_start : m_squeezed.size();
      auto text = std::string_view(m_squeezed).substr(0, end).substr(m_lines[index].squeezed_start);
      text.remove_suffix(text.ends_with('~') ? 1 : 0);
      if (text.size() < k_longest_quote && keep_match(pattern, text, SIZE_MAX)) {
        return;
      }
    }
  }

  void
  read_line(const Line& line, const std::array<bool, k_readers>& readers)
  {
    constexpr size_t k_most_machine_lines = 300;
    const auto text = std::string_view(m_text).substr(line.text_start, line.text_size);
    const auto quoted = text.substr(0, k_longest_quote);
    if (readers[k_origin_reader]) {
      m_origins.take({text, line.continues, line.number, line.may_be_wrapped});
    }
    if (readers[k_machine_reader] && m_scan.machine_lines.size() < k_most_machine_lines
        && m_about_machine.is_in(text)) {
      add_once(m_scan.machine_lines, std::string(quoted));
    }
    if (std::exchange(m_error_goes_on, false)) {
      m_scan.first_error->line.append(" ").append(trim(quoted));
    } else if (readers[k_error_reader] && !m_scan.first_error && is_real_error(text)) {
      m_scan.first_error = {std::string(trim(quoted)), line.number};
      m_error_goes_on = m_scan.first_error->line.ends_with(':'); // as CMake's do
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
    std::array<bool, k_readers> readers = {};
    for (const int found : m_window_set.find(m_squeezed)) {
      const auto index = static_cast<size_t>(found);
      if (index < k_readers) {
        readers.at(index) = true;
        continue;
      }
      const std::string& pattern = m_patterns[index - k_readers];
      if (m_scan.matches.contains(pattern)) {
        continue;
      }
      if (pattern.starts_with('^')) {
        match_single_lines(pattern);
      } else {
        keep_match(pattern, m_squeezed, is_last || size < k_overlap ? size : size - 16);
      }
    }
    for (; m_read < m_lines.size(); ++m_read) {
      read_line(m_lines[m_read], readers);
    }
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
    m_read = m_lines.size();
  }

  Strings m_patterns;
  PatternSet m_window_set; // the readers' words, then the patterns' clues
  std::map<std::string, Pattern> m_compiled;
  Pattern m_about_machine = Pattern(
    R"(GeForce|Tesla|Quadro|TITAN|[GR]TX|\bGT ?\d{3}|NVIDIA|(?i:driver version)|^(?:OS|Flags|PyTorch version|Python version):|Windows \[|Capability Major|MiB /)");
  Pattern m_runner_prefix = Pattern(
    R"(^(?:([a-z][a-z0-9_.-]*(?:[_-][a-z0-9]+ +|  +))\|(?: |$)|\(\w+ pid=\d+\) |ERROR \d\d-\d\d \d\d:\d\d:\d\d \S+\] )+ *)");
  OriginReader m_origins;
  Strings m_services;
  std::string m_squeezed;
  std::string m_text;
  std::vector<Line> m_lines;
  size_t m_repeats = 0;
  size_t m_read = 0; // how many of them were in the window before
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
    return rule.cause == cause && rule.problem.empty() && rule.card.empty()
           && std::ranges::all_of(rule.when, holds_unknown)
           && earliest_match(scan, rule.patterns) != nullptr
           && (rule.also.empty() || earliest_match(scan, rule.also) != nullptr)
           && earliest_match(scan, rule.unless) == nullptr;
  });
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
    R"(|\[[EF]\] |^[EF]\d{4} \d|^error \w|: Error response|[Aa]ssertion .*failed|panicked at)"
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

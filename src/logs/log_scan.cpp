#include "logs/log_scan.hpp"

#include "base/parallel.hpp"
#include "logs/log_window.hpp"
#include "logs/phrasing.hpp"

#include <array>
#include <deque>

namespace oldflame {
namespace {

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
    constexpr size_t k_most_repeats = 8;
    drop_runner_prefix(line);
    // A program that is stuck fills its log with one line, and only the first match counts.
    const bool is_repeat = !m_filling.lines.empty() && !line.continues
                           && m_filling.text_of(m_filling.lines.back()) == line.text;
    m_repeats = is_repeat ? m_repeats + 1 : 0;
    if (m_repeats > k_most_repeats) {
      return;
    }
    m_filling.add(line);
    if (!m_filling.is_full()) {
      return;
    }
    start_search();
    if (m_searches.size() > worker_count()) {
      finish_search(false);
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
            .number = m_filling.lines.back().number,
            .may_be_wrapped = false});
    }
    if (!m_filling.lines.empty()) {
      start_search();
    }
    while (!m_searches.empty()) {
      finish_search(m_searches.size() == 1);
    }
    m_scan.origins = m_origins.finish();
    return std::move(m_scan);
  }

private:
  struct Search
  {
    LogWindow window;
    std::future<std::vector<int>> found; // of m_window_set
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

  // A match that ends after `limit` may be cut short, and is left for the next window.
  bool
  keep_match(const LogWindow& window,
             const std::string& pattern,
             std::string_view text,
             size_t limit)
  {
    const auto groups = m_compiled.try_emplace(pattern, pattern).first->second.find(text);
    if (groups.empty()) {
      return false;
    }
    const auto start = static_cast<size_t>(groups[0].data() - window.squeezed.data());
    if (start + groups[0].size() <= limit) {
      LogMatch& found = m_scan.matches[pattern] = window.quote(start, start + groups[0].size());
      Strings values(groups.begin() + 1, groups.end());
      std::erase(values, "");
      found.value = join(values, ".");
    }
    return true;
  }

  void
  match_single_lines(const LogWindow& window, const std::string& pattern)
  {
    for (size_t index = window.first_new; index < window.lines.size(); ++index) {
      const std::string_view text = window.squeezed_line(index);
      if (text.size() < k_longest_quote && keep_match(window, pattern, text, SIZE_MAX)) {
        return;
      }
    }
  }

  void
  read_line(const TextLine& line, const std::array<bool, k_readers>& readers)
  {
    constexpr size_t k_most_machine_lines = 300;
    const auto quoted = line.text.substr(0, k_longest_quote);
    if (readers[k_origin_reader]) {
      m_origins.take(line);
    }
    if (readers[k_machine_reader] && m_scan.machine_lines.size() < k_most_machine_lines
        && m_about_machine.is_in(line.text)) {
      add_once(m_scan.machine_lines, std::string(quoted));
    }
    if (std::exchange(m_error_goes_on, false)) {
      m_scan.first_error->line.append(" ").append(trim(quoted));
    } else if (readers[k_error_reader] && !m_scan.first_error && is_real_error(line.text)) {
      m_scan.first_error = {std::string(trim(quoted)), line.number};
      m_error_goes_on = m_scan.first_error->line.ends_with(':'); // as CMake's do
    }
  }

  // The pass over a window takes as long as filling it, so other cores make it meanwhile.
  void
  start_search()
  {
    Search& search = m_searches.emplace_back(Search{m_filling.cut(), {}});
    search.found = std::async(
      std::launch::async, [this, &search] { return m_window_set.find(search.window.squeezed); });
  }

  void
  finish_search(bool is_last)
  {
    constexpr size_t k_margin = 16;
    const LogWindow& window = m_searches.front().window;
    const size_t size = window.squeezed.size();
    const size_t limit = is_last || size < LogWindow::k_overlap ? size : size - k_margin;
    std::array<bool, k_readers> readers = {};
    for (const int found : m_searches.front().found.get()) {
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
        match_single_lines(window, pattern);
      } else {
        keep_match(window, pattern, window.squeezed, limit);
      }
    }
    if (m_error_goes_on || has(readers, true)) {
      for (const LogWindow::Line& line : std::span(window.lines).subspan(window.first_new)) {
        read_line({window.text_of(line), line.continues, line.number, line.may_be_wrapped},
                  readers);
      }
    }
    m_searches.pop_front();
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
  LogWindow m_filling;
  std::deque<Search> m_searches; // the oldest first
  size_t m_repeats = 0;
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

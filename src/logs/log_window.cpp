#include "logs/log_window.hpp"

#include <array>

namespace oldflame {
namespace {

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

// Adds a line to `squeezed`. A '~' keeps two numbers apart, and stands for at least one byte that
// was dropped, or for the line break. `is_apart` is false where a console broke a line in two.
void
squeeze(std::string_view line, bool is_apart, std::string& squeezed)
{
  const size_t before = squeezed.size();
  squeezed.resize(before + line.size() + 1);
  char* const start = squeezed.data();
  char* end = start + before;
  for (const char c : line) {
    const char kept = k_squeezed[static_cast<uint8_t>(c)];
    if (kept == 0) {
      is_apart = true;
      continue;
    }
    if (is_apart && end != start && is_digit(kept) && is_digit(end[-1])) {
      *end++ = '~';
    }
    is_apart = false;
    *end++ = kept;
  }
  squeezed.resize(static_cast<size_t>(end - start));
}

// The squeezed lines that this part is in, and `more` lines on each side.
std::string
lines_around(const LogWindow& window, size_t start, size_t end, ptrdiff_t more)
{
  constexpr size_t k_reach = 1000;
  const auto& lines = window.lines;
  auto first = std::ranges::upper_bound(lines, start, {}, &LogWindow::Line::squeezed_start) - 1;
  auto after = std::ranges::lower_bound(lines, end, {}, &LogWindow::Line::squeezed_start);
  first -= std::min(more, first - lines.begin());
  after += std::min(more, lines.end() - after);
  const size_t from = std::max(first->squeezed_start, start - std::min(start, k_reach));
  const size_t to = after == lines.end() ? window.squeezed.size() : after->squeezed_start;
  return window.squeezed.substr(from, std::min(to, end + k_reach) - from);
}

} // namespace

void
LogWindow::add(const TextLine& line)
{
  const size_t before = squeezed.size();
  squeeze(line.text, lines.empty() || !lines.back().may_be_wrapped, squeezed);
  lines.push_back({.squeezed_start = before + (squeezed[before] == '~' ? 1 : 0),
                   .text_start = text.size(),
                   .text_size = line.text.size(),
                   .number = line.number,
                   .continues = line.continues,
                   .may_be_wrapped = line.may_be_wrapped});
  text += line.text;
}

bool
LogWindow::is_full() const
{
  constexpr size_t k_most_bytes = size_t{1} << 18;
  constexpr size_t k_most_lines = 8192;
  return text.size() > k_most_bytes || lines.size() > k_most_lines;
}

LogWindow
LogWindow::cut()
{
  constexpr ptrdiff_t k_most_kept_lines = 64;
  auto kept = lines.end() - 1;
  while (kept != lines.begin() && text.size() - kept->text_start < k_overlap
         && lines.end() - kept < k_most_kept_lines) {
    --kept;
  }
  LogWindow next = {.squeezed = squeezed.substr(kept->squeezed_start),
                    .text = text.substr(kept->text_start),
                    .lines = {kept, lines.end()}};
  next.first_new = next.lines.size();
  for (Line& line : next.lines) {
    line.squeezed_start -= kept->squeezed_start;
    line.text_start -= kept->text_start;
  }
  next.squeezed.reserve(squeezed.capacity());
  next.text.reserve(text.capacity());
  next.lines.reserve(lines.capacity());
  return std::exchange(*this, std::move(next));
}

std::string_view
LogWindow::text_of(const Line& line) const
{
  return std::string_view(text).substr(line.text_start, line.text_size);
}

std::string_view
LogWindow::squeezed_line(size_t index) const
{
  const size_t end = index + 1 < lines.size() ? lines[index + 1].squeezed_start : squeezed.size();
  auto line = std::string_view(squeezed).substr(0, end).substr(lines[index].squeezed_start);
  line.remove_suffix(line.ends_with('~') ? 1 : 0);
  return line;
}

LogMatch
LogWindow::quote(size_t start, size_t end) const
{
  auto line = std::ranges::upper_bound(lines, start, {}, &Line::squeezed_start) - 1;
  LogMatch found = {"", line->number};
  found.squeezed = lines_around(*this, start, end, 0);
  found.surroundings = lines_around(*this, start, end, 3);
  // In a very long line, the part with the match.
  const size_t skip = start - line->squeezed_start > k_longest_quote / 2
                        ? start - line->squeezed_start - k_longest_quote / 4
                        : 0;
  for (size_t from = 0, kept = 0; line != lines.end() && line->squeezed_start < end;
       ++line, from = 0) {
    const std::string_view whole = text_of(*line);
    for (; kept < skip && from < whole.size(); ++from) {
      kept += k_squeezed[static_cast<uint8_t>(whole[from])] != 0 ? 1U : 0U;
    }
    found.line.append(found.line.empty() ? from > 0 ? "..." : "" : " ")
      .append(trim(whole.substr(from)));
  }
  if (found.line.size() > k_longest_quote) {
    found.line.replace(k_longest_quote, std::string::npos, "...");
  }
  return found;
}

} // namespace oldflame

#pragma once

#include "logs/log_scan.hpp"
#include "machine/saved_text.hpp"

namespace oldflame {

constexpr size_t k_longest_quote = 400;

// A stretch of a log. Consoles, forums and CMake break and indent lines anywhere, so patterns are
// matched against it squeezed into one line, without its spaces, quotation marks and capitals.
struct LogWindow
{
  struct Line
  {
    size_t squeezed_start;
    size_t text_start;
    size_t text_size;
    uint64_t number;
    bool continues;
    bool may_be_wrapped;
  };

  static constexpr size_t k_overlap = 2048;

  std::string squeezed = {};
  std::string text = {};
  std::vector<Line> lines = {};
  size_t first_new = 0; // the lines before it were in the window before

  void add(const TextLine& line);
  bool is_full() const;

  // Gives all of it away but for a copy of the last lines, for matches that cross into the next.
  LogWindow cut();

  std::string_view text_of(const Line& line) const;
  std::string_view squeezed_line(size_t index) const;

  // The lines that this part of `squeezed` came from.
  LogMatch quote(size_t start, size_t end) const;
};

} // namespace oldflame

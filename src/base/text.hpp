#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oldflame {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);

// ASCII only; other bytes are kept.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

inline bool
is_digit(char c)
{
  return c >= '0' && c <= '9';
}

bool is_alnum(char c);
bool contains(std::string_view text, std::string_view part);

// Every field between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

// The non-empty runs between any of `separators`.
std::vector<std::string_view> tokens(std::string_view text,
                                     std::string_view separators = " \t\r\n");

// The non-empty lines, whatever their line ending.
std::vector<std::string_view> lines(std::string_view text);

std::string join(const Strings& parts, std::string_view separator);

// "a", "a or b", "a, b or c".
std::string join_prose(const Strings& parts, std::string_view conjunction);

// The whole of `text` as an unsigned number, or nothing.
std::optional<uint64_t> parse_number(std::string_view text, int base = 10);

// "1 container", "2 containers".
std::string count_of(uint64_t count, std::string_view noun);

// Decimal units: "620 MB", "4.3 GB".
std::string human_size(uint64_t bytes);

// `text` with control characters other than line feeds replaced, so that a foreign file name or
// log line cannot drive the terminal.
std::string printable(std::string_view text);

// Whether all of `text` fits `pattern`, in which '*' stands for any run of characters.
bool matches_glob(std::string_view text, std::string_view pattern);

size_t edit_distance(std::string_view a, std::string_view b);

template <typename Range, typename T>
bool
has(const Range& range, const T& value)
{
  return std::find(range.begin(), range.end(), value) != range.end();
}

template <typename T>
void
add_once(std::vector<T>& list, T value)
{
  if (!has(list, value)) {
    list.push_back(std::move(value));
  }
}

template <typename T>
void
append(std::vector<T>& list, const std::vector<T>& more)
{
  list.insert(list.end(), more.begin(), more.end());
}

} // namespace oldflame

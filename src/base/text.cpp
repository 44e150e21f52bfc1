#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <numeric>

namespace oldflame {

std::string_view
trim(std::string_view text)
{
  constexpr std::string_view k_space = " \t\r\n";
  const size_t first = text.find_first_not_of(k_space);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(k_space) - first + 1);
}

std::string
to_lower(std::string_view text)
{
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') {
      c = static_cast<char>(c - 'A' + 'a');
    }
  }
  return lower;
}

std::string
to_upper(std::string_view text)
{
  std::string upper(text);
  std::ranges::transform(upper, upper.begin(), [](char c) {
    return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  });
  return upper;
}

std::string
replace_all(std::string_view text, std::string_view from, std::string_view to)
{
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

bool
is_alnum(char c)
{
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool
contains(std::string_view text, std::string_view part)
{
  return text.find(part) != std::string_view::npos;
}

std::vector<std::string_view>
split(std::string_view text, char separator)
{
  std::vector<std::string_view> fields;
  for (size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    fields.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  fields.push_back(text);
  return fields;
}

std::vector<std::string_view>
tokens(std::string_view text, std::string_view separators)
{
  std::vector<std::string_view> found;
  size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const size_t end = text.find_first_of(separators, start);
    found.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return found;
}

std::vector<std::string_view>
lines(std::string_view text)
{
  return tokens(text, "\r\n");
}

std::string
join(const Strings& parts, std::string_view separator)
{
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string
join_prose(const Strings& parts, std::string_view conjunction)
{
  if (parts.size() < 2) {
    return join(parts, "");
  }
  return fmt::format(
    "{} {} {}", join(Strings(parts.begin(), parts.end() - 1), ", "), conjunction, parts.back());
}

std::optional<uint64_t>
parse_number(std::string_view text, int base)
{
  uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value, base);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    return std::nullopt;
  }
  return value;
}

std::string
count_of(uint64_t count, std::string_view noun)
{
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string
human_size(uint64_t bytes)
{
  const auto value = static_cast<double>(bytes);
  if (value >= 999.5e6) {
    return fmt::format("{:.1f} GB", value / 1e9);
  }
  if (value >= 999.5e3) {
    return fmt::format("{:.0f} MB", value / 1e6);
  }
  return bytes >= 1000 ? fmt::format("{:.0f} kB", value / 1e3) : fmt::format("{} B", bytes);
}

std::string
printable(std::string_view text)
{
  std::string safe(text);
  for (char& c : safe) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < 0x20 && c != '\n' && c != '\t') || byte == 0x7f) {
      c = '?';
    }
  }
  return safe;
}

bool
matches_glob(std::string_view text, std::string_view pattern)
{
  const auto parts = split(pattern, '*');
  if (parts.size() == 1) {
    return text == pattern;
  }
  if (!text.starts_with(parts.front())) {
    return false;
  }
  text.remove_prefix(parts.front().size());
  for (size_t i = 1; i + 1 < parts.size(); ++i) {
    const size_t at = text.find(parts[i]);
    if (at == std::string_view::npos) {
      return false;
    }
    text.remove_prefix(at + parts[i].size());
  }
  return text.ends_with(parts.back());
}

size_t
edit_distance(std::string_view a, std::string_view b)
{
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

} // namespace oldflame

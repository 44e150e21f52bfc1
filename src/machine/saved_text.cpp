#include "machine/saved_text.hpp"

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/pattern.hpp"

#include <cstring>

namespace oldflame {
namespace {

// What forums, loggers, CI, Docker, MSBuild and the kernel put in front of a line.
const char* const k_line_prefix =
  R"(^(?:[ \t>]|\xa0|\xef\xbb\xbf|&gt;|NVRM:|\[rank\d+\]:|\d+>)"
  R"(|\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?(?: \|)?)"
  R"(|\[?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?|\[ *\d+\.\d+\]|#\d+ \d+\.\d+ )"
  R"(|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S+ [^ :]+:)+)";

// A terminal's colour and cursor codes (ESC [ ... letter), its titles and links (ESC ] ... BEL or
// ESC \), and its other escapes.
const char* const k_terminal_escape =
  R"(\x1b(?:[\[(][^@-\xff\x1b]*[@-\xff]?|\][^\a\x1b]*\a?|[^\x1b])?)";

class LineSplitter
{
public:
  explicit LineSplitter(const TakeLine& take) : m_take(take)
  {
  }

  void
  feed(std::string_view text)
  {
    while (!text.empty()) {
      const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
      std::string_view line = text.substr(0, end - 1);
      line.remove_suffix(line.ends_with('\r') ? 1 : 0);
      if (m_line.empty() && text[end - 1] == '\n' && is_plain(line)) {
        pass_on(line, false);
        ++m_number;
      } else {
        gather(text.substr(0, end));
      }
      text.remove_prefix(end);
    }
  }

  void
  finish_line(bool goes_on)
  {
    remove_escapes();
    pass_on(m_line, goes_on);
    m_line.clear();
  }

private:
  static constexpr size_t k_longest = 4096;

  // Whether it is all printable ASCII, as most lines are. Those need no copy.
  static bool
  is_plain(std::string_view line)
  {
    constexpr uint64_t k_each = 0x0101'0101'0101'0101;
    uint64_t odd = 0; // the top bit of a byte is set by one from 0x80 on, or below a space
    for (size_t at = 0; at < line.size() && line.size() >= 8; at += 8) {
      uint64_t bytes = 0;
      std::memcpy(&bytes, line.data() + std::min(at, line.size() - 8), 8);
      odd |= bytes | (bytes - k_each * ' ');
    }
    return (odd & k_each * 0x80) == 0 && line.size() >= 8 && line.size() < k_longest;
  }

  void
  gather(std::string_view text)
  {
    for (const char c : text) {
      if (c == '\n' || c == '\r') {
        finish_line(false);
        m_number += c == '\n' ? 1 : 0;
      } else if (c == '\xa0' && m_line.ends_with('\xc2')) { // a web page's no-break space
        m_line.back() = ' ';
      } else if (c != '\0') { // a crash leaves runs of zeros in a log
        m_line += c;
        if (m_line.size() == k_longest) {
          finish_line(true);
        }
      }
    }
  }

  // Each prefix but indentation has one of these marks early on, and most lines have none.
  static bool
  may_have_prefix(std::string_view line)
  {
    constexpr size_t k_reach = 16;
    const auto is_mark = [](char c) {
      return c == ':' || c == '>' || c == '.' || c == ';' || static_cast<int8_t>(c) < 0;
    };
    return std::ranges::any_of(line.substr(0, k_reach), is_mark)
           && (line[0] < 'a' || line[0] > 'z');
  }

  void
  pass_on(std::string_view line, bool goes_on)
  {
    constexpr size_t k_narrowest_console = 40;
    if (line.empty()) {
      m_is_continuation = m_is_continuation && goes_on;
      return;
    }
    std::string_view text = line;
    while (!m_is_continuation && (text.starts_with(' ') || text.starts_with('\t'))) {
      text.remove_prefix(1);
    }
    if (!m_is_continuation && may_have_prefix(text)) {
      if (const auto prefix = m_prefix.find(text); !prefix.empty()) {
        text.remove_prefix(prefix[0].size());
      }
    }
    m_widest = std::max({m_widest, line.size(), k_narrowest_console});
    m_take({.text = text,
            .continues = m_is_continuation,
            .number = m_number,
            .may_be_wrapped = goes_on || line.size() == m_widest});
    m_is_continuation = goes_on;
  }

  void
  remove_escapes()
  {
    for (size_t at = m_line.find('\x1b'); at != std::string::npos; at = m_line.find('\x1b', at)) {
      m_line.erase(at, m_escape.find(std::string_view(m_line).substr(at)).at(0).size());
    }
  }

  const TakeLine& m_take;
  Pattern m_prefix = Pattern(k_line_prefix);
  Pattern m_escape = Pattern(std::string("^") + k_terminal_escape);
  std::string m_line;
  uint64_t m_number = 1;
  size_t m_widest = 0;
  bool m_is_continuation = false;
};

// By the signatures of what people send in place of text.
bool
is_other_format(std::string_view start)
{
  static const Pattern k_signature(
    R"(^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a|(?s:RIFF....WEBP|BM....\x00{4}|....ftyp)|%PDF|PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!\x1a)"
    R"(|\xfd7zXZ|\x28\xb5\x2f\xfd|\xd0\xcf\x11\xe0|\x7fELF|MZ[^\n]?\x00))");
  return k_signature.is_in(start);
}

// Whether UTF-16 text ends between the two halves of a character.
bool
ends_mid_character(std::string_view text, Encoding encoding)
{
  if (encoding == Encoding::utf8 || text.size() < 2) {
    return false;
  }
  const char high = text[text.size() - (encoding == Encoding::utf16_big ? 2 : 1)];
  return (static_cast<uint8_t>(high) & 0xfc) == 0xd8;
}

} // namespace

Result<>
read_saved_text(const Path& path, const TakeLine& take)
{
  if (is_folder(path)) {
    return bad_input("{} is a folder, not a text file", path);
  }
  const std::string subject = path == "-" ? "the input" : to_text(path);
  TRY_ASSIGN(File file, path == "-" ? File::standard_input() : File::open(path));
  LineSplitter splitter(take);
  Buffer block(size_t{1} << 18);
  size_t kept = 0; // at the start of the block, from the one before
  std::optional<Encoding> encoding;
  for (;;) {
    TRY_ASSIGN(const size_t got, file.read_next(MutableBytes(block).subspan(kept)));
    const bool is_last = kept + got < block.size();
    std::string_view raw = as_text(block).substr(0, kept + got);
    if (!encoding && is_other_format(raw)) {
      return bad_input("{} is not text. If it is a picture or an archive, save the messages "
                       "themselves as a text file.",
                       subject);
    }
    if (!encoding) {
      encoding = take_byte_order_mark(raw);
    }
    kept = ends_mid_character(raw, *encoding) ? 2 : 0;
    raw.remove_suffix(kept);
    const auto text = decode_text(raw, *encoding);
    if (!text) {
      return with_context(subject, text.error());
    }
    splitter.feed(*text);
    if (is_last) {
      splitter.finish_line(false);
      return {};
    }
    std::ranges::copy(Bytes(block).last(kept), block.begin());
  }
}

Result<>
read_pasted_text(std::string_view text, const TakeLine& take)
{
  LineSplitter splitter(take);
  splitter.feed(text);
  splitter.finish_line(false);
  return {};
}

} // namespace oldflame

#include "base/url.hpp"

#include "base/pattern.hpp"
#include "base/system.hpp"

#define URI_NO_UNICODE
#include <uriparser/Uri.h>

namespace oldflame {
namespace {

struct ParsedUri
{
  UriUriA uri = {};

  ParsedUri() = default;
  ParsedUri(const ParsedUri&) = delete;
  ParsedUri& operator=(const ParsedUri&) = delete;

  ~ParsedUri()
  {
    uriFreeUriMembersA(&uri);
  }

  // `text` must outlive this object.
  bool
  parse(const std::string& text)
  {
    return uriParseSingleUriA(&uri, text.c_str(), nullptr) == URI_SUCCESS;
  }
};

std::string_view
range_text(const UriTextRangeA& range)
{
  return {range.first, static_cast<size_t>(range.afterLast - range.first)};
}

// Runs one of uriparser's functions that write a C string of at most `room` characters.
template <typename Write>
std::string
written_by(size_t room, const Write& write)
{
  std::string buffer(room + 1, '\0');
  write(buffer.data());
  buffer.resize(buffer.find('\0'));
  return buffer;
}

// The secret is the first group of a match, or else its last.
std::string
with_hidden(std::string_view text, const Pattern& pattern)
{
  std::string hidden;
  for (auto match = pattern.find(text); !match.empty(); match = pattern.find(text)) {
    const std::string_view secret = match[1].data() != nullptr ? match[1] : match.back();
    const auto start = static_cast<size_t>(secret.data() - text.data());
    hidden.append(text.substr(0, start)).append("****");
    text.remove_prefix(start + secret.size());
  }
  return hidden.append(text);
}

} // namespace

bool
is_web_address(std::string_view text)
{
  const std::string start = to_lower(text.substr(0, 8));
  return start.starts_with("http://") || start.starts_with("https://");
}

std::string
without_passwords(std::string_view text)
{
  if (!contains(text, "://")) {
    return std::string(text);
  }
  // People paste passwords unencoded, so this cannot be left to a strict parser. The secret is
  // what follows "USER:", unless that is a port and a path; or a token that stands alone.
  static const Pattern k_login(
    R"(://(?:[^\s/:]*:([^\s/]*|\d*[^\s\d/][^\s]*|/[^\s]*)|([^\s/:]+))@)");
  static const Pattern k_in_query(
    R"((?i)[?&][\w.-]*(?:token|key|secret|password|passwd|auth|sig|signature|credential)=([^\s&#'"`)]+))");
  return with_hidden(with_hidden(text, k_login), k_in_query);
}

Result<std::string>
resolve_url(const std::string& base, const std::string& link)
{
  ParsedUri page;
  ParsedUri relative;
  ParsedUri whole;
  if (!page.parse(base) || !relative.parse(link)
      || uriAddBaseUriA(&whole.uri, &relative.uri, &page.uri) != URI_SUCCESS) {
    return bad_input("the link {} of {} is not a valid address", link, base);
  }
  const bool is_same_server = range_text(whole.uri.scheme) == range_text(page.uri.scheme)
                              && range_text(whole.uri.hostText) == range_text(page.uri.hostText)
                              && range_text(whole.uri.portText) == range_text(page.uri.portText);
  if (is_same_server && whole.uri.userInfo.first == nullptr) {
    whole.uri.userInfo = page.uri.userInfo;
  }
  int length = 0;
  uriToStringCharsRequiredA(&whole.uri, &length);
  return written_by(static_cast<size_t>(length),
                    [&](char* buffer) { uriToStringA(buffer, &whole.uri, length + 1, nullptr); });
}

std::string
encode_url_path(std::string_view path)
{
  const std::string whole(path);
  const std::string encoded = written_by(3 * whole.size(), [&](char* buffer) {
    uriEscapeA(whole.c_str(), buffer, URI_FALSE, URI_FALSE);
  });
  return replace_all(encoded, "%2F", "/");
}

std::string
decode_url_text(std::string_view text)
{
  return written_by(text.size(), [&](char* buffer) {
    text.copy(buffer, text.size());
    uriUnescapeInPlaceA(buffer);
  });
}

std::string
url_file_name(std::string_view url)
{
  return decode_url_text(base_name(url.substr(0, url.find_first_of("?#"))));
}

std::string
file_url(const Path& absolute)
{
  const std::string text = to_text(absolute);
  const auto convert =
    host_os() == Os::windows ? uriWindowsFilenameToUriStringA : uriUnixFilenameToUriStringA;
  return written_by(8 + 3 * text.size(), [&](char* buffer) { convert(text.c_str(), buffer); });
}

std::optional<Path>
path_of_file_url(const std::string& url)
{
  if (!url.starts_with("file:")) {
    return std::nullopt;
  }
  const auto convert =
    host_os() == Os::windows ? uriUriStringToWindowsFilenameA : uriUriStringToUnixFilenameA;
  return to_path(written_by(url.size(), [&](char* buffer) { convert(url.c_str(), buffer); }));
}

} // namespace oldflame

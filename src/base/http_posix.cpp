#include "base/http.hpp"

#include "base/system.hpp"

#include <curl/curl.h>

#include <array>
#include <memory>

// The system's own libcurl is loaded when it is needed. It knows where that system keeps its
// certificates, which a copy linked into this program would not.

namespace oldflame {
namespace {

// libcurl's header marks these as deprecated, but the oldest supported systems lack their
// successors. The values are those of the names without "k_".
constexpr auto k_curlinfo_content_length_download = static_cast<CURLINFO>(CURLINFO_DOUBLE + 15);
constexpr auto k_curlopt_redir_protocols = static_cast<CURLoption>(CURLOPTTYPE_LONG + 182);
constexpr auto k_curlopt_progressfunction = static_cast<CURLoption>(CURLOPTTYPE_FUNCTIONPOINT + 56);

using TakeBody = std::function<Result<>(const HttpReply&, Bytes)>;

struct Transfer
{
  CURL* handle;
  CURLcode (*get_info)(CURL*, CURLINFO, ...);
  const TakeBody& take;
  Result<> taken = {};

  HttpReply
  reply() const
  {
    long status = 0;
    double length = -1;
    get_info(handle, CURLINFO_RESPONSE_CODE, &status);
    get_info(handle, k_curlinfo_content_length_download, &length);
    return {static_cast<int>(status),
            length < 0 ? std::nullopt : std::optional(static_cast<uint64_t>(length))};
  }
};

size_t
on_body(char* data, size_t /*one*/, size_t size, void* state)
{
  Transfer& transfer = *static_cast<Transfer*>(state);
  transfer.taken = transfer.take(transfer.reply(), as_bytes({data, size}));
  return transfer.taken ? size : 0;
}

int
on_tick(void* /*state*/, double /*a*/, double /*b*/, double /*c*/, double /*d*/)
{
  return check_interrupt() ? 0 : 1;
}

// Older versions must be started before several threads use them.
Result<SharedLibrary>
load_curl()
{
  auto curl = SharedLibrary::load("libcurl.so.4");
  if (!curl) {
    curl = SharedLibrary::load("libcurl-gnutls.so.4");
  }
  if (curl) {
    curl->find<CURLcode(long)>("curl_global_init")(CURL_GLOBAL_DEFAULT);
  }
  return curl;
}

// With no `take`, it asks for the head alone.
Result<HttpReply>
http_request(const std::string& url, uint64_t offset, const TakeBody& take)
{
  static const Result<SharedLibrary> k_curl = load_curl();
  if (!k_curl) {
    return failure("downloading needs libcurl; install your distribution's curl package");
  }
  const auto set = k_curl->find<CURLcode(CURL*, CURLoption, ...)>("curl_easy_setopt");
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(
    k_curl->find<CURL*()>("curl_easy_init")(), k_curl->find<void(CURL*)>("curl_easy_cleanup"));
  CURL* const handle = owner.get();
  Transfer transfer = {
    handle, k_curl->find<CURLcode(CURL*, CURLINFO, ...)>("curl_easy_getinfo"), take};
  std::array<char, CURL_ERROR_SIZE> reason = {};
  const std::string range = fmt::format("{}-", offset);
  set(handle, CURLOPT_URL, url.c_str());
  set(handle, CURLOPT_NOBODY, take ? 0L : 1L);
  set(handle, CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
  set(handle, CURLOPT_RANGE, offset > 0 ? range.c_str() : nullptr);
  set(handle, CURLOPT_USERAGENT, "oldflame/" OLDFLAME_VERSION);
  set(handle, CURLOPT_FOLLOWLOCATION, 1L);
  set(handle, CURLOPT_MAXREDIRS, 10L);
  set(handle,
      k_curlopt_redir_protocols,
      long{url.starts_with("https:") ? CURLPROTO_HTTPS : CURLPROTO_HTTPS | CURLPROTO_HTTP});
  set(handle, CURLOPT_CONNECTTIMEOUT, 30L);
  set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(handle, CURLOPT_LOW_SPEED_TIME, 60L);
  set(handle, CURLOPT_NOSIGNAL, 1L);
  set(handle, CURLOPT_NOPROGRESS, 0L);
  set(handle, k_curlopt_progressfunction, on_tick);
  set(handle, CURLOPT_WRITEFUNCTION, on_body);
  set(handle, CURLOPT_WRITEDATA, &transfer);
  set(handle, CURLOPT_ERRORBUFFER, reason.data());
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const std::string file = environment_variable(variable); !file.empty()) {
      set(handle, CURLOPT_CAINFO, file.c_str());
    }
  }
  const CURLcode code = k_curl->find<CURLcode(CURL*)>("curl_easy_perform")(handle);
  TRY(check_interrupt());
  TRY(transfer.taken);
  if (code != CURLE_OK) {
    return failure("{}", reason.data());
  }
  return transfer.reply();
}

} // namespace

Result<HttpReply>
http_get(const std::string& url, uint64_t offset, const TakeBody& take)
{
  return http_request(url, offset, take);
}

Result<HttpReply>
http_head(const std::string& url)
{
  return http_request(url, 0, nullptr);
}

} // namespace oldflame

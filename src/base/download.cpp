#include "base/download.hpp"

#include "base/files.hpp"
#include "base/http.hpp"
#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "base/system.hpp"

namespace oldflame {
namespace {

constexpr int k_http_whole = 200;
constexpr int k_http_partial = 206;
constexpr int k_http_forbidden = 403; // what Amazon S3 answers for a missing file
constexpr int k_http_not_found = 404;
constexpr int k_http_past_the_end = 416;

Path
noted_hash_of(const Path& file)
{
  return to_path(to_text(file) + ".sha256");
}

Result<>
require_room_for(const Path& file, uint64_t bytes)
{
  TRY_ASSIGN(const Volume volume, volume_for(file));
  if (bytes > volume.free_bytes) {
    return failure("the disk of {} has {} free, and {} is needed. Make room, or name a folder on "
                   "another disk in OLDFLAME_CACHE.",
                   file.parent_path(),
                   human_size(volume.free_bytes),
                   human_size(bytes));
  }
  return {};
}

// One request for the rest of the file.
Result<>
fetch_rest(const std::string& url, const Path& part, Progress& progress)
{
  uint64_t start = file_status(part).size;
  uint64_t end = start;
  std::optional<File> file;
  TRY_ASSIGN(const HttpReply reply,
             http_get(url, start, [&](const HttpReply& head, Bytes piece) -> Result<> {
               if (head.status != k_http_whole && head.status != k_http_partial) {
                 return {};
               }
               if (!file) {
                 TRY(require_room_for(part, head.length.value_or(0)));
                 // A server that cannot resume sends it all.
                 start = end = head.status == k_http_partial ? start : 0;
                 TRY_ASSIGN(file,
                            File::open(part, start > 0 ? File::Mode::update : File::Mode::create));
               }
               TRY(file->write_at(std::exchange(end, end + piece.size()), piece));
               if (head.length) {
                 progress.advance(end, start + *head.length);
               }
               return {};
             }));
  if (!file && (reply.status != k_http_past_the_end || start == 0)) {
    return failure("the server answered with status {} and no file", reply.status);
  }
  return file ? file->sync() : Result<>();
}

} // namespace

Result<>
download(const std::string& url, std::string sha256, const Path& file, Progress& progress)
{
  const Path part = to_path(to_text(file) + ".part");
  const Path record = noted_hash_of(file);
  const bool is_published = !sha256.empty();
  if (!is_published && is_file(record)) {
    TRY_ASSIGN(const std::string noted, read_file(record));
    sha256 = trim(noted);
  }
  if (is_file(file) && sha256_of_file(file).map(to_hex) == sha256) {
    return {};
  }
  TRY(make_directories(file.parent_path()));
  static const Pattern k_host("//(?:[^/]*@)?([^/?#]*)");
  progress.say(fmt::format("{} {} from {}",
                           is_file(part) ? "Going on with" : "Downloading",
                           file.filename(),
                           k_host.group(url)));
  // It is tried again for as long as each try gets further. A server that cannot resume starts
  // over, and so gets a second chance to pass the place where it stopped.
  uint64_t furthest = file_status(part).size;
  bool has_second_chance = true;
  while (true) {
    const auto fetched = fetch_rest(url, part, progress);
    if (fetched) {
      break;
    }
    TRY(check_interrupt());
    const uint64_t reached = file_status(part).size;
    if (reached <= furthest && (reached == 0 || !std::exchange(has_second_chance, false))) {
      return failure("cannot download {}: {}", url, fetched.error().message);
    }
    furthest = std::max(furthest, reached);
  }
  TRY_ASSIGN(const std::string actual, sha256_of_file(part).map(to_hex));
  if (sha256.empty()) {
    progress.say(fmt::format(
      "No hash of this file is known, so it cannot be checked. Its SHA-256 is {}.", actual));
  } else if (actual != sha256) {
    best_effort(remove_entry(part));
    return failure("{} is not the expected file: its SHA-256 is {}, and {} is {}. It was deleted.",
                   url,
                   actual,
                   is_published ? "the published one" : fmt::format("the one in {}", record),
                   sha256);
  }
  return rename_file(part, file);
}

Result<>
remember_download(const Path& file)
{
  TRY_ASSIGN(const Digest digest, sha256_of_file(file));
  return write_file(noted_hash_of(file), to_hex(digest) + "\n");
}

Result<>
forget_download(const Path& file)
{
  TRY(remove_entry(file));
  return remove_entry(noted_hash_of(file));
}

std::optional<uint64_t>
size_of_download(const std::string& url)
{
  const auto reply = http_head(url);
  if (!reply || reply->status != k_http_whole) {
    return std::nullopt;
  }
  return reply->length;
}

Result<std::string>
fetch_page(const std::string& url)
{
  constexpr size_t k_longest = size_t{16} << 20;
  std::string page;
  const auto reply = http_get(url, 0, [&](const HttpReply& /*head*/, Bytes piece) -> Result<> {
    page += as_text(piece);
    return page.size() > k_longest ? failure("it is over {}", human_size(k_longest)) : Result<>();
  });
  if (!reply) {
    return failure("cannot read {}: {}", url, reply.error().message);
  }
  const bool is_missing = reply->status == k_http_not_found
                          || (reply->status == k_http_forbidden && contains(page, "AccessDenied"));
  if (is_missing) {
    return "";
  }
  if (reply->status != k_http_whole) {
    return failure("cannot read {}: the server answered with status {}", url, reply->status);
  }
  return page;
}

} // namespace oldflame

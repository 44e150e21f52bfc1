#include "index/given_wheels.hpp"

#include "base/download.hpp"
#include "base/files.hpp"
#include "index/index.hpp"

namespace oldflame {
namespace {

Path
file_at(const std::string& place)
{
  return absolute_path(path_of_file_url(place).value_or(user_path(place)));
}

std::string
name_at(std::string_view place)
{
  return is_web_address(place) ? url_file_name(place)
                               : to_text(file_at(std::string(place)).filename());
}

// A file that has changed since is another wheel.
Path
folder_for(const Strings& places)
{
  std::string key;
  for (const std::string& place : places) {
    if (is_web_address(place)) {
      key += without_passwords(place) + "\n";
    } else {
      const FileStatus status = file_status(file_at(place));
      key += fmt::format("{} {} {}\n", file_at(place), status.size, status.modified);
    }
  }
  return cache_directory() / "wheels" / ("given-" + to_hex(sha256_of(as_bytes(key))).substr(0, 16));
}

Result<>
bring(const std::string& place, const Path& folder, Progress& progress)
{
  const auto name = WheelName::parse(name_at(place));
  if (!name) {
    return bad_input(
      "{} is not named as a wheel is, such as torch-2.0.1-cp311-cp311-win_amd64.whl. "
      "Give it back the name that it was published with.",
      without_passwords(place));
  }
  const Path file = folder / to_path(name->file_name());
  if (is_file(file)) {
    return {};
  }
  if (is_web_address(place)) {
    constexpr std::string_view k_hash = "#sha256=";
    const size_t hash = place.find(k_hash);
    TRY(make_directories(folder));
    return download(place.substr(0, hash),
                    hash == std::string::npos ? "" : place.substr(hash + k_hash.size()),
                    file,
                    progress);
  }
  if (!is_file(file_at(place))) {
    return bad_input("there is no file at {}", file_at(place));
  }
  TRY(make_directories(folder));
  return link_or_copy(real_path(file_at(place)), file);
}

} // namespace

bool
names_a_wheel(std::string_view place)
{
  return to_lower(name_at(place)).ends_with(".whl");
}

Result<Catalog>
with_given_wheels(Catalog catalog, const Strings& places, Progress& progress)
{
  const Path folder = folder_for(places);
  for (const std::string& place : places) {
    TRY(bring(place, folder, progress));
  }
  TRY_ASSIGN(const IndexUpdate read, update_index(catalog, folder, "", progress));
  if (!read.left_out.empty()) {
    const auto& [name, reason] = read.left_out.front();
    TRY(remove_tree(folder));
    return bad_input("{} cannot be used: {}", name, reason);
  }
  const size_t known = catalog.binaries.size();
  catalog = with_index(std::move(catalog), to_text(folder), read.wheels);
  if (catalog.binaries.size() == known) {
    return bad_input("{} is no PyTorch for one system, Python and CUDA that oldflame knows. This "
                     "shows what it holds:\n    oldflame inspect FILE",
                     name_at(places.front()));
  }
  return catalog;
}

} // namespace oldflame

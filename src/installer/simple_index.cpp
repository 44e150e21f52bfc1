#include "installer/simple_index.hpp"

#include "base/download.hpp"
#include "base/embedded.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"
#include "base/temporary_folder.hpp"

namespace oldflame {
namespace {

bool
suits_platform(std::string_view tag, bool is_windows)
{
  if (tag == "any") {
    return true;
  }
  if (is_windows) {
    return tag == "win_amd64";
  }
  return tag.ends_with("_x86_64") && (tag.starts_with("manylinux") || tag.starts_with("linux"));
}

bool
suits_python(const WheelLink& link, const Interpreter& python)
{
  const auto tags = split(link.name.tags, '-');                    // Python, ABI, platform
  const std::string_view own_abi = split(python.tag, '-').front(); // "cp311", or "cp313t"
  const auto own_platform = [&](std::string_view tag) {
    return suits_platform(tag, contains(python.tag, "-win"));
  };
  if (tags.size() != 3 || std::ranges::none_of(split(tags[2], '.'), own_platform)) {
    return false;
  }
  if (const auto spec = VersionSpec::parse(link.requires_python);
      spec && !spec->allows(python.full_version)) {
    return false;
  }
  if (tags[1] == "abi3") {
    return link.name.python() <= python.version && !own_abi.ends_with('t');
  }
  if (tags[1] == "none") {
    return has(split(tags[0], '.'), "py3") || link.name.python() == python.version;
  }
  return tags[1] == own_abi || tags[1] == std::string(own_abi) + "m";
}

// What an index would say beside its link. A damaged file is left for whoever uses it to report.
std::string
requires_python_of(const Path& file)
{
  const auto field = catching([&] {
    ZipArchive wheel(file);
    const ZipMember* metadata = wheel.find(dist_info_of(wheel) + "METADATA");
    return metadata_field(metadata != nullptr ? wheel.read_text(*metadata) : "", "requires-python");
  });
  return field.value_or("");
}

} // namespace

Path
folder_named(const std::string& location)
{
  return path_of_file_url(location).value_or(to_path(location));
}

Result<std::vector<FileLink>>
links_at(const std::string& address, const Interpreter& python)
{
  TRY_ASSIGN(const std::string page, fetch_page(address));
  if (page.empty()) {
    return std::vector<FileLink>();
  }
  TRY_ASSIGN(const TemporaryFolder work, TemporaryFolder::create());
  const Path file = work.path() / "page";
  TRY(write_file(file, page));
  const std::string script(embedded_file("src/installer/page_links.py"));
  TRY(run_checked(python_command(python.executable, {"-B", "-S", "-c", script, to_text(file)}),
                  fmt::format("cannot read {}: Python", address)));
  TRY_ASSIGN(const std::string answer, read_file(file));
  return read_json(answer, [&](const Json& json) {
    static const Pattern k_hash("#sha256=([0-9a-f]{64})");
    const std::string base = resolve_url(address, json.at("base")).value_or(address);
    std::vector<FileLink> links;
    for (const Json& link : json.at("links")) {
      const std::string href = link.at("href");
      const auto url = resolve_url(base, href.substr(0, href.find('#')));
      if (url && is_web_address(*url)) {
        links.push_back({.location = *url,
                         .sha256 = std::string(k_hash.group(href)),
                         .requires_python = link.at("python")});
      }
    }
    return links;
  });
}

Result<std::vector<WheelLink>>
wheels_at(const std::string& location, const std::string& package, const Interpreter& python)
{
  std::vector<WheelLink> links;
  if (is_web_address(location)) {
    TRY_ASSIGN(const auto files, links_at(location, python));
    for (const FileLink& file : files) {
      const auto name = WheelName::parse(url_file_name(file.location));
      if (name && stays_inside(name->file_name())
          && base_name(name->file_name()) == name->file_name()) {
        links.push_back({file.location, *name, file.sha256, file.requires_python});
      }
    }
  } else if (const Path folder = folder_named(location); is_folder(folder)) {
    TRY_ASSIGN(const auto entries, read_directory(folder));
    for (const auto& entry : entries) {
      const auto name = WheelName::parse(entry.name);
      if (name && normal_name(name->package) == package) {
        const Path file = folder / to_path(entry.name);
        links.push_back(
          {.location = to_text(file), .name = *name, .requires_python = requires_python_of(file)});
      }
    }
  }
  std::erase_if(links, [&](const WheelLink& link) {
    return normal_name(link.name.package) != package || !suits_python(link, python);
  });
  return links;
}

Result<std::vector<WheelLink>>
wheels_in_index(const std::string& index, const std::string& package, const Interpreter& python)
{
  const std::string root = index.substr(0, index.find_last_not_of('/') + 1) + "/";
  return wheels_at(root + package + "/", package, python);
}

const WheelLink*
newest_wheel(const std::vector<WheelLink>& links)
{
  const auto version = [](const WheelLink& link) { return Version::parse(link.name.version); };
  const auto found = std::ranges::max_element(links, {}, version);
  return found != links.end() && version(*found) ? &*found : nullptr;
}

std::optional<uint64_t>
size_of_wheel(const WheelLink& link)
{
  if (is_web_address(link.location)) {
    return size_of_download(link.location);
  }
  return file_status(to_path(link.location)).size;
}

Result<Path>
fetch_wheel(const WheelLink& link, const Path& folder, Progress& progress)
{
  const Path file = folder / to_path(link.name.file_name());
  if (is_web_address(link.location)) {
    TRY(download(link.location, link.sha256, file, progress));
  } else {
    TRY(link_or_copy(real_path(to_path(link.location)), file));
    if (!link.sha256.empty()) {
      TRY_ASSIGN(const Digest digest, sha256_of_file(file));
      if (to_hex(digest) != link.sha256) {
        TRY(remove_entry(file));
        return failure("{} is not the file that was indexed: its SHA-256 differs", link.location);
      }
    }
  }
  const auto opened = catching([&] { dist_info_of(ZipArchive(file)); });
  if (!opened) {
    TRY(check_interrupt());
    TRY(forget_download(file));
    return failure("what came from {} is not a wheel; a login page, perhaps ({})",
                   link.location,
                   opened.error().message);
  }
  return file;
}

} // namespace oldflame

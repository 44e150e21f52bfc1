#include "apply/extension_places.hpp"

#include "archive/unpack.hpp"
#include "base/download.hpp"
#include "base/pattern.hpp"

namespace oldflame {
namespace {

std::string
place_inside(const std::string& place, const std::string& name)
{
  return place.substr(0, place.find_last_not_of('/') + 1) + "/" + name;
}

bool
is_final(std::string_view version)
{
  static const Pattern k_final(R"(^[\d.]+(?:\.post\d+)?(?:\+.*)?$)");
  return k_final.is_in(version);
}

// The version in "torch_scatter-2.1.2.tar.gz", or nothing.
std::string
version_of_source(std::string_view file_name, const std::string& package)
{
  static const Pattern k_archive(R"(^([\w.-]+)-(\d[\w.+]*)\.(?:tar\.gz|tar\.bz2|tgz|zip)$)");
  const auto parts = k_archive.find(file_name);
  return !parts.empty() && normal_name(parts[1]) == package ? std::string(parts[2]) : "";
}

std::vector<FileLink>
files_at(const std::string& place, const Interpreter& python)
{
  if (is_web_address(place)) {
    return links_at(place, python).value_or(std::vector<FileLink>());
  }
  const Path folder = absolute_path(path_of_file_url(place).value_or(user_path(place)));
  std::vector<FileLink> files;
  for (const DirectoryEntry& entry : list_directory(folder)) {
    files.push_back({file_url(folder / to_path(entry.name))});
  }
  return files;
}

template <typename Link, typename VersionOf>
void
keep_newest_first(std::vector<Link>& links, const VersionOf& version_of)
{
  std::erase_if(links, [&](const Link& link) { return !is_final(version_of(link)); });
  std::ranges::stable_sort(links, std::greater(), [&](const Link& link) {
    const std::string version = version_of(link);
    return std::pair(Version::parse_prefix(version), contains(version, ".post"));
  });
}

void
keep_newest_first(std::vector<WheelLink>& links)
{
  keep_newest_first(links, [](const WheelLink& link) { return link.name.version; });
}

} // namespace

ExtensionPlaces::ExtensionPlaces(const InstallPlan& plan, Interpreter python, const Pip& pip)
  : m_python(std::move(python)), m_extension_index(plan.asked.extension_index),
    m_indexes(pip.settings().list("extra-index-url")), m_pages(pip.settings().list("find-links"))
{
  std::string usual = pip.usual_index();
  bool has_indexes = !pip.settings().is_on("no-index");
  for (const std::string& line : plan.asked.packages.options) {
    const size_t end = std::min(line.find_first_of(" ="), line.size());
    const std::string name = line.substr(0, end);
    const std::string value(trim(line.substr(std::min(end + 1, line.size()))));
    if (name == "-i" || name == "--index-url") {
      usual = value;
    } else if (name == "--extra-index-url") {
      m_indexes.push_back(value);
    } else if (name == "-f" || name == "--find-links") {
      m_pages.push_back(value);
    } else if (name == "--no-index") {
      has_indexes = false;
    }
  }
  m_indexes.push_back(usual);
  if (!has_indexes) {
    m_indexes.clear();
  }
}

Strings
ExtensionPlaces::places_of(const std::string& package) const
{
  Strings places = m_pages;
  for (const std::string& index : m_indexes) {
    places.push_back(place_inside(index, package + "/"));
  }
  return places;
}

std::vector<WheelLink>
ExtensionPlaces::wheels(const std::string& package) const
{
  std::vector<WheelLink> found;
  for (const std::string& place : places_of(package)) {
    append(found, wheels_at(place, package, m_python).value_or(std::vector<WheelLink>()));
  }
  keep_newest_first(found);
  return found;
}

std::vector<SourceLink>
ExtensionPlaces::sources(const std::string& package) const
{
  std::vector<SourceLink> found;
  for (const std::string& place : places_of(package)) {
    for (const FileLink& file : files_at(place, m_python)) {
      const std::string version = version_of_source(url_file_name(file.location), package);
      const auto pythons = VersionSpec::parse(file.requires_python);
      if (!version.empty() && (!pythons || pythons->allows(m_python.full_version))) {
        found.push_back({file, version});
      }
    }
  }
  keep_newest_first(found, [](const SourceLink& link) { return link.version; });
  return found;
}

std::vector<WheelLink>
ExtensionPlaces::ready(const std::string& package,
                       const std::string& page,
                       Progress& progress) const
{
  Strings places = {page};
  if (!m_extension_index.empty()) {
    // It may be a page of links, a folder, an index, or a mirror of the maker's site.
    places = {place_inside(m_extension_index, ""),
              m_extension_index,
              place_inside(m_extension_index, package + "/")};
    const auto steps = tokens(page, "/");
    std::string tail;
    for (size_t i = steps.size(); i > 2; --i) {
      tail = tail.empty() ? std::string(steps[i - 1]) : fmt::format("{}/{}", steps[i - 1], tail);
      places.push_back(place_inside(m_extension_index, tail));
    }
  }
  std::vector<WheelLink> found;
  std::string complaint;
  bool has_answered = false;
  for (const std::string& place : places) {
    const auto links =
      place.empty() ? std::vector<WheelLink>() : wheels_at(place, package, m_python);
    if (!links) {
      complaint = links.error().message;
      continue;
    }
    has_answered = true;
    for (const WheelLink& link : *links) {
      if (std::ranges::none_of(found, [&](const WheelLink& other) {
            return other.name.file_name() == link.name.file_name();
          })) {
        found.push_back(link);
      }
    }
  }
  if (!has_answered) {
    progress.say(fmt::format("No ready wheel of {} could be looked for: {}", package, complaint));
  }
  keep_newest_first(found);
  return found;
}

bool
label_fits(std::string_view version, const TorchRelease& release)
{
  static const Pattern k_torch(R"(\+.*?(?:pt|torch)(\d)\.?(\d+))");
  static const Pattern k_cuda(R"(\+.*?cu(?:da)?(1\d|9))");
  static const Pattern k_no_cuda(R"(\+.*(?:cpu|rocm))");
  const auto torch = k_torch.find(version);
  const auto cuda = parse_number(k_cuda.group(version));
  return !k_no_cuda.is_in(version) && (!cuda || *cuda == release.cuda.part(0))
         && (torch.empty()
             || fmt::format("{}.{}", torch[1], torch[2]) == release.torch.series().text());
}

Result<>
require_listed_hash(const Path& file, const Strings& hashes)
{
  if (hashes.empty()) {
    return {};
  }
  TRY_ASSIGN(const Digest digest, sha256_of_file(file));
  if (!contains(to_lower(join(hashes, " ")), to_hex(digest))) {
    return failure("{} has none of the hashes that the requirements list for it", file.filename());
  }
  return {};
}

Result<Path>
fetch_source_archive(const SourceLink& link,
                     const Strings& hashes,
                     const Path& folder,
                     Progress& progress)
{
  const Path unpacked = folder / "source";
  TRY(make_directories(unpacked));
  const auto local = path_of_file_url(link.file.location);
  const Path archive =
    local.value_or(folder / to_path(url_file_name(link.file.location)).filename());
  if (!local) {
    TRY(download(link.file.location, link.file.sha256, archive, progress));
  }
  TRY(require_listed_hash(archive, hashes));
  Progress unseen;
  TRY(unpack(archive, {}, unpacked, unseen));
  const auto entries = list_directory(unpacked);
  return entries.size() == 1 && entries[0].kind == FileKind::directory
           ? unpacked / to_path(entries[0].name)
           : unpacked;
}

} // namespace oldflame

#include "apply/route_wheels.hpp"

#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "base/url.hpp"
#include "catalog/hosts.hpp"
#include "inspect/verdict.hpp"

namespace oldflame {
namespace {

WheelLink
link_in_own_index(const IndexSource& index, const IndexFile& file)
{
  if (is_web_address(file.path)) { // it lies elsewhere than the index
    return {.location = file.path,
            .name = WheelName::parse(url_file_name(file.path)).value_or(WheelName()),
            .sha256 = file.sha256};
  }
  const bool is_served = is_web_address(index.link);
  return {.location = is_served ? index.link + "/" + encode_url_path(file.path)
                                : to_text(to_path(index.link) / to_path(file.path)),
          .name = WheelName::parse(base_name(file.path)).value_or(WheelName()),
          .sha256 = file.sha256};
}

// A page of `index` may link to another host, and yet have the file under the same path itself.
Result<Strings>
places_of(const WheelLink& link, const std::string& index)
{
  static const Pattern k_path("^[^/]*//[^/]*(/.*)");
  TRY_ASSIGN(Strings places, with_twin_addresses(link.location));
  if (is_web_address(index) && is_web_address(link.location)) {
    add_once(places,
             resolve_url(index, std::string(k_path.group(link.location))).value_or(link.location));
  }
  return places;
}

// What one host has sent, the next goes on from.
Result<Path>
fetch_from_any(WheelLink link, const Strings& places, const Path& folder, Progress& progress)
{
  std::optional<Error> first_fault;
  for (const std::string& place : places) {
    link.location = place;
    auto wheel = fetch_wheel(link, folder, progress);
    if (wheel || !check_interrupt()) {
      return wheel;
    }
    first_fault = first_fault.value_or(wheel.error());
  }
  return Unexpected(first_fault.value());
}

} // namespace

RouteWheels::RouteWheels(const Catalog& catalog, const Recipe& recipe, const Interpreter& python)
  : m_catalog(catalog), m_recipe(recipe), m_python(python),
    m_folder(cache_directory() / "wheels" / recipe.cache_key(python.tag))
{
}

void
RouteWheels::keep_to(std::map<std::string, Strings> hashes)
{
  m_hashes = std::move(hashes);
}

Result<>
RouteWheels::check_hash(const std::string& package, const std::string& sha256) const
{
  if (!m_hashes.contains(package) || has(m_hashes.at(package), "--hash=sha256:" + sha256)) {
    return {};
  }
  return refusal(
    "your list gives hashes for {0}, and none is that of {0} {1}, which is sha256:{2}. "
    "To take this build, add that hash to the list, or remove those of {0}.",
    package,
    m_recipe.version_of(package),
    sha256);
}

bool
RouteWheels::is_damaged() const
{
  for (const auto& entry : m_wheels) {
    std::optional<ZipArchive> wheel;
    if (!catching([&] { wheel.emplace(entry.second); })) {
      continue; // it opened before, so something holds it
    }
    const auto read = catching([&] { check_contents(*wheel); });
    if (!read && read.error().kind == ErrorKind::bad_input) {
      return true;
    }
  }
  return false;
}

const Path&
RouteWheels::folder() const
{
  return m_folder;
}

const std::map<std::string, Path>&
RouteWheels::wheels() const
{
  return m_wheels;
}

const WheelLink*
RouteWheels::right_one(const std::vector<WheelLink>& links, const std::string& package) const
{
  if (m_recipe.from<WheelSource>() == nullptr) { // the folder holds only what the recipe made
    return links.empty() ? nullptr : &links.back();
  }
  Strings versions = {m_recipe.version_of(package)};
  if (package != "torch") { // some releases of a companion are the same for every CUDA
    versions.push_back(m_recipe.requirements.matching.at(package).text());
  }
  for (const std::string& version : versions) {
    for (const WheelLink& link : links) {
      if (link.name.version == version || link.name.version.starts_with(version + ".post")) {
        return &link;
      }
    }
  }
  return nullptr;
}

std::optional<Path>
RouteWheels::cached(const std::string& package) const
{
  const auto links = wheels_at(to_text(m_folder), package, m_python);
  const WheelLink* link = links ? right_one(*links, package) : nullptr;
  if (link == nullptr || !catching([&] { const ZipArchive whole(to_path(link->location)); })) {
    return std::nullopt;
  }
  return to_path(link->location);
}

Result<std::vector<WheelLink>>
RouteWheels::official_links(const std::string& package, const Pip& pip) const
{
  const std::string& index = m_recipe.from<WheelSource>()->index;
  const InstallerSettings& settings = pip.settings();
  const bool needs_pip = !settings.value("proxy").empty();
  std::vector<WheelLink> on_disk;
  // A wheel on disk is the right one only if its version says so, label and all.
  for (const std::string& place : settings.list("find-links")) {
    if (is_web_address(place) || (!index.empty() && m_recipe.from<WheelSource>()->label.empty())) {
      continue;
    }
    TRY_ASSIGN(auto links, wheels_at(place, package, m_python));
    if (const WheelLink* link = right_one(links, package);
        link != nullptr && link->name.version == m_recipe.version_of(package)) {
      return links;
    }
    append(on_disk, links);
  }
  if (index.empty() && settings.is_on("no-index")
      && std::ranges::all_of(settings.list("find-links"), [](const std::string& place) {
           return is_folder(folder_named(place));
         })) {
    return on_disk;
  }
  if (index.empty() && (needs_pip || settings.is_on("no-index"))) {
    return refusal("only pip can tell");
  }
  if (index.empty()) {
    return wheels_in_index(pip.usual_index(), package, m_python);
  }
  if (needs_pip && is_web_address(index)) {
    return refusal("only pip can tell");
  }
  TRY_ASSIGN(const Strings hosts, with_twin_addresses(index));
  auto links = wheels_in_index(index, package, m_python);
  if (!links && hosts.size() > 1) {
    if (auto from_twin = wheels_in_index(hosts[1], package, m_python)) {
      links = std::move(from_twin);
    }
  }
  if (links && right_one(*links, package) != nullptr) {
    return links;
  }
  // A flat mirror lists its files on the folder's own page, and may refuse any other.
  auto flat = wheels_at(index + "/", package, m_python);
  return flat && !flat->empty() ? flat : links;
}

Result<std::optional<WheelLink>>
RouteWheels::locate(const std::string& package, const Pip& pip)
{
  if (const auto known = m_located.find(package); known != m_located.end()) {
    return known->second;
  }
  if (const auto* index = m_recipe.from<IndexSource>();
      index != nullptr && index->files.contains(package)) {
    return link_in_own_index(*index, index->files.at(package));
  }
  const auto* source = m_recipe.from<WheelSource>();
  if (source == nullptr) {
    return failure("its source has no {}", package);
  }
  const auto links = official_links(package, pip);
  TRY(check_interrupt());
  if (!links && links.error().kind == ErrorKind::failed) {
    m_unreadable_page = links.error();
  }
  const WheelLink* link = links ? right_one(*links, package) : nullptr;
  const bool has_other_places =
    !pip.settings().value("extra-index-url").empty()
    || std::ranges::any_of(pip.settings().list("find-links"), is_web_address);
  if (links && link == nullptr && (!source->index.empty() || !has_other_places)) {
    return failure("{} has no {} {} for Python {}",
                   source->index.empty() ? "pip's usual index" : source->index,
                   package,
                   m_recipe.version_of(package),
                   m_python.version);
  }
  std::optional<WheelLink>& located = m_located[package];
  if (link != nullptr) {
    located = *link;
  }
  return located;
}

Result<std::optional<uint64_t>>
RouteWheels::look_up(const Pip& pip)
{
  if (m_recipe.is_installed || cached("torch")) {
    return 0;
  }
  if (m_recipe.from<BuildSource>() != nullptr) {
    return std::nullopt;
  }
  TRY_ASSIGN(const auto link, locate("torch", pip));
  if (!link) {
    return std::nullopt;
  }
  if (!link->sha256.empty()) {
    TRY(check_hash("torch", link->sha256));
  }
  TRY_ASSIGN(const Strings places, places_of(*link, official_index()));
  for (const std::string& place : places) {
    if (const auto size = size_of_wheel({.location = place, .name = link->name})) {
      return size;
    }
  }
  return std::nullopt;
}

std::string
RouteWheels::official_index() const
{
  const auto* source = m_recipe.from<WheelSource>();
  return source != nullptr ? source->index : "";
}

Result<>
RouteWheels::fetch_one(const std::string& package,
                       Installer& installer,
                       FailureCause& cause,
                       Progress& progress)
{
  TRY_ASSIGN(const Path wheel, obtain(package, installer, cause, progress));
  if (m_hashes.contains(package)) {
    TRY_ASSIGN(const Digest digest, sha256_of_file(wheel));
    cause.blame = Blame::missing; // another build of this release may be that file
    TRY(check_hash(package, to_hex(digest)));
  }
  m_wheels[package] = wheel;
  return {};
}

Result<Path>
RouteWheels::obtain(const std::string& package,
                    Installer& installer,
                    FailureCause& cause,
                    Progress& progress)
{
  if (const auto wheel = cached(package)) {
    return *wheel;
  }
  cause.blame = Blame::missing;
  TRY_ASSIGN(const auto link, locate(package, installer.pip()));
  cause.blame = Blame::source;
  if (!link) {
    return have_pip_fetch(package, installer, cause, progress);
  }
  TRY_ASSIGN(const Strings places, places_of(*link, official_index()));
  auto wheel = fetch_from_any(*link, places, m_folder, progress);
  const auto answers = [&](const std::string& place) {
    return size_of_wheel({.location = place, .name = link->name}).has_value();
  };
  if (wheel || !check_interrupt() || m_recipe.from<WheelSource>() == nullptr
      || std::ranges::any_of(places, answers)) {
    return wheel;
  }
  FailureCause ignored;
  const auto from_pip = have_pip_fetch(package, installer, ignored, progress);
  return from_pip ? from_pip : wheel;
}

// pip may know a way that oldflame does not: a proxy, a certificate, a stored password.
Result<Path>
RouteWheels::have_pip_fetch(const std::string& package,
                            Installer& installer,
                            FailureCause& cause,
                            Progress& progress)
{
  const Version& release =
    package == "torch" ? m_recipe.torch : m_recipe.requirements.matching.at(package);
  const std::string requirement = package == "torch" ? "torch===" + m_recipe.version_of(package)
                                                     : package + "==" + release.text();
  progress.say(
    fmt::format("Having pip download {} {}. pip shows no progress, and a large file takes minutes.",
                package,
                m_recipe.version_of(package)));
  const auto saved = installer.download(requirement, official_index(), m_folder);
  if (!saved && installer.last_fault() == InstallerFault::conflict) {
    // pip passes over a page that it is refused, and reports only that it found nothing.
    if (m_unreadable_page) {
      return Unexpected(*m_unreadable_page);
    }
    cause.blame = Blame::missing;
  }
  TRY(saved);
  const auto wheel = cached(package);
  if (!wheel) {
    cause.blame = Blame::release;
    return failure("pip saved another {} than {}", package, m_recipe.version_of(package));
  }
  return *wheel;
}

Result<>
RouteWheels::fetch(Installer& installer, FailureCause& cause, Progress& progress)
{
  const RecipeRequirements& requirements = m_recipe.requirements;
  if (!m_recipe.is_installed) {
    TRY(fetch_one("torch", installer, cause, progress));
    for (const std::string& companion : requirements.companions) {
      TRY(fetch_one(companion, installer, cause, progress));
    }
  }
  const auto* official = m_recipe.from<WheelSource>();
  if (official != nullptr && official->index.empty() && m_recipe.transforms.empty()
      && !m_recipe.is_installed) {
    return {};
  }
  for (const auto& [companion, version] : requirements.matching) {
    FailureCause ignored;
    if (!m_wheels.contains(companion)) {
      best_effort(fetch_one(companion, installer, ignored, progress));
    }
  }
  return check_interrupt();
}

Result<>
RouteWheels::transform(const Retargeting& retargeting, Progress& progress)
{
  if (m_recipe.transforms.empty()) {
    return {};
  }
  const Transform& transform = m_recipe.transforms.back();
  // Lowered code is for the driver that compiled it.
  const bool is_lowering = transform.kind == Transform::Kind::lower;
  const Path folder = m_folder
                      / fmt::format("sm{}{}",
                                    transform.to.number,
                                    is_lowering ? "-" + retargeting.machine.driver->text() : "");
  Strings unfit;
  for (auto& [package, wheel] : m_wheels) {
    TRY_ASSIGN(const auto made, wheels_at(to_text(folder), package, m_python));
    if (!made.empty()) {
      wheel = to_path(made.back().location);
      continue;
    }
    if (package != "torch") { // it may have no device code, or have some for the card as it is
      TRY_ASSIGN(const LibrarySet libraries, read_library_set(m_catalog, {wheel}));
      const Verdict verdict = judge(libraries, {{transform.to, k_any_driver}}).verdict;
      if (verdict != Verdict::no && verdict != Verdict::partial) {
        continue;
      }
    }
    progress.say(fmt::format("{} {}", is_lowering ? "Lowering" : "Relabelling", wheel.filename()));
    Retargeting how = retargeting;
    how.unpacked = package == "torch" ? retargeting.unpacked : Path();
    const auto result = retarget_wheel(m_catalog, wheel, folder, progress, how);
    if (!result && package != "torch" && !has(m_recipe.requirements.companions, package)) {
      unfit.push_back(package);
      continue;
    }
    TRY(result);
    if (!result->output.empty()) {
      wheel = result->output;
    }
  }
  for (const std::string& package : unfit) {
    m_wheels.erase(package);
  }
  return check_interrupt();
}

void
RouteWheels::drop()
{
  if (m_recipe.from<BuildSource>() == nullptr) { // hours of work want a look before they go
    best_effort(remove_tree(m_folder));
  }
}

} // namespace oldflame

#include "apply/large_wheels.hpp"

#include "base/parallel.hpp"
#include "base/temporary_folder.hpp"
#include "base/url.hpp"
#include "examine/package_facts.hpp"
#include "installer/simple_index.hpp"
#include "installer/split_wheel.hpp"

#include <deque>

namespace oldflame {
namespace {

constexpr size_t k_connections = 4;

struct LargeWheel : Progress
{
  std::string line; // that asks for it
  std::string package;
  std::string version;
  Path file;                     // once it is at hand
  std::optional<WheelLink> link; // if it has to be fetched
  uint64_t size = 0;
  std::atomic<uint64_t> fetched = 0;
  Result<Path> shell = Path(); // empty if the installer has to get the wheel itself

  void
  advance(uint64_t done, uint64_t /*total*/) override
  {
    fetched = done;
  }
};

// Whether the installer would look for that package in pip's usual index and folders alone. Another
// place may have its own build of the same version, such as a Triton that is patched for Pascal.
bool
is_from_usual_places(const Wanted& wanted,
                     const InstallerSettings& settings,
                     const std::string& package)
{
  return wanted.options.empty() && wanted.listed.uv_settings.empty()
         && !wanted.listed.hashes.contains(package) && settings.value("extra-index-url").empty()
         && std::ranges::none_of(settings.list("find-links"), is_web_address);
}

// Nothing where there is a choice of platforms, which is the installer's to make.
std::optional<WheelLink>
only_build_of(std::vector<WheelLink> links, const std::string& version)
{
  std::erase_if(links, [&](const WheelLink& link) { return link.name.version != version; });
  const auto differs = [&](const WheelLink& link) { return link.name.tags != links[0].name.tags; };
  if (links.empty() || std::ranges::any_of(links, differs)) {
    return std::nullopt;
  }
  return std::ranges::max(
    links, {}, [](const WheelLink& link) { return Version::parse_prefix(link.name.build); });
}

// Two indexes may have different files of one name.
Path
library_folder_for(const WheelLink& link)
{
  return cache_directory() / "wheels" / ("library-" + short_hash(without_passwords(link.location)));
}

class LargeWheels
{
public:
  // Takes their lines out of `wanted`.
  LargeWheels(const Unpacking& unpacking, Wanted& wanted) : m_unpacking(unpacking)
  {
    if (!wanted.with_dependencies) {
      std::erase_if(wanted.requirements,
                    [&](const std::string& line) { return take(wanted, line); });
    }
  }

  bool
  is_empty() const
  {
    return m_wheels.empty();
  }

  // On threads of its own. The largest go first, so that little is left to unpack when the last
  // byte has come.
  std::future<void>
  start(const Path& shells)
  {
    return std::async(std::launch::async, [this, shells] {
      parallel_for(
        m_wheels.size(), [&](size_t index) { locate(m_wheels[index]); }, k_connections);
      std::vector<LargeWheel*> order;
      for (LargeWheel& wheel : m_wheels) {
        order.push_back(&wheel);
        m_total += wheel.link ? wheel.size : 0;
      }
      std::ranges::stable_sort(order, std::greater(), &LargeWheel::size);
      parallel_for(
        order.size(), [&](size_t index) { unpack(*order[index], shells); }, k_connections);
    });
  }

  void
  give_up()
  {
    m_is_given_up = true;
  }

  void
  show_progress() const
  {
    uint64_t done = 0;
    for (const LargeWheel& wheel : m_wheels) {
      done += wheel.fetched;
    }
    m_unpacking.progress.advance(done, m_total);
  }

  const std::deque<LargeWheel>&
  all() const
  {
    return m_wheels;
  }

private:
  bool
  take(const Wanted& wanted, const std::string& line)
  {
    const Listed listed = Listed::parse(line);
    const auto own = m_unpacking.wheels.find(listed.name);
    const bool is_pytorch = own != m_unpacking.wheels.end() && !listed.url.empty()
                            && goes_with_pytorch(m_unpacking.catalog, listed.name);
    const bool is_library =
      m_unpacking.catalog.packages.is_library(listed.name) && listed.specifier.starts_with("==")
      && is_from_usual_places(wanted, m_unpacking.installer.pip().settings(), listed.name);
    if (!is_pytorch && !is_library) {
      return false;
    }
    LargeWheel& wheel = m_wheels.emplace_back();
    wheel.line = line;
    wheel.package = listed.name;
    if (is_pytorch) {
      wheel.file = own->second;
    } else {
      wheel.version = listed.specifier.substr(2);
    }
    return true;
  }

  std::optional<WheelLink>
  find(const LargeWheel& wheel) const
  {
    const Pip& pip = m_unpacking.installer.pip();
    const auto among = [&](const Result<std::vector<WheelLink>>& links) {
      return links ? only_build_of(*links, wheel.version) : std::nullopt;
    };
    for (const std::string& place : pip.settings().list("find-links")) {
      if (auto link = among(wheels_at(place, wheel.package, m_unpacking.python))) {
        return link;
      }
    }
    if (pip.settings().is_on("no-index") || !pip.settings().value("proxy").empty()) {
      return std::nullopt;
    }
    return among(wheels_in_index(pip.usual_index(), wheel.package, m_unpacking.python));
  }

  void
  locate(LargeWheel& wheel) const
  {
    if (const auto link = wheel.file.empty() ? find(wheel) : std::nullopt) {
      const Path kept = library_folder_for(*link) / to_path(link->name.file_name());
      wheel.file = is_web_address(link->location) ? kept : to_path(link->location);
      if (!is_file(wheel.file)) {
        wheel.link = link;
      }
    }
    wheel.size = wheel.link ? size_of_wheel(*wheel.link).value_or(0) : file_status(wheel.file).size;
  }

  // A library that cannot be had so is left to the installer, which may know a certificate or a
  // password, and else has the words for what is wrong.
  void
  unpack(LargeWheel& wheel, const Path& shells) const
  {
    if (m_is_given_up || wheel.file.empty()
        || (wheel.link && !fetch_wheel(*wheel.link, wheel.file.parent_path(), wheel))) {
      return;
    }
    wheel.shell =
      split_wheel(wheel.file, payload_folder(m_unpacking.folder, wheel.package), shells);
    if (!wheel.shell && wheel.shell.error().kind == ErrorKind::bad_input
        && !wheel.version.empty()) {
      wheel.shell = Path();
      if (is_within(wheel.file, cache_directory() / "wheels")) {
        best_effort(remove_entry(wheel.file));
      }
    }
  }

  const Unpacking& m_unpacking;
  std::deque<LargeWheel> m_wheels;
  std::atomic<uint64_t> m_total = 0; // bytes to fetch
  std::atomic<bool> m_is_given_up = false;
};

} // namespace

Path
payload_folder(const Path& folder, const std::string& package)
{
  return folder / "large" / to_path(package);
}

Result<>
stage_packages(const Unpacking& unpacking,
               const Wanted& wanted,
               const Strings& seeded,
               StagedPackages& staged)
{
  Strings from_files = seeded;
  for (const auto& [package, wheel] : unpacking.wheels) {
    from_files.push_back(package);
  }
  const auto have_installer_stage = [&](const Wanted& packages) -> Result<> {
    if (packages.requirements.empty()) {
      return {};
    }
    const Path place = unpacking.folder / std::to_string(list_directory(unpacking.folder).size());
    TRY(unpacking.installer.stage(packages, place));
    return staged.add(place, from_files);
  };
  Wanted rest = wanted;
  LargeWheels large(unpacking, rest);
  if (large.is_empty()) {
    return have_installer_stage(rest);
  }

  TRY_ASSIGN(const TemporaryFolder shells, TemporaryFolder::create());
  TRY(make_directories(payload_folder(unpacking.folder, "")));
  std::future<void> work = large.start(shells.path());
  Result<> rest_staged = have_installer_stage(rest);
  if (!rest_staged) {
    large.give_up();
  }
  while (work.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    large.show_progress();
  }
  work.get();
  unpacking.progress.advance(0, 0);
  TRY(rest_staged);
  TRY(check_interrupt());

  rest.requirements.clear();
  for (const LargeWheel& wheel : large.all()) {
    TRY_ASSIGN(const Path shell, wheel.shell);
    if (shell.empty()) {
      rest.requirements.push_back(wheel.line);
    } else {
      rest.requirements.push_back(wheel.package + " @ " + file_url(shell));
      from_files.push_back(wheel.package);
    }
  }
  TRY(have_installer_stage(rest));
  for (const LargeWheel& wheel : large.all()) {
    const InstalledPackage* shell = find_package(staged.packages(), wheel.package);
    if (shell != nullptr && !wheel.shell->empty()) {
      TRY(join_wheel(wheel.file, payload_folder(unpacking.folder, wheel.package), *shell));
    }
  }
  return {};
}

} // namespace oldflame

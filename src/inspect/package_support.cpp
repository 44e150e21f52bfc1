#include "inspect/package_support.hpp"

namespace oldflame {
namespace {

using Builds = std::vector<const PackageReleases*>;

// Orders "0.0.23" before "0.0.23.post1".
std::pair<Version, uint64_t>
release_order(std::string_view version)
{
  const size_t post = version.find(".post");
  return {Version::parse_prefix(version).value_or(Version()),
          post == std::string_view::npos ? 0
                                         : parse_number(version.substr(post + 5)).value_or(0) + 1};
}

// The builds for the system that could be used beside that PyTorch, in ascending order.
Builds
builds_for(const PackageTable& table, const CudaPackage& package, const PackageQuery& query)
{
  Builds builds;
  for (const PackageReleases& build : table.builds) {
    const bool is_other_series =
      package.follows == Follows::series && query.cuda && !build.cuda.shares_prefix(*query.cuda, 2);
    if (table.package(build.package) == &package && build.os == query.os && !is_other_series) {
      builds.push_back(&build);
    }
  }
  std::ranges::stable_sort(builds, {}, [](const PackageReleases* build) {
    return std::pair(release_order(build->last), build->cuda);
  });
  return builds;
}

// What keeps the build from the devices, to follow its name in a sentence. Empty if nothing does.
std::string
obstacle_for(const PackageReleases& build, const CudaPackage& package, const PackageQuery& query)
{
  for (const Device& device : query.devices) {
    const Load load = load_container(build.code, device);
    if (load == Load::no_code) {
      return fmt::format("has no code for compute capability {}", device.arch);
    }
    if (!succeeds(load) || in_tenths(build.cuda) > device.driver.cuda) {
      return fmt::format("was made with CUDA {}, which is too new for this driver", build.cuda);
    }
  }
  if (package.follows == Follows::major && query.cuda
      && !build.cuda.shares_prefix(*query.cuda, 1)) {
    return fmt::format(
      "is for a PyTorch with CUDA {}, and not {}", build.cuda.part(0), *query.cuda);
  }
  return "";
}

// The libraries that the build loads and that PyTorch does not bring.
Strings
missing_libraries(const PackageReleases& build, const PackageQuery& query)
{
  Strings missing;
  if (!build.index.empty()) { // it comes with them
    return missing;
  }
  if (query.cuda && !build.cuda.shares_prefix(*query.cuda, 1)) {
    missing.push_back(fmt::format("the libraries of CUDA {}", build.cuda.part(0)));
  }
  if (build.cudnn && query.cudnn && !build.cudnn->shares_prefix(*query.cudnn, 1)) {
    missing.push_back(fmt::format("cuDNN {}", *build.cudnn));
  }
  return missing;
}

bool
can_install(const NvidiaLibrary& library, const PackageQuery& query)
{
  // On Linux PyTorch holds that package itself, at its own version.
  const bool is_held = query.os == Os::gnu_linux && library.cudnn && query.cuda
                       && contains(library.requirement, fmt::format("-cu{}", query.cuda->part(0)));
  return !is_held && !library.files.at(query.os).empty()
         && std::ranges::all_of(query.devices, [&](const Device& device) {
              return !library.min_arch || device.arch >= *library.min_arch;
            });
}

void
add_library(const PackageTable& table,
            const std::string& name,
            const PackageReleases& build,
            const PackageQuery& query,
            PackageSupport& support)
{
  std::vector<const NvidiaLibrary*> rows;
  for (const NvidiaLibrary& row : table.libraries) {
    if (row.name == name && row.cuda.allows(build.cuda)
        && (!row.cudnn || row.cudnn == build.cudnn)) {
      rows.push_back(&row);
    }
  }
  if (rows.empty()) {
    return;
  }
  const std::optional<Version>& cudnn = rows.front()->cudnn;
  append(support.library_files, rows.front()->files.at(query.os));
  const bool is_brought = cudnn && query.cudnn
                            ? cudnn->shares_prefix(*query.cudnn, 1)
                            : query.cuda && build.cuda.shares_prefix(*query.cuda, 1);
  if (is_brought) {
    return;
  }
  const auto found =
    std::ranges::find_if(rows, [&](const NvidiaLibrary* row) { return can_install(*row, query); });
  if (found != rows.end()) {
    support.libraries.push_back((*found)->requirement);
  } else {
    support.unobtainable.push_back(cudnn ? fmt::format("{} {}", name, *cudnn) : name);
  }
}

PackageSupport
served_by(const PackageTable& table,
          const PackageReleases& build,
          const CudaPackage& package,
          const PackageQuery& query,
          const std::string& specifier)
{
  Strings caveats;
  if (const Strings missing = missing_libraries(build, query); !missing.empty()) {
    caveats.push_back(
      fmt::format("It needs {}, which this PyTorch does not bring.", join_prose(missing, "and")));
  }
  if (std::ranges::any_of(query.devices, [&](const Device& device) {
        return load_container(build.code, device) == Load::jit;
      })) {
    caveats.emplace_back(
      "The driver must compile its code for this card, so the first start is slow.");
  }
  if (!build.index.empty()) {
    caveats.push_back(
      fmt::format("That is its build for CUDA {}, from {}.", build.cuda, build.index));
  }
  if (!package.note.empty()) {
    caveats.push_back(package.note);
  }
  PackageSupport support = {.answer = PackageSupport::Answer::serves,
                            .package = build.package,
                            .specifier = specifier,
                            .requirement = build.package + specifier,
                            .caveat = join(caveats, " "),
                            .newest = build.last,
                            .index = build.index,
                            .on_processor = package.on_processor};
  for (const std::string& name : package.loads) {
    add_library(table, name, build, query, support);
  }
  return support;
}

PackageSupport
not_measured(std::string_view what, Os os)
{
  return {.reason = fmt::format("oldflame has not measured {} for {}.", what, os_title(os))};
}

} // namespace

PackageSupport
versions_serving(const PackageTable& table, const PackageQuery& query)
{
  const CudaPackage* package = table.package(query.package);
  Builds builds = package != nullptr ? builds_for(table, *package, query) : Builds();
  if (builds.empty() || query.devices.empty()) {
    return not_measured(query.cuda ? fmt::format("{} with CUDA {}", query.package, *query.cuda)
                                   : query.package,
                        query.os);
  }
  const auto serves = [&](const PackageReleases* build) {
    return obstacle_for(*build, *package, query).empty();
  };
  const auto missing = [&](const PackageReleases* build) {
    return missing_libraries(*build, query).size();
  };
  const PackageReleases* best = nullptr;
  for (const PackageReleases* build : builds) {
    if (serves(build) && (best == nullptr || missing(build) <= missing(best))) {
      best = build;
    }
  }
  if (best == nullptr) {
    const PackageReleases& oldest = *builds.front();
    return {.answer = PackageSupport::Answer::none,
            .reason =
              fmt::format("No release of {} from {} to {} serves this card; even the oldest {}.",
                          package->name,
                          oldest.first,
                          builds.back()->last,
                          obstacle_for(oldest, *package, query)),
            .on_processor = package->on_processor};
  }

  const std::string newest = builds.back()->last;
  std::erase_if(builds, [&](const PackageReleases* build) {
    return build->package != best->package || build->index != best->index
           || (package->follows == Follows::series && build->cuda != best->cuda);
  });
  const auto last = std::ranges::find(builds, best);
  auto first = last;
  while (first != builds.begin() && serves(*(first - 1))
         && missing(*(first - 1)) <= missing(best)) {
    --first;
  }
  PackageSupport support =
    served_by(table, *best, *package, query, fmt::format(">={},<={}", (*first)->first, best->last));
  support.includes_newest = best->last == newest;
  if (last + 1 != builds.end()) {
    const PackageReleases& next = **(last + 1);
    const std::string obstacle = obstacle_for(next, *package, query);
    support.reason = fmt::format(
      "{} {} {}.",
      next.package,
      next.first,
      obstacle.empty() ? "needs " + join_prose(missing_libraries(next, query), "and") : obstacle);
  }
  return support;
}

PackageSupport
release_serves(const PackageTable& table, const PackageQuery& query, std::string_view version)
{
  const std::string name = fmt::format("{} {}", query.package, version);
  PackageSupport support = not_measured(name, query.os);
  const CudaPackage* package = table.package(query.package);
  // A version like 0.0.27+cu118 is from another index, whose wheels were not measured.
  if (package == nullptr || query.devices.empty() || contains(version, "+")) {
    return support;
  }
  const auto order = release_order(version);
  for (const PackageReleases* build : builds_for(table, *package, query)) {
    if (build->package != query.package || order < release_order(build->first)
        || order > release_order(build->last)) {
      continue;
    }
    const std::string obstacle = obstacle_for(*build, *package, query);
    if (obstacle.empty()) {
      return served_by(table, *build, *package, query, fmt::format("=={}", version));
    }
    support = {.answer = PackageSupport::Answer::none,
               .reason = fmt::format("{} {}.", name, obstacle),
               .on_processor = package->on_processor};
  }
  return support;
}

PackageSupport
release_may_serve(const PackageTable& table, const PackageQuery& query, std::string_view version)
{
  const std::string own = replace_all(version, k_amended_label, "");
  std::string_view last;
  for (const PackageReleases& build : table.builds) {
    if (build.package == query.package && build.os == query.os
        && release_order(build.last) > release_order(last)) {
      last = build.last;
    }
  }
  const bool is_later = !contains(own, "+") && release_order(own) > release_order(last);
  return release_serves(table, query, is_later ? last : std::string_view(own));
}

PackageQuery
package_query(const Catalog& catalog,
              const Machine& machine,
              const std::string& package,
              const std::optional<Version>& torch,
              const std::optional<Version>& cuda)
{
  PackageQuery query = {.package = package,
                        .devices = devices_of(catalog, with_driver(catalog, machine)),
                        .os = machine.os,
                        .cuda = cuda};
  for (const Binary& binary : catalog.binaries) {
    if (binary.channel == Channel::official && binary.torch == torch && binary.os == machine.os
        && cuda && binary.cuda.series() == cuda->series()) {
      query.cudnn = binary.cudnn;
    }
  }
  return query;
}

Result<PackageSupport>
build_serving(const Catalog& catalog,
              const Machine& machine,
              const std::string& package,
              const std::optional<Version>& torch,
              const std::optional<Version>& cuda)
{
  TRY_ASSIGN(const PackageTable table, load_package_table());
  return versions_serving(table, package_query(catalog, machine, package, torch, cuda));
}

} // namespace oldflame

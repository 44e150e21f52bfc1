#include "apply/frozen_exchange.hpp"

#include "apply/install.hpp"
#include "apply/machine_checks.hpp"
#include "apply/route_wheels.hpp"
#include "base/file_lock.hpp"
#include "binary/linkage.hpp"
#include "python/requirements.hpp"
#include "store/python.hpp"

namespace oldflame {
namespace {

// The files to put in, by their path among the program's packages.
using NewFiles = std::map<std::string, Path>;

// One to run pip with, if possible of the program's own version.
Result<Interpreter>
python_for_fetching(const Version& version, const Path& folder, Progress& progress)
{
  std::vector<Interpreter> pythons = find_pythons();
  std::erase_if(pythons, [](const Interpreter& python) { return !python.takes_wheels; });
  const auto same = std::ranges::find(pythons, version, &Interpreter::version);
  if (pythons.empty()) {
    return fetch_python(version, folder, progress);
  }
  return same != pythons.end() ? *same : pythons.front();
}

// Throws ThrownError.
void
unpack_libraries(const Path& wheel, const Path& folder, NewFiles& files)
{
  ZipArchive archive(wheel);
  std::vector<const ZipMember*> wanted;
  uint64_t bytes = 0;
  for (const ZipMember& member : archive.members()) {
    const auto steps = split(member.name, '/');
    if (is_library_name(member.name) || (steps.size() == 2 && steps[1] == "version.py")) {
      wanted.push_back(&member);
      bytes += member.size;
    }
  }
  or_throw(require_room({{folder, bytes}}));
  archive.unpack(wanted, folder);
  for (const ZipMember* member : wanted) {
    const Path& staged = files[member->name] = folder / to_path(member->name);
    or_throw(or_throw(File::open(staged, File::Mode::update)).sync());
  }
}

// On Linux, NVIDIA's libraries are packages of their own. Throws ThrownError.
Strings
nvidias_packages_for(const Path& wheel, const Markers& markers)
{
  ZipArchive archive(wheel);
  const ZipMember* member = archive.find(dist_info_of(archive) + "METADATA");
  const std::string metadata = member != nullptr ? archive.read_text(*member) : "";
  Strings wanted;
  for (const auto line : lines(metadata)) {
    constexpr std::string_view k_field = "Requires-Dist:";
    const std::string text(trim(line.substr(std::min(k_field.size(), line.size()))));
    const auto requirement = line.starts_with(k_field) ? Requirement::parse(text) : std::nullopt;
    if (requirement && requirement->applies(markers) != false
        && (requirement->name.starts_with("nvidia-") || requirement->name == "cuda-toolkit")) {
      wanted.push_back(text);
    }
  }
  return wanted;
}

Result<NewFiles>
fetch_libraries(const Catalog& catalog,
                const FrozenRepair& repair,
                const Path& staging,
                Progress& progress)
{
  const Machine& machine = repair.retargeting.machine;
  const Version version = machine.python.value_or(usual_python(repair.exchange->candidate.pythons));
  TRY_ASSIGN(const Interpreter runner, python_for_fetching(version, staging / "python", progress));
  TRY_ASSIGN(Pip pip, Pip::for_python(runner));
  Installer installer(runner, std::move(pip), progress);
  Interpreter frozen = runner;
  frozen.version = machine.python.value_or(runner.version);
  frozen.full_version = frozen.version == runner.version ? runner.full_version : frozen.version;
  frozen.tag = fmt::format(
    "cp3{}-{}", frozen.version.part(1), machine.os == Os::windows ? "win_amd64" : "linux_x86_64");

  Recipe recipe = repair.exchange->recipe;
  std::erase_if(recipe.requirements.matching, [&](const auto& companion) {
    return !has(recipe.requirements.companions, companion.first);
  });
  RouteWheels wheels(catalog, recipe, frozen);
  TRY_ASSIGN(const auto bytes, wheels.look_up(installer.pip()));
  TRY(require_room({{cache_directory(), bytes.value_or(0)}, {repair.home, 2 * bytes.value_or(0)}}));
  FailureCause cause;
  TRY(wheels.fetch(installer, cause, progress));
  TRY(wheels.transform(repair.retargeting, progress));

  progress.say("Unpacking its libraries");
  NewFiles files;
  for (const auto& entry : wheels.wheels()) {
    TRY(catching([&] { unpack_libraries(entry.second, staging / "wheels", files); }));
  }
  TRY_ASSIGN(const Strings needed, catching([&] {
               return nvidias_packages_for(wheels.wheels().at("torch"), runner.markers);
             }));
  if (machine.os == Os::windows || needed.empty()) {
    return files;
  }
  TRY(installer.stage({.requirements = needed, .ignores_installed = true}, staging / "nvidia"));
  TRY_ASSIGN(const Paths unpacked, files_under(staging / "nvidia"));
  for (const Path& file : unpacked) {
    const std::string path = to_portable_text(file.lexically_relative(staging));
    if (const size_t site = path.find("-packages/");
        site != std::string::npos && is_library_name(path)) {
      files[path.substr(path.find('/', site) + 1)] = file;
    }
  }
  return files;
}

// Whether the library came with PyTorch. PyInstaller also puts copies of those, or links, on top.
bool
came_with_pytorch(const Catalog& catalog, const std::string& path)
{
  const std::string top(split(path, '/').front());
  if (top == path) {
    return catalog.library(path).role != Role::other;
  }
  return top == "torch" || top == "cusparselt" || has(catalog.packages.library_folders, top);
}

// None for a file that cannot be read.
Strings
libraries_needed_by(const Path& file)
{
  const auto linkage = catching([&] {
    FileSource source(file);
    return read_linkage(source).value_or(Linkage());
  });
  return linkage.value_or(Linkage()).needed;
}

// An old library goes, since on Windows PyTorch loads all that are in its folder, unless another
// package needs it. Throws ThrownError.
FrozenFiles
exchange_for(const Catalog& catalog, const Path& home, const NewFiles& files)
{
  FrozenFiles exchange;
  std::map<std::string, std::string> by_name;
  for (const auto& [path, staged] : files) {
    exchange.replaced.push_back({home / to_path(path), staged});
    by_name[std::string(base_name(path))] = path;
  }
  Paths staying;
  for (const Path& file : or_throw(files_under(home))) {
    const std::string path = to_portable_text(file.lexically_relative(home));
    const std::string name(base_name(path));
    if (!is_library_name(name) || files.contains(path) || path.starts_with(k_state_folder)) {
      continue;
    }
    const std::string target =
      to_portable_text(real_path(file).lexically_relative(real_path(home)));
    const bool is_pytorchs = came_with_pytorch(catalog, path) || came_with_pytorch(catalog, target);
    if (files.contains(target)) {
      continue; // a link that will lead to the new file
    }
    if (by_name.contains(name) && (is_pytorchs || path == name)) {
      const Path& original = files.at(by_name.at(name));
      const Path copy = to_path(fmt::format("{}.{}", original, exchange.replaced.size()));
      or_throw(link_or_copy(original, copy));
      exchange.replaced.push_back({file, copy});
    } else if (is_pytorchs) {
      exchange.removed.push_back(file);
    } else {
      staying.push_back(file);
    }
  }
  for (size_t next = 0; next < staying.size(); ++next) {
    for (const std::string& needed : libraries_needed_by(staying[next])) {
      std::erase_if(exchange.removed, [&](const Path& file) {
        const bool is_needed = to_lower(to_text(file.filename())) == to_lower(needed);
        if (is_needed) {
          staying.push_back(file);
        }
        return is_needed;
      });
    }
  }
  return exchange;
}

} // namespace

Result<FrozenFiles>
stage_exchange(const Catalog& catalog,
               const FrozenRepair& repair,
               const LockedEnvironment& home,
               Progress& progress)
{
  TRY_ASSIGN(const File cache_lock, wait_for_lock(cache_lock_file(), progress));
  TRY_ASSIGN(const NewFiles files,
             fetch_libraries(catalog, repair, home.staging_folder(), progress));
  return catching([&] { return exchange_for(catalog, home.root(), files); });
}

} // namespace oldflame

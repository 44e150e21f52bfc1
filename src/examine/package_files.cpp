#include "examine/package_files.hpp"

#include "base/parallel.hpp"
#include "binary/host_binary.hpp"
#include "inspect/code_lists.hpp"
#include "python/wheel.hpp"

#include <set>

namespace oldflame {
namespace {

bool
names_a_library(std::string_view text)
{
  return contains(text, ".so") || contains(text, ".dll") || contains(text, ".pyd");
}

// Records list tens of thousands of files, so only the lines that matter are parsed.
Result<Paths>
libraries_in_record(const InstalledPackage& package)
{
  TRY_ASSIGN(const std::string record, read_file(package.record));
  std::string rows;
  for (const auto line : lines(record)) {
    if (names_a_library(line)) {
      rows.append(line).append("\n");
    }
  }
  Paths files;
  for (const RecordRow& row : parse_record(rows)) {
    if (names_a_library(base_name(row.path)) && may_hold_code(row.path)) {
      files.push_back(
        (package.record.parent_path().parent_path() / to_path(row.path)).lexically_normal());
    }
  }
  return files;
}

// Less those that pip's records list too, as they do for most of conda's Python packages.
Result<Paths>
libraries_of_conda_alone(const InstalledPackage& package, const std::set<Path>& known_to_pip)
{
  TRY_ASSIGN(Paths files, package.files());
  std::erase_if(files, [&](const Path& file) {
    return !names_a_library(to_text(file.filename())) || !may_hold_code(to_portable_text(file))
           || known_to_pip.contains(file) || file_status(file, false).kind == FileKind::link;
  });
  return files;
}

// NVIDIA's libraries that a package carries along are left out: they say nothing of its own code.
LibrarySet
own_kernels(const Catalog& catalog, const Paths& files)
{
  LibrarySet found;
  for (const Path& path : files) {
    const LibraryKind& kind = catalog.library(to_text(path.filename()));
    if (kind.role != Role::other || !is_file(path)) {
      continue;
    }
    const auto read = catching([&] {
      FileSource file(path);
      if (!is_host_binary(file.peek(0, 4))) {
        return;
      }
      if (auto containers = read_device_code(file); !containers.empty()) {
        found.libraries.push_back({.path = to_portable_text(path),
                                   .owner = "",
                                   .kind = &kind,
                                   .containers = std::move(containers)});
      }
    });
    if (!read) {
      found.unreadable.push_back(fmt::format("{}: {}", path, read.error().message));
    }
  }
  return found;
}

std::string
misfit_of(const LibrarySet& kernels,
          const Machine& machine,
          const std::optional<Version>& torch_cuda)
{
  std::optional<Arch> oldest;
  std::optional<Arch> newest;
  const OverallVerdict judged = judge(kernels, {{Arch(), k_any_driver}}, torch_cuda);
  for (size_t index = 0; index < kernels.libraries.size(); ++index) {
    const auto lists = code_lists(kernels.libraries[index].containers);
    if (!lists.empty() && judged.libraries[index].is_used) {
      oldest = std::min(oldest.value_or(lists[0].oldest()), lists[0].oldest());
      newest = std::max(newest, std::optional(lists[0].newest()));
    }
  }
  for (const Gpu& gpu : machine.gpus) {
    if (gpu.arch
        && judge(kernels, {{*gpu.arch, k_any_driver}}, torch_cuda).verdict == Verdict::no) {
      return describe_misfit(oldest, newest, gpu);
    }
  }
  return "was built for a newer CUDA than the driver can run";
}

} // namespace

std::vector<InstalledPackage>
packages_of(const Interpreter& python)
{
  std::vector<InstalledPackage> packages;
  Paths folders = python.import_path;
  add_once(folders, python.site_packages); // which Python leaves out until it exists
  for (const Path& folder : folders) {
    // conda's records are read once, with the environment's own folder.
    append(packages,
           installed_packages(folder == python.site_packages ? python.prefix : folder, folder));
  }
  return packages;
}

Result<std::vector<OwnedLibraries>>
owned_libraries(const std::vector<InstalledPackage>& packages)
{
  std::vector<Result<Paths>> read(packages.size());
  parallel_for(packages.size(), [&](size_t index) {
    if (packages[index].record.filename() == "RECORD") {
      read[index] = libraries_in_record(packages[index]);
    }
  });
  std::set<Path> known_to_pip;
  for (const Result<Paths>& files : read) {
    if (files) {
      known_to_pip.insert(files->begin(), files->end());
    }
  }
  parallel_for(packages.size(), [&](size_t index) {
    if (packages[index].from_conda) {
      read[index] = libraries_of_conda_alone(packages[index], known_to_pip);
    }
  });
  std::vector<OwnedLibraries> owned;
  for (size_t index = 0; index < packages.size(); ++index) {
    TRY_ASSIGN(Paths files, std::move(read[index]));
    if (!files.empty()) {
      owned.push_back({&packages[index], std::move(files)});
    }
  }
  return owned;
}

std::vector<SharedFile>
shared_files(const std::vector<OwnedLibraries>& owned)
{
  std::map<Path::string_type, const InstalledPackage*> owners;
  std::vector<SharedFile> shared;
  for (const OwnedLibraries& entry : owned) {
    if (entry.package->from_conda) { // conda settles its own packages' clashes
      continue;
    }
    for (const Path& file : entry.files) {
      const InstalledPackage* first = owners.emplace(file.native(), entry.package).first->second;
      if (first != entry.package && std::ranges::none_of(shared, [&](const SharedFile& known) {
            return known.first.record == first->record
                   && known.second.record == entry.package->record;
          })) {
        shared.push_back({*first, *entry.package, file});
      }
    }
  }
  return shared;
}

Result<std::vector<PackageCode>>
other_device_code(const Catalog& catalog,
                  const Machine& machine,
                  const std::vector<OwnedLibraries>& owned,
                  const std::optional<Version>& torch_cuda)
{
  const PackageNames& names = catalog.packages;
  const auto devices = devices_of(catalog, with_driver(catalog, machine));
  std::vector<LibrarySet> kernels(owned.size());
  parallel_for(devices.empty() ? 0 : owned.size(), [&](size_t index) {
    const std::string& name = owned[index].package->name;
    if (!has(names.pytorch, name) && !has(names.companions, name) && !names.is_library(name)) {
      kernels[index] = own_kernels(catalog, owned[index].files);
    }
  });
  TRY(check_interrupt());
  std::vector<PackageCode> found;
  for (size_t index = 0; index < owned.size(); ++index) {
    PackageCode code = {.package = *owned[index].package,
                        .verdict = judge(kernels[index], devices, torch_cuda).verdict,
                        .unreadable = join(kernels[index].unreadable, "; ")};
    if (code.verdict == Verdict::no) {
      code.misfit = misfit_of(kernels[index], machine, torch_cuda);
    }
    if (code.verdict != Verdict::no_device_code || !code.unreadable.empty()) {
      found.push_back(std::move(code));
    }
  }
  return found;
}

} // namespace oldflame

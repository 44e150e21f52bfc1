#include "compile/fetch.hpp"

#include "base/files.hpp"
#include "compile/libraries.hpp"
#include "compile/parts.hpp"
#include "inspect/verdict.hpp"
#include "rewrite/in_place.hpp"

namespace oldflame {
namespace {

// nvcc alone passes the trial kernel, and CMake would then go on without CUDA.
Result<>
check_toolkit(const BuildJob& job, const Supply& supply, const Path& home)
{
  const bool has_runtime =
    is_file(home / "lib64" / "libcudart.so") || is_file(home / "lib" / "x64" / "cudart.lib");
  if (cuda_version_in(home) && is_file(home / "include" / "cuda.h") && has_runtime) {
    return {};
  }
  if (supply.local.empty()) {
    return bad_input("what was fetched lacks nvcc, cuda.h or the run-time library");
  }
  return bad_input("{} is not NVIDIA's local installer of CUDA {} for {}",
                   supply.local,
                   job.key().cuda.series(),
                   os_title(job.machine.os));
}

// Prebuilt copies of MAGMA start at sm_37, which can be relabelled for a 3.5 card.
Result<>
fit_magma(const Catalog& catalog, const BuildJob& job, Progress& progress)
{
  const Path folder = job.parts.folders.at(Part::magma) / "lib";
  Paths libraries;
  for (const auto& entry : list_directory(folder)) {
    const Path file = folder / to_path(entry.name);
    if (contains(entry.name, "magma") && !contains(entry.name, "sparse") && is_file(file)) {
      add_once(libraries, real_path(file));
    }
  }
  if (job.key().oldest_card == catalog.retarget.to) {
    for (const Path& library : libraries) {
      TRY_ASSIGN(const size_t count, retarget_file(catalog.retarget, library));
      if (count > 0) {
        progress.say(fmt::format("Relabelled {} of {}", count_of(count, "container"), library));
      }
    }
  }
  TRY_ASSIGN(const LibrarySet library_set, read_library_set(catalog, libraries));
  const OverallVerdict judged = judge(library_set, devices_of(catalog, job.machine));
  if (judged.verdict != Verdict::runs) {
    return failure("{}", join(judged.reasons, " "));
  }
  return check_libraries(catalog, job, {Part::magma});
}

// Goes on without the part, if a build can and the user did not name it.
Result<>
leave_out(const BuildJob& job, Part part, const Error& error, Progress& progress)
{
  const PartInfo& info = job.rules->downloads.parts.at(part);
  TRY(check_interrupt());
  if (info.lost.empty() || job.options.given.contains(part)) {
    return with_context(info.title, error);
  }
  progress.say(fmt::format("Leaving out {}. {}\n  {}", info.title, info.lost, error.message));
  const std::string earlier = read_file(left_out_file(job)).value_or("");
  return write_file(left_out_file(job), earlier + info.id + "\n");
}

} // namespace

Result<>
ask_about_licences(const std::vector<Supply>& parts, const AcceptsLicence& accepts)
{
  Strings titles;
  Strings links;
  for (const Supply& supply : parts) {
    if (!supply.info.licence.empty()) {
      titles.push_back(supply.info.title);
      add_once(links, supply.info.licence);
    }
  }
  const std::string terms = fmt::format("{} can be used only under NVIDIA's terms:\n    {}\n",
                                        join_prose(titles, "and"),
                                        join(links, "\n    "));
  if (titles.empty() || (accepts && accepts(terms))) {
    return {};
  }
  return refusal("{}  If you accept them, add --accept-nvidia-licence.", terms);
}

Result<FoundParts>
fetch_parts(const Catalog& catalog, const BuildJob& job, Progress& progress)
{
  TRY(ask_about_licences(job.parts.missing, job.options.accepts_licence));
  TRY(make_directories(job.work_folder()));
  for (const Supply& supply : job.parts.missing) {
    const Part part = supply.source.part;
    if (part == Part::conda) {
      continue; // the first part that needs it fetches it
    }
    const auto check = [&](const Path& folder) {
      return part == Part::cuda ? check_toolkit(job, supply, folder) : Result<>();
    };
    if (const auto stored = store(job.rules->downloads, supply, progress, check); !stored) {
      TRY(leave_out(job, part, stored.error(), progress));
    }
  }
  const auto find_again = [&] {
    return find_parts(catalog, job, job.parts.installed, job.parts.python);
  };
  const BuildJob fetched = {job, find_again()};
  if (fetched.uses(Part::magma)) {
    if (const auto fitted = fit_magma(catalog, fetched, progress); !fitted) {
      TRY(leave_out(job, Part::magma, fitted.error(), progress));
      return find_again();
    }
  }
  return fetched.parts;
}

} // namespace oldflame

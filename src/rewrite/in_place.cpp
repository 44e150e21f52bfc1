#include "rewrite/in_place.hpp"

#include "base/pattern.hpp"
#include "hook/hook.hpp"
#include "python/wheel.hpp"
#include "rewrite/relabel.hpp"

#include <future>

namespace oldflame {
namespace {

// Returns the hash of what it wrote, as RECORD spells it.
std::string
write_library(ByteSource& source, File& output, const std::function<void(uint64_t)>& on_piece)
{
  Sha256 hash;
  uint64_t end = 0;
  const auto take = [&](Bytes piece, Bytes /*encoded*/) {
    auto hashed = std::async(std::launch::async, [&] { hash.update(piece); });
    or_throw(output.write_at(end, piece));
    end += piece.size();
    output.start_sync();
    hashed.get();
    on_piece(piece.size());
  };
  source.stream({.encode = {}, .take = take});
  return RecordRow::of("", hash.finish(), 0).hash;
}

class Stager
{
public:
  Stager(const Catalog& catalog, LockedEnvironment& environment, Progress& progress)
    : m_catalog(catalog), m_root(environment.root()), m_folder(environment.staging_folder()),
      m_progress(progress)
  {
  }

  StagedRetargeting
  stage(Retargeter& retargeter)
  {
    const OpenFile open = [&](const std::string& path) {
      return std::make_unique<FileSource>(m_root / to_path(path));
    };
    LibrarySet library_set = or_throw(read_library_set(m_catalog, {m_root}));
    const RetargetPlan& plan = retargeter.plan(library_set, possible_libraries(m_root), open);
    require_room(plan);
    stage_hook(plan, retargeter.hook_switches());
    retargeter.convert(open, m_progress);
    for (const PlannedFile& file : plan.files) {
      run_with_context(file.change.path, [&] { stage_library(file); });
    }
    Retargeted result = retargeter.result();
    for (const std::string& problem : library_set.unreadable) {
      result.warnings.push_back(
        fmt::format("This could not be read, and was left as it is: {}", problem));
    }
    return {std::move(result), std::move(m_replacements)};
  }

private:
  // What would stop the work at its end is found before the long part.
  void
  require_room(const RetargetPlan& plan)
  {
    for (const PlannedFile& file : plan.files) {
      const Path path = m_root / to_path(file.change.path);
      or_throw(require_not_in_use(path));
      m_total += file_status(path).size;
    }
    const uint64_t free_bytes = or_throw(volume_for(m_folder)).free_bytes;
    if (free_bytes < m_total) {
      throw ThrownError(
        failure("the new libraries need {} beside the originals, and its disk has {} "
                "free",
                human_size(m_total),
                human_size(free_bytes))
          .value());
    }
  }

  // A link to a library in the environment stays, and that library is replaced. One that leads
  // outside, as into a package cache, is replaced itself.
  Path
  file_behind(const std::string& relative) const
  {
    Path path = m_root / to_path(relative);
    if (file_status(path, false).kind == FileKind::link
        && is_within(real_path(path), real_path(m_root))) {
      return m_root / real_path(path).lexically_relative(real_path(m_root));
    }
    return path;
  }

  Path
  next_staged_file()
  {
    or_throw(make_directories(m_folder));
    return m_folder / fmt::format("retargeted-{}", m_replacements.size());
  }

  void
  stage_hook(const RetargetPlan& plan, const Strings& needed)
  {
    if (needed.empty()) {
      return;
    }
    if (plan.torch_sites.empty()) {
      malformed(
        "name the folder of the whole environment, which has site-packages in it. A lowered "
        "PyTorch needs a start-up hook there, or its linear algebra could be silently wrong.");
    }
    for (const std::string& relative : plan.torch_sites) {
      const Path site = m_root / to_path(relative);
      Hook hook = hook_in(site);
      append(hook.switches, needed);
      for (const auto& [name, text] : hook_files(hook)) {
        const Path staged = next_staged_file();
        or_throw(write_file(staged, text));
        m_replacements.push_back({.path = site / to_path(name), .staged = staged});
      }
    }
  }

  void
  stage_library(const PlannedFile& file)
  {
    const Path path = file_behind(file.change.path);
    const Path staged = next_staged_file();
    FileSource original(path);
    File output = or_throw(File::open(staged, File::Mode::create));
    const std::string hash =
      write_library(*apply_plan(file, original), output, [&](uint64_t bytes) {
        m_done += bytes;
        m_progress.advance(m_done, m_total);
      });
    or_throw(output.sync());
    or_throw(copy_permissions(path, staged));
    m_replacements.push_back({.path = path, .staged = staged, .hash = hash});
  }

  const Catalog& m_catalog;
  Path m_root;
  Path m_folder;
  Progress& m_progress;
  std::vector<Replacement> m_replacements;
  uint64_t m_done = 0;
  uint64_t m_total = 0;
};

} // namespace

Result<StagedRetargeting>
stage_retargeting(const Catalog& catalog,
                  LockedEnvironment& environment,
                  Progress& progress,
                  const Retargeting& retargeting)
{
  return catching([&] {
    Retargeter retargeter(catalog, retargeting);
    StagedRetargeting staged;
    run_with_context(to_text(environment.root()),
                     [&] { staged = Stager(catalog, environment, progress).stage(retargeter); });
    return staged;
  });
}

Result<Strings>
extensions_to_retarget(const Catalog& catalog, const Path& folder, Arch to)
{
  TRY_ASSIGN(const LibrarySet library_set, read_library_set(catalog, {folder}));
  TRY_ASSIGN(const Retargeter retargeter,
             catching([&] { return Retargeter(catalog, {.to = to}); }));
  Strings names;
  for (const Library& library : library_set.libraries) {
    static const Pattern k_in_package("^(?:.*(?:site-packages|dist-packages|_internal)/)?([^/]+)");
    const std::string package(k_in_package.group(library.path));
    if (library.kind->role == Role::other && !has(catalog.packages.pytorch, package)
        && !has(catalog.packages.companions, package) && retargeter.converts(library)) {
      add_once(names, has(Strings{"lib", "Library", "bin"}, package) ? library.path : package);
    }
  }
  return names;
}

Result<Retargeted>
retarget_environment(const Catalog& catalog,
                     const Path& folder,
                     Progress& progress,
                     const Retargeting& retargeting)
{
  TRY_ASSIGN(LockedEnvironment environment,
             LockedEnvironment::lock(absolute_path(folder), progress));
  TRY_ASSIGN(StagedRetargeting staged,
             stage_retargeting(catalog, environment, progress, retargeting));
  if (!staged.replacements.empty()) {
    TRY(replace_files(environment, staged.replacements));
  }
  return std::move(staged.result);
}

Result<Strings>
undo_retarget(const Path& folder, Progress& progress)
{
  TRY_ASSIGN(LockedEnvironment environment,
             LockedEnvironment::lock(absolute_path(folder), progress));
  return undo_replacements(environment);
}

Result<size_t>
retarget_file(const RetargetRules& rules, const Path& library)
{
  return catching([&] {
    std::optional<AsideFile> output;
    size_t count = 0;
    { // Windows cannot replace the original while it is open.
      FileSource original(library);
      count = with_relabelled(original, rules, [&](ByteSource& relabelled) {
        output.emplace(or_throw(AsideFile::create(library)));
        write_library(relabelled, output->file(), [](uint64_t /*bytes*/) {});
      });
    }
    if (output) {
      or_throw(output->commit());
    }
    return count;
  });
}

} // namespace oldflame

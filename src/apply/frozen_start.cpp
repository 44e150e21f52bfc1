#include "apply/frozen_start.hpp"

#include "archive/zip_writer.hpp"
#include "base/embedded.hpp"
#include "hook/hook.hpp"

namespace oldflame {
namespace {

constexpr auto k_base_library = "base_library.zip";
constexpr auto k_packed_aliases = "encodings/aliases.pyc";
constexpr auto k_moved_aliases = "encodings/_packed_aliases.pyc";
constexpr auto k_own_aliases = "encodings/aliases.py";

// Nothing in it may be compressed, since zlib cannot be imported that early.
void
write_base_library(const Path& original, const Path& staged)
{
  ZipArchive archive(original);
  File file = or_throw(File::open(staged, File::Mode::create));
  ZipWriter writer(file);
  for (const ZipMember& member : archive.members()) {
    if (member.name == k_packed_aliases) {
      writer.add_stored({.name = k_moved_aliases}, archive.read_text(member));
    } else if (member.name != k_own_aliases) {
      writer.copy(archive, member);
    }
  }
  writer.add_stored({.name = k_own_aliases}, embedded_file("src/apply/frozen_start.py"));
  writer.finish();
  or_throw(file.sync());
}

} // namespace

bool
can_take_hook(const Path& home)
{
  return catching([&] {
           const ZipArchive archive(home / k_base_library);
           return archive.find(k_packed_aliases) != nullptr
                  || archive.find(k_moved_aliases) != nullptr;
         })
    .value_or(false);
}

Result<std::vector<Replacement>>
stage_frozen_start(const LockedEnvironment& home, const Strings& switches)
{
  return catching([&] {
    const Path folder = home.staging_folder() / "start";
    or_throw(make_directories(folder));
    Hook hook = hook_in(home.root());
    append(hook.switches, switches);
    std::vector<Replacement> files;
    for (const auto& [name, text] : hook_files(hook)) {
      or_throw(write_file(folder / to_path(name), text));
      files.push_back({home.root() / to_path(name), folder / to_path(name)});
    }
    write_base_library(home.root() / k_base_library, folder / k_base_library);
    files.push_back({home.root() / k_base_library, folder / k_base_library});
    return files;
  });
}

} // namespace oldflame

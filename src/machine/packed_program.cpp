#include "machine/packed_program.hpp"

#include "base/files.hpp"
#include "base/source.hpp"
#include "base/text.hpp"

namespace oldflame {
namespace {

// The mark of PyInstaller's archive is near the end, before a signature or ELF's section table.
bool
has_packed_archive(const Path& file)
{
  constexpr uint64_t k_tail = 1 << 16;
  return catching([&] {
           FileSource source(file);
           const Buffer tail = source.peek(source.size() - std::min(source.size(), k_tail), k_tail);
           return contains(as_text(tail), "MEI\014\013\012\013\016");
         })
    .value_or(false);
}

} // namespace

Result<>
require_not_packed(const Path& path)
{
  const Path folder = is_folder(path) ? path : path.parent_path();
  if (is_file(folder / "_internal/base_library.zip") || is_file(folder / "base_library.zip")) {
    return refusal(
      "the program in {} is packed and has no PyTorch, and its other packages cannot be "
      "changed. Have it use the processor, take an older version of it, or install it "
      "from its Python source.",
      folder);
  }
  Paths programs = {path};
  for (const DirectoryEntry& entry : read_directory(path).value_or(std::vector<DirectoryEntry>())) {
    if (entry.name.ends_with(".exe") || !contains(entry.name, ".")) {
      programs.push_back(path / to_path(entry.name));
    }
  }
  for (const Path& program : programs) {
    if (is_file(program) && has_packed_archive(program)) {
      return refusal(
        "{} is packed into one file, which unpacks itself anew at each start, so nothing "
        "in it can be changed. Take a download of it that is a folder, have it use the "
        "processor, or install it from its Python source.",
        program);
    }
  }
  return {};
}

} // namespace oldflame

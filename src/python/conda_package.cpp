#include "python/conda_package.hpp"

#include "archive/archive.hpp"
#include "archive/zip.hpp"
#include "base/temporary_folder.hpp"
#include "base/text.hpp"
#include "binary/host_binary.hpp"

#include <algorithm>

namespace oldflame {

bool
is_conda_package(const Path& path)
{
  return path.extension() == ".conda" || to_text(path).ends_with(".tar.bz2");
}

void
visit_conda_package(const Path& path,
                    const std::function<bool(std::string_view name)>& wanted,
                    const std::function<void(const std::string& name, const Path& file)>& visit)
{
  std::optional<ZipArchive> outer;
  std::unique_ptr<ByteSource> stream = std::make_unique<FileSource>(path);
  if (path.extension() == ".conda") {
    outer.emplace(path);
    const auto inner = std::ranges::find_if(outer->members(), [](const ZipMember& member) {
      return matches_glob(member.name, "pkg-*.tar.zst");
    });
    if (inner == outer->members().end()) {
      malformed("it is not a conda package, which holds a pkg-*.tar.zst");
    }
    stream = outer->open(*inner);
  }
  const TemporaryFolder folder = or_throw(TemporaryFolder::create());
  const Path scratch = folder.path() / "member";
  ArchiveReader reader(*stream);
  Buffer block(size_t{1} << 20);
  while (const auto entry = reader.next()) {
    size_t got =
      entry->kind == ArchiveEntry::Kind::file && wanted(entry->name) ? reader.read(block) : 0;
    if (!is_host_binary(Bytes(block).first(got))) {
      continue;
    }
    File file = or_throw(File::open(scratch, File::Mode::create));
    for (uint64_t end = 0; got > 0; end += got, got = reader.read(block)) {
      or_throw(file.write_at(end, Bytes(block).first(got)));
    }
    visit(entry->name, scratch);
  }
}

} // namespace oldflame

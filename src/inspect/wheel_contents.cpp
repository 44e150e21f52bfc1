#include "inspect/wheel_contents.hpp"

#include <mutex>

namespace oldflame {
namespace {

std::optional<Version>
newest_needed(const std::vector<LinkedFile>& files, std::optional<Version> Linkage::*library)
{
  std::optional<Version> newest;
  for (const LinkedFile& file : files) {
    newest = std::max(newest, file.linkage.*library);
  }
  return newest;
}

} // namespace

void
WheelContents::add(const Catalog& catalog, const std::string& path, ByteSource& source)
{
  if (!library_set.add(catalog, path, source)) {
    return;
  }
  if (auto linkage = read_linkage(source)) {
    files.push_back({path, std::move(*linkage)});
  }
}

void
WheelContents::merge(WheelContents other)
{
  library_set.merge(std::move(other.library_set));
  std::ranges::move(other.files, std::back_inserter(files));
}

std::optional<Os>
WheelContents::os() const
{
  return name.os();
}

std::optional<Version>
WheelContents::glibc() const
{
  return newest_needed(files, &Linkage::glibc);
}

std::optional<Version>
WheelContents::glibcxx() const
{
  return newest_needed(files, &Linkage::glibcxx);
}

WheelName
checked_name(const ZipArchive& wheel, const Path& path)
{
  dist_info_of(wheel);
  const auto name = WheelName::parse(to_text(path.filename()));
  if (!name) {
    malformed("its name is not a wheel's, like torch-2.0.1-cp311-cp311-linux_x86_64.whl; give it "
              "back the name that it was published with");
  }
  return *name;
}

WheelContents
read_wheel_contents(const Catalog& catalog, ZipArchive& wheel, const Path& path)
{
  WheelContents wheel_contents;
  wheel_contents.name = checked_name(wheel, path);
  std::mutex mutex;
  const auto add_linkage = [&](const std::string& member, ByteSource& source) {
    if (auto linkage = read_linkage(source)) {
      const std::lock_guard lock(mutex);
      wheel_contents.files.push_back({member, std::move(*linkage)});
    }
  };
  wheel_contents.library_set = read_archive_code(catalog, wheel, add_linkage);
  std::ranges::sort(wheel_contents.files, {}, &LinkedFile::path);
  return wheel_contents;
}

} // namespace oldflame

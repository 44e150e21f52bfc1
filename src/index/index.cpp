#include "index/index.hpp"

#include "base/download.hpp"
#include "base/file_lock.hpp"
#include "base/url.hpp"
#include "hook/hook.hpp"
#include "index/index_list.hpp"
#include "index/index_pages.hpp"
#include "inspect/manifest.hpp"
#include "rewrite/dependencies.hpp"

#include <set>

namespace oldflame {
namespace {

// Each folder is read once, however many links lead to it.
void
find_wheels(
  const Path& root, const Path& folder, std::set<Path>& seen, Strings& found, IndexUpdate& update)
{
  if (!seen.insert(real_path(root / folder)).second) {
    return;
  }
  auto entries = read_directory(root / folder);
  if (!entries) {
    update.left_out.emplace_back(to_portable_text(folder), entries.error().message);
    return;
  }
  std::ranges::sort(*entries, {}, [](const DirectoryEntry& entry) {
    return std::pair(entry.kind == FileKind::link, entry.name);
  });
  for (const DirectoryEntry& entry : *entries) {
    const Path path = folder / to_path(entry.name);
    if (!is_folder(root / path)) {
      if (to_lower(entry.name).ends_with(".whl")) {
        found.push_back(to_portable_text(path));
      }
    } else if (!entry.name.starts_with('.')) {
      find_wheels(root, path, seen, found, update);
    }
  }
}

// pip goes by the file's name, and then refuses a wheel whose contents say something else.
void
require_true_name(const IndexedWheel& wheel, std::string_view metadata, std::string_view wheel_file)
{
  if (!wheel.has_proper_name()) {
    malformed("pip would not take a file of that name; rename it to {}", wheel.name.file_name());
  }
  const std::string package = metadata_field(metadata, "name");
  const std::string version = metadata_field(metadata, "version");
  if (normal_name(package) != normal_name(wheel.name.package)
      || normal_name(version) != normal_name(wheel.name.version)
      || contains(version, "+") != contains(wheel.name.version, "+")) {
    WheelName proper = wheel.name;
    proper.package = replace_all(normal_name(package), "-", "_");
    proper.version = version;
    malformed("it is {} {} inside, so pip would refuse it; rename it to {}",
              package,
              version,
              proper.file_name());
  }
  // Publishers do change "linux" to "manylinux1", so only the processor is compared.
  const std::string tag = metadata_field(wheel_file, "tag");
  const auto ending = [](std::string_view tags) {
    return tags.substr(tags.find_last_of("-_") + 1);
  };
  if (!tag.empty() && ending(tag) != "any" && ending(tag) != ending(wheel.name.tags)) {
    malformed(
      "it is for {} inside, and its name says {}; give it back the name that it was published with",
      tag,
      wheel.name.tags);
  }
}

// Throws ThrownError. It also writes the wheel's metadata beside it.
IndexedWheel
read_wheel(const Catalog& catalog, const Path& folder, const std::string& path)
{
  const Path file = folder / to_path(path);
  const FileStatus status = file_status(file);
  ZipArchive archive(file);
  const WheelContents wheel_contents = read_wheel_contents(catalog, archive, file);
  check_contents(archive);
  const ZipMember* member = archive.find(dist_info_of(archive) + "METADATA");
  if (member == nullptr) {
    malformed("it has no METADATA");
  }
  if (!std::ranges::all_of(normal_name(wheel_contents.name.package),
                           [](char c) { return is_alnum(c) || c == '-'; })) {
    malformed(
      "'{}' is not a package's name; give the file back the name that it was published with",
      wheel_contents.name.package);
  }
  if (wheel_contents.library_set.has_pytorch && own_code(wheel_contents.library_set).empty()) {
    malformed("it is a PyTorch for the CPU only, which pip might pick over one for the card");
  }
  const std::string metadata = archive.read_text(*member);
  const Json manifest = read_manifest(archive);
  IndexedWheel wheel;
  wheel.path = path;
  wheel.name = wheel_contents.name;
  require_true_name(
    wheel, metadata, archive.read_text(*archive.find(dist_info_of(archive) + "WHEEL")));
  or_throw(write_file(to_path(to_text(file) + ".metadata"), metadata));
  wheel.size = status.size;
  wheel.modified = status.modified;
  wheel.sha256 = to_hex(or_throw(sha256_of_file(file)));
  wheel.metadata_sha256 = to_hex(sha256_of(as_bytes(metadata)));
  wheel.requires_python = metadata_field(metadata, "requires-python");
  wheel.os = wheel_contents.name.os();
  wheel.compiler_driver = compiler_driver_of(manifest);
  wheel.code = own_code(wheel_contents.library_set);
  if (const Toolkit* toolkit = toolkit_of(catalog, wheel_contents, manifest)) {
    wheel.cuda = toolkit->series;
  }
  wheel.glibc = wheel_contents.glibc();
  wheel.glibcxx = wheel_contents.glibcxx();
  if (manifest.is_object()) {
    wheel.verified = manifest.value("verified", Json());
  }
  // Official wheels have pip bring NVIDIA's libraries.
  if (wheel_contents.library_set.has_pytorch && !contains(metadata, "Requires-Dist: nvidia-")) {
    const DependencyQuery query = {wheel_contents, {}, {}, [&](const std::string& name) {
                                     return archive.open(*archive.find(name));
                                   }};
    for (const auto& missing :
         find_dependencies(catalog, or_throw(load_bundle_rules()), query).missing) {
      wheel.lacks.push_back(missing.name);
    }
  }
  return wheel;
}

void
link_elsewhere(const std::string& address,
               const std::vector<IndexedWheel>& known,
               IndexUpdate& update)
{
  std::vector<IndexedWheel> wheels;
  for (IndexedWheel& wheel : update.wheels) {
    wheel.url = address.empty() ? "" : address + "/" + encode_url_path(base_name(wheel.path));
    const auto twin = std::ranges::find(wheels, wheel.url, &IndexedWheel::url);
    if (!address.empty() && twin != wheels.end() && twin->sha256 != wheel.sha256) {
      update.left_out.emplace_back(
        wheel.path,
        fmt::format("{} has the same name, and one address can hold only one", twin->path));
    } else {
      wheels.push_back(std::move(wheel));
    }
  }
  for (const IndexedWheel& wheel : known) {
    const bool is_at_another =
      !wheel.url.empty() && wheel.url.substr(0, wheel.url.rfind('/')) != address;
    if (!address.empty() && is_at_another
        && std::ranges::find(wheels, wheel.path, &IndexedWheel::path) == wheels.end()) {
      wheels.push_back(wheel);
    }
  }
  update.wheels = std::move(wheels);
}

Binary
binary_for(const IndexedWheel& wheel, const Version& torch, const std::string& location)
{
  Binary binary = {};
  binary.channel = Channel::index;
  binary.torch = torch;
  binary.cuda = *wheel.cuda;
  binary.os = *wheel.os;
  binary.pythons = {*wheel.name.python()};
  binary.code = wheel.code;
  binary.glibc = wheel.glibc;
  binary.link = location;
  Strings notes;
  if (!wheel.lacks.empty()) {
    notes.push_back(fmt::format("It is not self-contained: the machine must have {}.",
                                join_prose(wheel.lacks, "and")));
  }
  if (wheel.compiler_driver) {
    notes.push_back(fmt::format("It was lowered, and needs driver {} or newer; {}.",
                                *wheel.compiler_driver,
                                describe_hook_switch("magma")));
  }
  binary.note = join(notes, " ");
  binary.provenance = {Evidence::measured, without_passwords(location)};
  binary.files["torch"] = {wheel.location(), wheel.sha256};
  return binary;
}

bool
goes_with(const IndexedWheel& companion, const IndexedWheel& torch)
{
  return companion.os == torch.os && companion.name.python() == torch.name.python()
         && companion.cuda.value_or(*torch.cuda) == *torch.cuda
         && std::ranges::all_of(torch.code, [&](const Code& code) {
              return code.kind != CodeKind::cubin || companion.serves(code.arch);
            });
}

} // namespace

bool
IndexedWheel::is_pytorch() const
{
  return normal_name(name.package) == "torch";
}

const std::string&
IndexedWheel::location() const
{
  return url.empty() ? path : url;
}

bool
IndexedWheel::has_proper_name() const
{
  return base_name(path) == name.file_name();
}

bool
IndexedWheel::serves(Arch card) const
{
  return code.empty() || load_container(code, {card, k_any_driver}) == Load::native;
}

Result<IndexUpdate>
update_index(const Catalog& catalog,
             const Path& folder,
             const std::string& address,
             Progress& progress,
             const std::string& wheel_address)
{
  if (!is_folder(folder)) {
    return bad_input("there is no folder at {}", folder);
  }
  TRY(require_own_front_page(folder));
  TRY_ASSIGN(const File lock, wait_for_lock(cache_directory() / "index.lock", progress));
  const auto listed = read_file(folder / k_index_list_name).and_then(parse_index_list);
  if (!listed && !wheel_address.empty() && is_file(folder / k_index_list_name)) {
    return with_context(to_text(folder / k_index_list_name), listed.error()); // it alone knows some
  }
  const auto known = listed.value_or(std::vector<IndexedWheel>());
  Strings paths;
  std::set<Path> seen;
  IndexUpdate update;
  find_wheels(folder, {}, seen, paths, update);
  for (const std::string& path : paths) {
    const FileStatus status = file_status(folder / to_path(path));
    const auto same = std::ranges::find_if(known, [&](const IndexedWheel& wheel) {
      return wheel.path == path && wheel.size == status.size && wheel.modified == status.modified;
    });
    if (same != known.end() && same->has_proper_name()
        && is_file(folder / to_path(path + ".metadata"))) {
      update.wheels.push_back(*same);
      continue;
    }
    progress.say(fmt::format("Reading {}", path));
    ++update.read;
    auto wheel = catching([&] { return read_wheel(catalog, folder, path); });
    TRY(check_interrupt());
    if (wheel) {
      update.wheels.push_back(std::move(*wheel));
    } else if (wheel.error().kind
               == ErrorKind::failed) { // the machine's fault, and not the wheel's
      return with_context(path, wheel.error());
    } else {
      update.left_out.emplace_back(path, wheel.error().message);
    }
  }
  link_elsewhere(wheel_address, known, update);
  TRY_ASSIGN(update.cards, write_index_pages(catalog, folder, address, update.wheels));
  TRY(write_file(folder / k_index_list_name, format_index_list(update.wheels)));
  return update;
}

Result<std::vector<IndexedWheel>>
read_index(const std::string& location)
{
  std::string text;
  if (is_web_address(location)) {
    TRY_ASSIGN(text, fetch_page(fmt::format("{}/{}", location, k_index_list_name)));
  } else if (const Path list = to_path(location) / k_index_list_name; is_file(list)) {
    TRY_ASSIGN(text, read_file(list));
  }
  if (text.empty()) {
    return bad_input("{} is not an index: it has no {}, which `oldflame index` writes",
                     without_passwords(location),
                     k_index_list_name);
  }
  auto wheels = parse_index_list(text);
  if (!wheels) {
    return with_context(fmt::format("the index {}", without_passwords(location)), wheels.error());
  }
  std::erase_if(*wheels, [](const IndexedWheel& wheel) { return !wheel.has_proper_name(); });
  return wheels;
}

Catalog
with_index(Catalog catalog, const std::string& location, const std::vector<IndexedWheel>& wheels)
{
  for (const IndexedWheel& wheel : wheels) {
    const auto torch = Version::parse_prefix(wheel.name.version);
    if (!wheel.is_pytorch() || !torch || !wheel.os || !wheel.name.python() || !wheel.cuda
        || catalog.toolkit(*wheel.cuda) == nullptr) {
      continue;
    }
    if (catalog.release(*torch) == nullptr) {
      catalog.releases.insert(
        std::ranges::upper_bound(catalog.releases, *torch, {}, &Release::torch),
        {*torch, {}, {Evidence::measured, without_passwords(location)}});
    }
    Binary binary = binary_for(wheel, *torch, location);
    for (const IndexedWheel& other : wheels) {
      const auto& paired = catalog.release(*torch)->companions;
      const auto wanted = paired.find(normal_name(other.name.package));
      if (wanted != paired.end() && Version::parse_prefix(other.name.version) == wanted->second
          && goes_with(other, wheel)) {
        binary.files[wanted->first] = {other.location(), other.sha256};
      }
    }
    catalog.binaries.push_back(std::move(binary));
  }
  return catalog;
}

} // namespace oldflame

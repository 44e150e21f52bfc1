#include "python/environment.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "python/wheel.hpp"

#include <set>

namespace oldflame {

namespace {

// An installer of eggs may keep no list of files, but it names the modules at the top.
Result<Paths>
unlisted_files(const Path& metadata)
{
  const Path info = metadata.parent_path();
  if (info.filename() == "EGG-INFO") {
    return files_under(info.parent_path());
  }
  if (info.extension() != ".egg-info" && info.extension() != ".dist-info") {
    return Paths{metadata}; // a zipped egg, an .egg-link, or an .egg-info that is a single file
  }
  TRY_ASSIGN(Paths files, files_under(info));
  if (!is_file(info / "top_level.txt")) {
    return files;
  }
  TRY_ASSIGN(const std::string modules, read_file(info / "top_level.txt"));
  for (const auto name : tokens(modules)) {
    const Path module = info.parent_path() / to_path(base_name(name));
    if (is_folder(module) && !base_name(name).starts_with('.') && !base_name(name).empty()) {
      TRY_ASSIGN(const Paths inner, files_under(module));
      append(files, inner);
    } else if (is_file(to_path(to_text(module) + ".py"))) {
      files.push_back(to_path(to_text(module) + ".py"));
    }
  }
  return files;
}

// What one entry of site-packages says is installed, if anything.
std::optional<InstalledPackage>
package_at(const Path& entry)
{
  const Path ending = entry.extension();
  const std::string stem = to_text(entry.stem()); // NAME-VERSION, and for an egg more
  if (stem.empty() || !is_alnum(stem.front())) {  // pip renames what it is removing to "~..."
    return std::nullopt;
  }
  if (ending == ".egg-link") {
    return InstalledPackage{.name = normal_name(stem), .version = "", .record = entry};
  }
  const auto fields = split(stem, '-');
  InstalledPackage package = {.name = normal_name(fields[0]),
                              .version = fields.size() > 1 ? std::string(fields[1]) : "",
                              .record = {}};
  if (ending == ".dist-info") {
    package.record = entry / "RECORD";
    package.metadata = entry / "METADATA";
  } else if (ending == ".egg-info" && is_folder(entry)) {
    package.record = entry / "installed-files.txt";
    package.metadata = entry / "PKG-INFO";
  } else if (ending == ".egg" && is_folder(entry)) {
    package.metadata = entry / "EGG-INFO" / "PKG-INFO";
  } else if (ending == ".egg-info") {
    package.metadata = entry;
  } else if (ending == ".egg") {
    package.record = entry;
  }
  if (!is_file(package.record)) {
    package.record = package.metadata;
  }
  if (!is_file(package.record)) {
    return std::nullopt;
  }
  return package;
}

} // namespace

Result<Paths>
InstalledPackage::files() const
{
  const bool is_egg_list = record.filename() == "installed-files.txt";
  if (!from_conda && !is_egg_list && record.filename() != "RECORD") {
    return unlisted_files(record);
  }
  TRY_ASSIGN(const std::string text, read_file(record));
  Path base = record.parent_path().parent_path();
  Strings names;
  if (from_conda) {
    auto listed = read_json(text, [](const Json& json) { return json.at("files").get<Strings>(); });
    if (!listed) {
      return failure("{} is damaged: {}", record, listed.error().message);
    }
    names = std::move(*listed);
  } else if (is_egg_list) {
    base = record.parent_path();
    for (const auto line : lines(text)) {
      names.emplace_back(line);
    }
  } else {
    for (RecordRow& row : parse_record(text)) {
      names.push_back(std::move(row.path));
    }
  }
  Paths paths = {record};
  for (const std::string& listed : names) {
    paths.push_back((base / to_path(listed)).lexically_normal());
  }
  return paths;
}

Result<>
require_readable(const Path& prefix, const Path& site_packages)
{
  for (const Path& folder : {site_packages, prefix / "conda-meta"}) {
    if (exists_at(folder)) {
      TRY(read_directory(folder));
    }
  }
  return {};
}

Paths
byte_code_of(const Paths& files)
{
  std::map<Path, std::set<std::string>> modules; // by their folder
  for (const Path& file : files) {
    if (file.extension() == ".py") {
      modules[file.parent_path()].insert(to_text(file.stem()));
    }
  }
  Paths compiled;
  for (const auto& [folder, names] : modules) {
    for (const auto& entry : list_directory(folder / "__pycache__")) {
      // "module.cpython-311.pyc", or "module.cpython-311.opt-1.pyc".
      if (names.contains(entry.name.substr(0, entry.name.rfind(".cpython-")))) {
        compiled.push_back(folder / "__pycache__" / to_path(entry.name));
      }
    }
  }
  return compiled;
}

std::vector<InstalledPackage>
installed_packages(const Path& prefix, const Path& site_packages)
{
  std::vector<InstalledPackage> packages;
  for (const auto& entry : list_directory(site_packages)) {
    if (auto package = package_at(site_packages / to_path(entry.name))) {
      packages.push_back(std::move(*package));
    }
  }
  for (const auto& entry : list_directory(prefix / "conda-meta")) {
    const Path record = prefix / "conda-meta" / to_path(entry.name);
    const std::string stem = to_text(record.stem()); // NAME-VERSION-BUILD
    const auto fields = split(stem, '-');
    if (record.extension() == ".json" && fields.size() >= 3) {
      packages.push_back({normal_name(join(Strings(fields.begin(), fields.end() - 2), "-")),
                          std::string(fields[fields.size() - 2]),
                          true,
                          record});
    }
  }
  return packages;
}

std::string
torch_version_in(const Path& torch_folder)
{
  const std::string source = read_file(torch_folder / "version.py").value_or("");
  for (const auto line : lines(source)) {
    if (const auto words = tokens(line, " ='\""); words.size() == 2 && words[0] == "__version__") {
      return std::string(words[1]);
    }
  }
  return "";
}

std::optional<Version>
torch_cuda_in(const Path& torch_folder)
{
  static const Pattern k_cuda(R"((?m)^cuda\b[^=\n]*= *["']([\d.]+))");
  const std::string source = read_file(torch_folder / "version.py").value_or("");
  const auto cuda = Version::parse(k_cuda.group(source));
  return cuda ? std::optional(cuda->series()) : std::nullopt;
}

std::optional<InstalledTorch>
find_torch(const Interpreter& python)
{
  for (const Path& entry : python.import_path) {
    if (std::string version = torch_version_in(entry / "torch"); !version.empty()) {
      return InstalledTorch{entry / "torch", std::move(version)};
    }
  }
  return std::nullopt;
}

Paths
library_folders(const Interpreter& python, const Path& torch_folder)
{
  if (python.is_conda && is_within(torch_folder, python.prefix)) {
    return {python.prefix};
  }
  Paths folders = {torch_folder};
  for (const char* name : {"nvidia", "torch.libs", "torchvision", "torchaudio"}) {
    if (is_folder(torch_folder.parent_path() / name)) {
      folders.push_back(torch_folder.parent_path() / name);
    }
  }
  return folders;
}

const InstalledPackage*
find_package(const std::vector<InstalledPackage>& packages, std::string_view name)
{
  const auto found = std::ranges::find(packages, name, &InstalledPackage::name);
  return found == packages.end() ? nullptr : &*found;
}

} // namespace oldflame

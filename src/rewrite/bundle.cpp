#include "rewrite/bundle.hpp"

#include "base/embedded.hpp"
#include "binary/run_path.hpp"
#include "inspect/manifest.hpp"
#include "rewrite/licences.hpp"
#include "rewrite/rewrite_wheel.hpp"

namespace oldflame {
namespace {

std::string
from_origin(std::string_view file, std::string_view folder)
{
  const std::string way =
    to_portable_text(to_path(fmt::format("/{}.", folder))
                       .lexically_normal()
                       .lexically_relative(to_path(fmt::format("/{}", file)).parent_path()));
  return way == "." ? "$ORIGIN" : "$ORIGIN/" + way.substr(0, way.find_last_not_of('/') + 1);
}

std::function<std::unique_ptr<ByteSource>(ByteSource&)>
setting_run_paths(const Strings& paths)
{
  const std::string list = paths.empty() ? "$ORIGIN" : join(paths, ":");
  return [list](ByteSource& library) { return with_run_path(library, list); };
}

class Bundler
{
public:
  Bundler(const Catalog& catalog, const BundleRequest& request, Progress& progress)
    : m_catalog(catalog), m_request(request), m_progress(progress), m_wheel(request.wheel),
      m_wheel_contents(read_wheel_contents(catalog, m_wheel, request.wheel))
  {
  }

  Bundled
  bundle()
  {
    if (m_request.copy_libraries) {
      look_for_libraries();
    }
    if (!m_request.output.empty() && m_result.dependencies.missing.empty()) {
      m_result.output = m_request.output / to_path(m_wheel_contents.name.file_name());
      if (real_path(m_result.output) == real_path(m_request.wheel)) {
        malformed("the new wheel would replace it; name another folder with --output");
      }
      or_throw(require_replaceable(m_result.output));
      write();
    }
    return std::move(m_result);
  }

private:
  void
  look_for_libraries()
  {
    DependencyQuery query = {
      m_wheel_contents, {m_request.search, {}}, {}, [&](const std::string& path) {
        return m_wheel.open(*m_wheel.find(path));
      }};
    if (m_wheel_contents.os() == host_os()) {
      add_usual_places(query.search);
    }
    for (const Path& other : m_request.beside) {
      run_with_context(to_text(other), [&] {
        if (is_folder(other)) {
          append(query.at_hand, possible_libraries(other));
          return;
        }
        const ZipArchive archive(other);
        for (const ZipMember* member : possible_libraries(archive)) {
          query.at_hand.push_back(member->name);
        }
      });
    }
    const BundleRules rules = or_throw(load_bundle_rules());
    m_result.dependencies = find_dependencies(m_catalog, rules, query);
    if (m_request.nvidia_packages) {
      leave_to_packages(rules);
    }
    for (const FoundLibrary& library : m_result.dependencies.found) {
      m_result.licences[library.path] = find_licence(library.source);
    }
  }

  void
  leave_to_packages(const BundleRules& rules)
  {
    const Json manifest = manifest_so_far();
    const Toolkit* toolkit = toolkit_of(m_catalog, m_wheel_contents, manifest);
    const Json cudnn = manifest.value("/build/cudnn"_json_pointer, Json());
    const auto is_in_package = [&](std::string_view path) {
      const NvidiaPackage* package =
        toolkit == nullptr
          ? nullptr
          : rules.package_with(base_name(path),
                               m_wheel_contents.os().value_or(host_os()),
                               toolkit->series,
                               Version::parse(cudnn.is_string() ? cudnn.get<std::string>() : ""));
      if (package != nullptr) {
        add_once(m_result.requirements, package->requirement);
        add_once(m_package_folders, fmt::format("nvidia/{}/lib/", package->folder));
      }
      return package != nullptr;
    };
    Dependencies& needs = m_result.dependencies;
    std::erase_if(needs.found, [&](const FoundLibrary& each) { return is_in_package(each.path); });
    std::erase_if(needs.missing,
                  [&](const MissingLibrary& each) { return is_in_package(each.name); });
    std::erase_if(needs.added.library_set.libraries,
                  [&](const Library& each) { return is_in_package(each.path); });
  }

  // Has pip bring them, and on Windows has PyTorch look in them. Elsewhere the run paths do that.
  void
  require_packages(WheelChanges& changes)
  {
    const std::string name = dist_info_of(m_wheel) + "METADATA";
    const ZipMember* member = m_wheel.find(name);
    std::string metadata = member != nullptr ? m_wheel.read_text(*member) : "";
    const size_t second_line = metadata.find('\n') + 1;
    for (const std::string& requirement : m_result.requirements) {
      if (!contains(metadata, "Requires-Dist: " + requirement)) {
        metadata.insert(second_line, fmt::format("Requires-Dist: {}\n", requirement));
      }
    }
    changes.texts[name] = metadata;
    const ZipMember* start = m_wheel.find("torch/__init__.py");
    if (start == nullptr || m_wheel_contents.os() != Os::windows) {
      return;
    }
    std::string source = m_wheel.read_text(*start);
    const size_t loading = source.find("\nif sys.platform ==");
    if (loading == std::string::npos) {
      malformed("its torch/__init__.py has no place at which to add NVIDIA's folders");
    }
    const std::string_view finder = embedded_file("src/rewrite/nvidia_folders.py");
    if (!contains(source, finder)) {
      changes.texts[start->name] = source.insert(loading + 1, finder);
    }
  }

  // For one of the wheel's own files: folders of the build machine go, and those inside come.
  Strings
  run_paths_for(const LinkedFile& file) const
  {
    Strings paths;
    std::ranges::copy_if(file.linkage.run_paths, std::back_inserter(paths), [](const auto& path) {
      return path.starts_with("$ORIGIN");
    });
    const std::string own = library_folder_for(m_wheel_contents, file.path);
    if (std::ranges::any_of(m_result.dependencies.found, [&](const FoundLibrary& library) {
          return library.path.starts_with(own);
        })) {
      add_once(paths, from_origin(file.path, own));
    }
    for (const std::string& folder : m_package_folders) {
      add_once(paths, from_origin(file.path, folder));
    }
    for (const LinkedFile& other : m_wheel_contents.files) {
      if (has(file.linkage.needed, base_name(other.path))) {
        add_once(paths, from_origin(file.path, other.path.substr(0, other.path.rfind('/') + 1)));
      }
    }
    return paths;
  }

  void
  write()
  {
    const auto& found = m_result.dependencies.found;
    WheelChanges changes;
    for (const FoundLibrary& library : found) {
      changes.libraries.push_back({.name = library.path, .source = library.source});
      // One with no run path inherits its user's, and can stay exactly as its maker signed it.
      const Strings& paths = library.linkage.run_paths;
      if (!paths.empty() && paths[0] != "$ORIGIN") {
        changes.libraries.back().change = setting_run_paths({});
      }
    }
    for (const LinkedFile& file : m_wheel_contents.files) {
      // A RUNPATH is not inherited, so it is replaced even where its folders are right.
      const Strings paths = run_paths_for(file);
      if (m_request.copy_libraries && !file.linkage.is_windows
          && (paths != file.linkage.run_paths || !found.empty() || !m_package_folders.empty())) {
        changes.libraries.push_back({.name = file.path, .change = setting_run_paths(paths)});
      }
    }
    if (!m_result.requirements.empty()) {
      require_packages(changes);
    }
    const Json manifest = add_licences(changes);
    m_wheel_contents.merge(m_result.dependencies.added);
    changes.manifest = [&] { return make_manifest(m_catalog, m_wheel_contents, manifest); };
    m_progress.say(fmt::format("Writing {}", m_result.output));
    rewrite_wheel(m_wheel, changes, m_result.output, m_progress);
  }

  Json
  manifest_so_far()
  {
    Json manifest = read_manifest(m_wheel);
    if (manifest.is_null()) {
      manifest = Json::object();
    }
    if (!m_request.origin.is_null()) {
      manifest.update(m_request.origin);
    }
    return manifest;
  }

  // Returns the manifest so far, which lists them.
  Json
  add_licences(WheelChanges& changes)
  {
    Json manifest = manifest_so_far();
    manifest["bundled"] = manifest.value("bundled", Json::array());
    std::map<Path, std::string> added;
    for (const auto& [library, licence] : m_result.licences) {
      const std::string name =
        fmt::format("{}licenses/bundled/{}.txt", dist_info_of(m_wheel), base_name(library));
      if (!licence.empty() && added.emplace(licence, name).second
          && m_wheel.find(name) == nullptr) {
        changes.texts[name] = or_throw(read_file(licence));
      }
      manifest["bundled"].push_back(
        {{"path", library}, {"licence", licence.empty() ? Json() : Json(added.at(licence))}});
    }
    return manifest;
  }

  const Catalog& m_catalog;
  const BundleRequest& m_request;
  Progress& m_progress;
  ZipArchive m_wheel;
  WheelContents m_wheel_contents;
  Strings m_package_folders; // beside the wheel's own, with their slash
  Bundled m_result;
};

} // namespace

Result<Bundled>
bundle_wheel(const Catalog& catalog, const BundleRequest& request, Progress& progress)
{
  for (const Path& folder : request.search) {
    if (!is_folder(folder)) {
      return bad_input("there is no folder at {}", folder);
    }
  }
  auto result = catching([&] { return Bundler(catalog, request, progress).bundle(); });
  return result ? result : with_context(to_text(request.wheel.filename()), result.error());
}

Result<>
require_replaceable(const Path& wheel)
{
  const auto manifest = catching([&] {
    ZipArchive archive(wheel);
    return read_manifest(archive);
  });
  TRY(check_interrupt());
  if (exists_at(wheel) && manifest.value_or(Json()).is_null()) {
    return bad_input("{} is not oldflame's, and would be replaced. Move it, or name another folder "
                     "with --output.",
                     wheel);
  }
  return {};
}

std::string
describe_missing(const Dependencies& dependencies)
{
  std::string text;
  for (const MissingLibrary& library : dependencies.missing) {
    text += fmt::format("  - {}\n", describe(library));
  }
  text += dependencies.looked_in.empty() ? "  No folder was searched.\n" : "  It looked in:\n";
  for (const Path& folder : dependencies.looked_in) {
    text += fmt::format("    {}\n", folder);
  }
  return text;
}

} // namespace oldflame

#include "installer/origins.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/url.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

bool
is_egg_link(const InstalledPackage& package)
{
  return package.record.extension() == ".egg-link";
}

// Its first line is the folder that has the project's .egg-info.
Path
linked_folder(const InstalledPackage& package)
{
  const std::string text = read_file(package.record).value_or("");
  const auto rows = lines(text);
  return absolute_path(package.record.parent_path() / to_path(rows.empty() ? "" : trim(rows[0])));
}

// The scheme, the login with its "@", and the rest.
std::vector<std::string_view>
parts_around_login(std::string_view url)
{
  static const Pattern k_parts("^((?:[^/]*//)?)((?:[^/]*@)?)(.*)");
  return k_parts.find(url);
}

bool
is_repository(std::string_view url)
{
  return contains(url.substr(0, url.find(':')), "+");
}

// What stays the same in each installer's spelling of an address.
std::string
bare_place(const std::string& url)
{
  static const Pattern k_subdirectory("[#&]subdirectory=([^&]*)");
  std::string_view rest = parts_around_login(url)[3];
  rest = rest.substr(0, rest.find_first_of(is_repository(url) ? "@#" : "#"));
  return to_lower(fmt::format("{} {}",
                              decode_url_text(rest.substr(0, rest.find_last_not_of('/') + 1)),
                              k_subdirectory.group(url)));
}

} // namespace

std::vector<InstalledPackage>
packages_with_linked_metadata(const Interpreter& python)
{
  auto packages = installed_packages(python.prefix, python.site_packages);
  for (InstalledPackage& package : packages) {
    if (!is_egg_link(package)) {
      continue;
    }
    for (const Path& folder : list_folders(linked_folder(package))) {
      if (folder.extension() == ".egg-info"
          && normal_name(to_text(folder.stem())) == package.name) {
        package.metadata = folder / "PKG-INFO";
        package.version = metadata_field(read_file(package.metadata).value_or(""), "version");
      }
    }
  }
  return packages;
}

std::string
address_in_record(const Json& record)
{
  std::string url = record.at("url");
  if (record.contains("vcs_info")) {
    const Json& vcs = record.at("vcs_info");
    url = fmt::format("{}+{}@{}", vcs.value("vcs", ""), url, vcs.value("commit_id", ""));
  }
  if (record.contains("subdirectory")) {
    url += "#subdirectory=" + record.value("subdirectory", "");
  }
  return url;
}

std::optional<Listed>
installed_from(const InstalledPackage& package)
{
  Listed origin;
  origin.name = package.name;
  if (is_egg_link(package)) {
    origin.url = file_url(linked_folder(package));
    origin.is_editable = true;
    return origin;
  }
  // conda's packages have the record of the folder in which they were built.
  const Path info = package.record.parent_path();
  if (!is_file(info / "direct_url.json")
      || read_file(info / "INSTALLER").value_or("").starts_with("conda")) {
    return std::nullopt;
  }
  const auto read =
    read_json(read_file(info / "direct_url.json").value_or(""), [&](const Json& record) {
      origin.url = address_in_record(record);
      origin.is_editable = record.value("dir_info", Json::object()).value("editable", false);
      return origin;
    });
  return read ? std::optional(*read) : std::nullopt;
}

const Listed*
requirement_behind(const std::string& name,
                   const std::string& url,
                   const std::vector<Listed>& known)
{
  static const Pattern k_egg(R"([#&]egg=([\w.-]+))");
  const auto found = std::ranges::find_if(known, [&](const Listed& listed) {
    if (listed.url.empty() || !listed.name.empty()) {
      return !listed.url.empty() && listed.name == name;
    }
    // For an editable repository, pip reports the folder that it has cloned it into.
    return bare_place(listed.url) == bare_place(url)
           || (listed.is_editable && normal_name(k_egg.group(listed.url)) == name);
  });
  return found == known.end() ? nullptr : &*found;
}

Listed
exactly(const std::string& name, const std::string& url, const Listed& asked)
{
  Listed exact;
  exact.name = name;
  exact.url = asked.url;
  exact.is_editable = asked.is_editable;
  if (is_repository(url) && !asked.is_editable) { // the report has the commit
    const auto reported = parts_around_login(url);
    exact.url = fmt::format("{}{}{}", reported[1], parts_around_login(asked.url)[2], reported[3]);
  }
  return exact;
}

} // namespace oldflame

#include "python/project_file.hpp"

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/url.hpp"
#include "python/poetry.hpp"
#include "python/requirements_file.hpp"
#include "python/uv_pins.hpp"
#include "python/wheel.hpp"

#include <array>
#include <sstream>

namespace oldflame {
namespace {

// Those of [tool.uv] that say how packages are chosen and built, and hold no path.
constexpr std::array k_settings_for_uv = {"prerelease",
                                          "resolution",
                                          "exclude-newer",
                                          "exclude-dependencies",
                                          "dependency-metadata",
                                          "no-binary-package",
                                          "no-build-package",
                                          "no-build-isolation",
                                          "no-build-isolation-package",
                                          "extra-build-dependencies",
                                          "extra-build-variables",
                                          "build-constraint-dependencies",
                                          "config-settings",
                                          "config-settings-package"};

struct Project
{
  Path folder;
  toml::table table;

  TomlView
  uv() const
  {
    return table["tool"]["uv"];
  }

  std::string
  name() const
  {
    return normal_name(string_in(table["project"]["name"]));
  }
};

Result<Project>
project_from(const Path& folder, std::string_view text)
{
  TRY_ASSIGN(toml::table table,
             parse_project(without_uv_pins(text)).and_then(with_poetry_translated));
  return Project{folder, std::move(table)};
}

std::optional<Project>
project_in(const Path& folder)
{
  auto project = read_file(folder / k_project_file)
                   .and_then([](const std::string& saved) { return decode_text(saved); })
                   .and_then([&](const std::string& text) { return project_from(folder, text); });
  return project ? std::optional(std::move(*project)) : std::nullopt;
}

Paths
workspace_folders(const Project& root)
{
  Paths members = {root.folder};
  for (const std::string& glob : strings_in(root.uv()["workspace"]["members"])) {
    Paths folders = {root.folder};
    for (const auto step : tokens(glob, "/")) {
      Paths inner;
      for (const Path& folder : folders) {
        if (!contains(step, "*")) {
          inner.push_back((folder / to_path(step)).lexically_normal());
          continue;
        }
        std::ranges::copy_if(list_folders(folder), std::back_inserter(inner), [&](const Path& one) {
          return matches_glob(to_text(one.filename()), step);
        });
      }
      folders = inner;
    }
    append(members, folders);
  }
  return members;
}

// A member of a workspace has the sources and the settings of its root.
Project
root_of(const Project& project)
{
  for (Path folder = project.folder; folder.has_relative_path(); folder = folder.parent_path()) {
    if (auto root = project_in(folder);
        root && has(workspace_folders(*root), project.folder) && root->uv()["workspace"]) {
      return std::move(*root);
    }
  }
  return project;
}

TomlView
entry_for(TomlView table, const std::string& name)
{
  if (const toml::table* entries = table.as_table()) {
    for (const auto& [key, value] : *entries) {
      if (normal_name(key.str()) == name) {
        return TomlView(value);
      }
    }
  }
  return {};
}

std::string
repository_address(TomlView source)
{
  static const Pattern k_scp_form(R"(^([\w.-]+@[\w.-]+):(.*))");
  std::string url = string_in(source["git"]);
  if (const auto parts = k_scp_form.find(url); !parts.empty()) {
    url = fmt::format("ssh://{}/{}", parts[1], parts[2]);
  }
  const std::string revision =
    string_in(source["rev"]) + string_in(source["tag"]) + string_in(source["branch"]);
  return (url.starts_with("git+") ? url : "git+" + url) + (revision.empty() ? "" : "@" + revision);
}

class ProjectReader
{
public:
  ProjectReader(Project project, RequirementList& list)
    : m_project(std::move(project)), m_root(root_of(m_project)), m_list(list)
  {
  }

  Result<>
  read()
  {
    TRY_ASSIGN(m_settings, parse_project(m_list.uv_settings));
    if (const toml::table* earlier = m_settings["tool"]["uv"].as_table()) {
      m_settings = toml::table(*earlier);
    }
    read_settings();
    add_all(m_root.uv()["constraint-dependencies"], m_list.constraints);
    add_all(m_root.uv()["override-dependencies"], m_list.overrides);
    read_dependencies();
    std::ostringstream text;
    text << toml::table{{"tool", toml::table{{"uv", m_settings}}}};
    m_list.uv_settings = m_settings.empty() ? "" : text.str();
    return m_first_fault;
  }

private:
  void
  note(const Result<>& outcome)
  {
    if (m_first_fault) {
      m_first_fault = outcome;
    }
  }

  void
  read_dependencies()
  {
    const TomlView standard = std::as_const(m_project.table)["project"];
    const TomlView tool = std::as_const(m_project.table)["tool"];
    const bool is_dynamic = has(strings_in(standard["dynamic"]), "dependencies");
    Strings files = strings_in(tool["setuptools"]["dynamic"]["dependencies"]["file"]);
    append(files, strings_in(tool["hatch"]["metadata"]["hooks"]["requirements_txt"]["files"]));
    if (standard["dependencies"] || (standard && !is_dynamic)) {
      add_all(standard["dependencies"], m_list.requirements);
    } else if (!files.empty()) {
      for (const std::string& file : files) {
        RequirementList lines;
        note(is_project_file(to_path(file))
               ? bad_input("{} is no list of packages", file)
               : lines.add_file_offline(m_project.folder / to_path(file)));
        for (const std::string& line : lines.requirements) {
          note(add(line, "", m_list.requirements));
        }
      }
    } else if (is_dynamic || is_file(m_project.folder / "setup.py")
               || is_file(m_project.folder / "setup.cfg")) {
      m_list.uninstalled_projects.push_back(file_url(m_project.folder));
      m_list.requirements.push_back(file_url(m_project.folder));
    } else {
      note(bad_input("it lists no packages. If the project has a requirements.txt, name that."));
    }
  }

  void
  add_all(TomlView texts, Strings& lines, const std::string& marker = "")
  {
    for (const std::string& text : strings_in(texts)) {
      note(add(text, marker, lines));
    }
  }

  Result<>
  add(const std::string& text, const std::string& marker, Strings& lines)
  {
    std::string whole = text;
    for (const char* root : {"file:///${PROJECT_ROOT}", "{root:uri}"}) { // uv's and PDM's; Hatch's
      whole = replace_all(whole, root, file_url(m_project.folder));
    }
    TRY_ASSIGN(Listed listed, Listed::read(whole, false, {m_project.folder}));
    listed.marker = both_markers(marker, listed.marker);
    if (!listed.name.empty() && listed.name == m_project.name()) {
      for (const std::string& extra : listed.extras) {
        if (!has(m_own_extras, normal_name(extra))) {
          m_own_extras.push_back(normal_name(extra));
          const TomlView optional =
            std::as_const(m_project.table)["project"]["optional-dependencies"];
          add_all(entry_for(optional, normal_name(extra)), lines, listed.marker);
        }
      }
      return {};
    }
    const Project& owner = entry_for(m_project.uv()["sources"], listed.name) ? m_project : m_root;
    bool needs_plain_line = true;
    for (const TomlView& source : elements_of(entry_for(owner.uv()["sources"], listed.name))) {
      if (source["extra"] || source["group"]) {
        continue;
      }
      if (source["index"]) {
        TRY(tie_to_index(listed.name, source));
        continue;
      }
      TRY_ASSIGN(Listed placed, from_source(listed, source, owner.folder));
      placed.is_editable = placed.is_editable && &lines == &m_list.requirements;
      lines.push_back(placed.line());
      needs_plain_line = needs_plain_line && !string_in(source["marker"]).empty();
    }
    if (needs_plain_line) {
      lines.push_back(listed.line());
    }
    return {};
  }

  Result<Listed>
  from_source(Listed listed, TomlView source, const Path& folder) const
  {
    listed.marker = both_markers(listed.marker, string_in(source["marker"]));
    listed.is_editable = source["editable"].value_or(bool(source["workspace"]));
    listed.url = source["git"] ? repository_address(source) : string_in(source["url"]);
    if (source["path"]) {
      listed.url = file_url(absolute_path(folder / to_path(string_in(source["path"]))));
    }
    for (const Path& member : source["workspace"] ? workspace_folders(m_root) : Paths()) {
      if (const auto project = project_in(member); project && project->name() == listed.name) {
        listed.url = file_url(member);
      }
    }
    if (listed.url.empty()) {
      return bad_input("the place that it names for {} cannot be found", listed.name);
    }
    if (source["subdirectory"]) {
      listed.url += "#subdirectory=" + string_in(source["subdirectory"]);
    }
    listed.is_editable = listed.is_editable && is_folder(path_of_file_url(listed.url).value_or(""));
    return listed;
  }

  Result<>
  tie_to_index(const std::string& package, TomlView source)
  {
    const std::string index = string_in(source["index"]);
    if (!has(m_index_names, index)) {
      return bad_input("{} is to come from the index '{}', which it does not list", package, index);
    }
    toml::table tie{{"index", index}};
    if (const std::string marker = string_in(source["marker"]); !marker.empty()) {
      tie.insert("marker", marker);
    }
    toml::table& sources = *m_settings.emplace<toml::table>("sources").first->second.as_table();
    toml::array& ties = *sources.emplace<toml::array>(package).first->second.as_array();
    if (std::none_of(ties.begin(), ties.end(), [&](const toml::node& one) {
          return *one.as_table() == tie;
        })) {
      ties.push_back(std::move(tie));
    }
    add_once(m_list.from_named_index, package);
    return {};
  }

  void
  read_index(toml::table index, const Path& folder)
  {
    const std::string name = string_in(std::as_const(index)["name"]);
    std::string url = string_in(std::as_const(index)["url"]);
    if (!name.empty() && has(m_index_names, name)) {
      return;
    }
    m_index_names.push_back(name);
    if (!contains(url, "://")) {
      url = file_url(absolute_path(folder / to_path(url)));
      index.insert_or_assign("url", url);
    }
    const bool is_default = index["default"].value_or(false);
    if (is_default && !is_pytorch_index(url)) {
      add_place_option("--index-url", url, {folder}, m_list);
    }
    if (is_default || is_pytorch_index(url)) {
      if (name.empty()) {
        return;
      }
      index.erase("default");
      index.insert_or_assign("explicit", true);
    }
    m_list.has_ranked_index = m_list.has_ranked_index || !index["explicit"].value_or(false);
    m_settings.emplace<toml::array>("index").first->second.as_array()->push_back(std::move(index));
  }

  void
  read_settings()
  {
    for (const TomlView& earlier : elements_of(std::as_const(m_settings)["index"])) {
      m_index_names.push_back(string_in(earlier["name"]));
    }
    for (const Project* project : {&m_project, &m_root}) {
      for (const TomlView& index : elements_of(project->uv()["index"])) {
        if (index.is_table()) {
          read_index(*index.as_table(), project->folder);
        }
      }
    }
    const TomlView uv = m_root.uv();
    if (string_in(uv["index-strategy"]) == "unsafe-best-match") {
      m_list.has_ranked_index = false;
    }
    for (const char* key : {"index-url", "extra-index-url", "find-links"}) {
      for (const std::string& place : strings_in(uv[key])) {
        add_place_option(fmt::format("--{}", key), place, {m_root.folder}, m_list);
      }
    }
    if (uv["no-index"].value_or(false)) {
      m_list.options.emplace_back("--no-index");
    }
    for (const char* key : k_settings_for_uv) {
      if (uv[key]) {
        m_settings.insert(key, uv[key]);
      }
    }
  }

  Project m_project;
  Project m_root;
  RequirementList& m_list;
  toml::table m_settings; // for uv
  Strings m_index_names;
  Strings m_own_extras;
  Result<> m_first_fault;
};

} // namespace

bool
is_project_file(const Path& file)
{
  return file.extension() == ".toml" || file.filename() == "setup.py"
         || file.filename() == "setup.cfg";
}

Result<>
read_project(const Path& file, std::string_view text, RequirementList& list)
{
  TRY_ASSIGN(Project project,
             project_from(file.parent_path(), file.extension() == ".toml" ? text : ""));
  return ProjectReader(std::move(project), list).read();
}

} // namespace oldflame

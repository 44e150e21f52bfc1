#include "python/requirement_list.hpp"

#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"
#include "base/url.hpp"
#include "python/requirements_file.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

bool
is_address(std::string_view text)
{
  static const Pattern k_scheme(R"((?i)^(?:[a-z][a-z\d+.-]+://|file:/|(?:git|hg|svn|bzr)\+))");
  return k_scheme.is_in(text);
}

// In an address, a semicolon starts a marker only beside a space.
std::string
take_marker(std::string_view& text)
{
  static const Pattern k_after_address(R"(^(.*?)(?:\s;|;\s)(.*)$)");
  static const Pattern k_after_other("^(.*?);(.*)$");
  const auto parts = (contains(text, ":/") ? k_after_address : k_after_other).find(text);
  if (parts.empty()) {
    return "";
  }
  text = trim(parts[1]);
  return std::string(trim(parts[2]));
}

Strings
take_extras(std::string_view& text)
{
  static const Pattern k_extras(R"(^(.*)\[([\w, .-]*)\]$)");
  const auto parts = k_extras.find(text);
  if (parts.empty()) {
    return {};
  }
  text = parts[1];
  const auto names = tokens(parts[2], ", ");
  return {names.begin(), names.end()};
}

// Empty for a path that leads nowhere, unless it `may_be_absent`.
std::string
address_of(std::string_view place, const Paths& folders, bool may_be_absent)
{
  if (is_address(place)) {
    return replace_all(place, " ", "%20");
  }
  Path path = user_path(place);
  std::string fragment;
  if (place.starts_with("file:")) {
    const size_t end = std::min(place.find('#'), place.size());
    fragment = place.substr(end);
    path = to_path(decode_url_text(place.substr(5, end - 5)));
  }
  for (const Path& folder : folders) {
    if (exists_at(folder / path)) {
      return file_url(absolute_path(folder / path)) + fragment;
    }
  }
  return may_be_absent ? file_url(absolute_path(path)) + fragment : "";
}

// A name is a package's even if a folder has it too, as in pip.
bool
is_archive_in(std::string_view text, const Paths& folders)
{
  static const Pattern k_ending(R"((?i)\.(?:zip|tar|tgz|tbz|txz|tar\.\w+)$)");
  return k_ending.is_in(text) && !address_of(text, folders, false).empty();
}

// "#egg=NAME[EXTRA]" is the only way to give pip the extras of a bare address.
void
take_name_from_address(Listed& listed)
{
  static const Pattern k_egg(R"(^(.*[#&]egg=([\w.-]+))(\[[\w,.-]*\])(.*)$)");
  if (const auto egg = k_egg.find(listed.url); !egg.empty()) {
    std::string_view extras = egg[3];
    listed.extras = take_extras(extras);
    listed.name = normal_name(egg[2]);
    listed.url = std::string(egg[1]) + std::string(egg[4]);
  } else if (const auto wheel = WheelName::parse(url_file_name(listed.url))) {
    listed.name = normal_name(wheel->package);
  }
}

} // namespace

Result<Listed>
Listed::read(std::string_view text, bool is_editable, const Paths& folders)
{
  static const Pattern k_named_place(R"(^([A-Za-z\d][\w.-]*\s*(?:\[[^\]]*\])?)\s*@\s*(.+)$)");
  std::string_view place = trim(text);
  const std::string marker = take_marker(place);
  const auto named = k_named_place.find(place);
  const bool is_place = named.empty() && (is_editable || is_archive_in(place, folders));
  Listed listed;
  if (const auto plain = Requirement::parse(named.empty() ? place : named[1]); plain && !is_place) {
    listed = {*plain};
  }
  listed.marker = marker;
  listed.is_editable = is_editable;
  if (!named.empty() || listed.name.empty()) {
    place = named.empty() ? place : named[2];
    if (!contains(place, "egg=")) {
      append(listed.extras, take_extras(place));
    }
    const bool is_for_other_system = !marker.empty() && place.find_first_of("./\\") != place.npos;
    listed.url = place.empty() ? "" : address_of(place, folders, is_for_other_system);
    if (listed.url.empty()) {
      listed.name.clear();
    } else if (listed.name.empty() && !is_editable) {
      take_name_from_address(listed);
    }
  }
  if (listed.key().empty() || contains(text, "\n") || trim(text).starts_with('-')) {
    return bad_input(
      "'{}' is neither a package, like demucs or \"demucs>=4\", nor a file that exists",
      without_passwords(text).substr(0, 200));
  }
  return listed;
}

Listed
Listed::parse(std::string_view line)
{
  const bool is_editable = line.starts_with("-e ");
  return read(line.substr(is_editable ? 3 : 0), is_editable, {Path()}).value_or(Listed());
}

std::string
Listed::line() const
{
  const std::string with = extras.empty() ? "" : "[" + join(extras, ",") + "]";
  std::string spelt = url + with;
  if (is_editable) {
    spelt.insert(0, "-e ");
  } else if (!name.empty()) {
    spelt = name + with + (url.empty() ? specifier : " @ " + url);
  } else if (const auto path = path_of_file_url(url); path && !extras.empty()) {
    spelt = to_text(*path) + with; // pip would take them for a part of the address
  }
  return marker.empty() ? spelt : spelt + " ; " + marker;
}

const std::string&
Listed::key() const
{
  return name.empty() ? url : name;
}

Result<>
RequirementList::add(std::string_view text)
{
  if (text.ends_with(".txt") && is_file(user_path(text))) {
    return bad_input("{0} is a list of packages, so put -r before it: -r {0}", text);
  }
  TRY_ASSIGN(const Listed listed, Listed::read(text, false, {current_directory()}));
  requirements.push_back(listed.line());
  return {};
}

Result<>
RequirementList::add_file(const Path& file, bool as_constraints)
{
  // On Windows, an address that was taken for a path has had its slashes turned.
  const std::string address = to_portable_text(file);
  return read_requirements(
    is_address(address) ? address : to_text(file), {.as_constraints = as_constraints}, *this);
}

Result<>
RequirementList::add_file_offline(const Path& file)
{
  return read_requirements(to_text(file), {.is_offline = true}, *this);
}

std::vector<Requirement>
RequirementList::take(const Strings& names, const Markers& markers)
{
  std::vector<Requirement> taken;
  Strings overridden;
  for (Strings* list : {&overrides, &requirements, &constraints}) {
    std::erase_if(*list, [&](const std::string& line) {
      const auto requirement = Requirement::parse(line);
      if (!requirement || !has(names, requirement->name)) {
        return false;
      }
      if (requirement->applies(markers) == false) {
        return true;
      }
      append(taken_extras[requirement->name], requirement->extras);
      if (list == &overrides) {
        overridden.push_back(requirement->name);
      }
      if (list == &overrides || !has(overridden, requirement->name)) {
        taken.push_back(*requirement);
      }
      return true;
    });
  }
  std::erase_if(from_named_index, [&](const std::string& name) { return has(names, name); });
  return taken;
}

Strings
RequirementList::names(const Markers& markers) const
{
  Strings found;
  for (const std::string& line : requirements) {
    const auto requirement = Requirement::parse(line);
    if (requirement && requirement->applies(markers) != false) {
      add_once(found, requirement->name);
    }
  }
  return found;
}

RequirementList
RequirementList::narrowed_to(const Markers& markers) const
{
  RequirementList narrowed = *this;
  narrowed.requirements.clear();
  for (const std::string& line : requirements) {
    Listed listed = Listed::parse(line);
    if (listed.applies(markers) == false) {
      continue;
    }
    listed.marker.clear(); // pip takes none after -e
    narrowed.requirements.push_back(listed.is_editable ? listed.line() : line);
  }
  return narrowed;
}

bool
is_pytorch_index(std::string_view url)
{
  static const Pattern k_folder(R"((?:/whl|torch[\w-]*)/(?:\w+/)?(?:cu\d+|cpu|rocm[\d.]+|xpu)/?$)");
  return k_folder.is_in(url);
}

} // namespace oldflame

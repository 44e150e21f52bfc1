#include "apply/users_holds.hpp"

#include "base/pattern.hpp"
#include "base/url.hpp"
#include "installer/origins.hpp"
#include "repair/install_plan.hpp"

namespace oldflame {
namespace {

// pip fetches a file on the web itself where it alone has the proxy for that.
Result<RequirementList>
users_constraints(const InstallerSettings& settings)
{
  RequirementList list;
  for (const std::string& place : settings.constraint_files()) {
    if (is_web_address(place) && !(settings.value("proxy") + settings.value("cert")).empty()) {
      list.constraints.push_back("-c " + place);
    } else if (const auto read = list.add_file(user_path(place), true); !read) {
      return with_context("your constraints for pip or uv", read.error());
    }
  }
  return list;
}

bool
is_named_in(const std::string& message, const std::string& package)
{
  return Pattern(
           fmt::format(R"((?i)(?:^|[^\w-]){}(?:$|[^\w-]))", replace_all(package, "-", "[-_.]")))
    .is_in(message);
}

} // namespace

UsersHolds::UsersHolds(const Catalog& catalog, const std::vector<InstalledPackage>& installed)
{
  for (const InstalledPackage& package : installed) {
    const auto origin = installed_from(package);
    if (origin && !goes_with_pytorch(catalog, package.name)
        && !catalog.packages.is_library(package.name)) {
      const auto path = path_of_file_url(origin->url);
      m_own[package.name] = {package.version, path ? to_text(*path) : origin->url};
    }
  }
}

Result<Strings>
UsersHolds::add_to(Wanted& asked,
                   const InstallerSettings& settings,
                   const Markers& markers,
                   const Strings& decided,
                   const std::optional<Recipe>& recipe)
{
  TRY_ASSIGN(RequirementList users, users_constraints(settings));
  m_files = join_prose(settings.constraint_files(), "or");
  Strings notes;
  for (const Requirement& pin : users.take(decided, markers)) {
    if (recipe && !pin.allows(recipe->version_of(pin.name))) {
      add_once(notes,
               fmt::format("Your constraint {} was set aside. Take it out of {}, or pip will "
                           "install nothing that needs {} here.",
                           pin.text(),
                           m_files,
                           pin.name));
    }
  }
  m_constrained = RequirementList{.requirements = users.constraints}.names(markers);
  append(asked.constraints, users.constraints);
  append(asked.options, users.options);
  asked.listed.hashes.merge(users.hashes);
  hold_own_packages(asked);
  return notes;
}

// One that is asked for by its place again may come in any version, and a line with no name could
// be any of them.
void
UsersHolds::hold_own_packages(Wanted& asked) const
{
  Strings placed;
  for (const std::string& line : asked.requirements) {
    if (const Listed listed = Listed::parse(line); !listed.url.empty()) {
      placed.push_back(listed.name);
    }
  }
  for (const auto& [name, package] : m_own) {
    if (!has(placed, "") && !has(placed, name) && !asked.stand_ins.contains(name)
        && Version::parse_prefix(package.version) && !contains(package.version, "_")) {
      asked.constraints.push_back(name + "==" + package.version);
    }
  }
}

bool
UsersHolds::is_own(const std::string& package) const
{
  return m_own.contains(package);
}

std::string
UsersHolds::why_it_stays(const std::string& package) const
{
  return fmt::format("{0} was installed from {1}, so it is never exchanged for a package of that "
                     "name in an index. If that is what you want, uninstall {0} first.",
                     package,
                     m_own.at(package).origin);
}

Result<>
UsersHolds::allow_from_index(const std::string& package, const std::string& version) const
{
  if (is_own(package)) {
    return refusal("{} {} would be needed. {}", package, version, why_it_stays(package));
  }
  return {};
}

std::string
UsersHolds::explained(const std::string& conflict) const
{
  std::string text = conflict;
  for (const auto& [name, package] : m_own) {
    if (is_named_in(conflict, name)) {
      text += "\n    " + why_it_stays(name);
    }
  }
  for (const std::string& name : m_constrained) {
    if (is_named_in(conflict, name)) {
      text +=
        fmt::format("\n    Your own constraints, in {}, have a line about {}.", m_files, name);
    }
  }
  return text;
}

} // namespace oldflame

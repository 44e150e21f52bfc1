#include "journal/undo_plan.hpp"

#include "journal/journal.hpp"
#include "journal/later_changes.hpp"
#include "journal/take_back.hpp"
#include "python/requirements.hpp"

namespace oldflame {
namespace {

class UndoPlanner
{
public:
  UndoPlanner(Path root, const PackageNames& names, JournalEntry entry, bool spares_nothing)
    : m_root(std::move(root)), m_names(names), m_spares_nothing(spares_nothing),
      m_saved(saved_packages(entry)), m_plan{.entry = std::move(entry)}
  {
  }

  Result<UndoPlan>
  plan()
  {
    JournalEntry& entry = m_plan.entry;
    TRY_ASSIGN(m_packages, sort_by_origin(m_root, entry));
    TRY(add_later_companions());
    TRY_ASSIGN(const EditedFiles edited, find_edited_files(m_root, entry));
    if (!m_spares_nothing) {
      TRY(choose_what_stays(changes_of_the_user(edited)));
    }
    TRY_ASSIGN(const LaterNeeds needs,
               find_later_needs(entry, m_packages, m_plan.changed, m_names.pytorch));
    for (const UnmetNeed& need : needs.broken) {
      add_once(m_plan.objections, need.text);
    }
    entry.spared = m_plan.changed;
    if (!m_spares_nothing) {
      m_plan.needed = needs.needed;
    }
    for (const auto& [name, user] : m_plan.needed) {
      entry.spared.push_back(name);
    }
    for (const auto& [file, owners] : edited) {
      if (std::ranges::find_first_of(owners, entry.spared) == owners.end()) {
        m_plan.edited_files.push_back(file);
      }
    }
    TRY(list_what_goes());
    return std::move(m_plan);
  }

private:
  const InstalledPackage*
  installed(const std::string& name) const
  {
    const InstalledPackage* brought = find_package(m_packages.brought, name);
    return brought != nullptr ? brought : find_package(m_packages.later, name);
  }

  // One that was installed for the PyTorch that goes cannot even be imported beside another.
  Result<>
  add_later_companions()
  {
    TRY_ASSIGN(const LaterNeeds needs,
               find_later_needs(m_plan.entry, m_packages, {}, m_names.pytorch));
    for (const UnmetNeed& need : needs.broken) {
      if (has(m_names.companions, need.package) && has(m_names.pytorch, need.needed)) {
        m_plan.entry.packages.insert(need.package);
        m_later_companions.push_back(need.package);
        add_once(m_plan.objections, need.text + ", so it would be removed");
      }
    }
    return {};
  }

  // What the user has done to each of the entry's packages.
  std::map<std::string, std::string>
  changes_of_the_user(const EditedFiles& edited) const
  {
    std::map<std::string, std::string> changes;
    for (const InstalledPackage& package : m_packages.later) {
      changes[package.name] = fmt::format("installed {} {}", package.name, package.version);
    }
    const Path site_packages = m_root / to_path(m_plan.entry.site_packages);
    for (const auto& [file, owners] : edited) {
      for (const std::string& name : owners) {
        changes.emplace(name, "edited " + to_text(file.lexically_relative(site_packages)));
      }
    }
    std::erase_if(changes, [&](const auto& change) {
      return !m_plan.entry.packages.contains(change.first) || has(m_later_companions, change.first);
    });
    return changes;
  }

  // Why the package cannot stay as it is while the others go back, or nothing.
  Result<std::string>
  why_it_must_go(const std::string& name, const std::map<std::string, std::string>& changes) const
  {
    if (has(m_names.pytorch, name) || has(m_names.companions, name) || m_names.is_library(name)) {
      return "PyTorch and its parts work only together";
    }
    const InstalledPackage* present = installed(name);
    for (const InstalledPackage& returning : m_saved) {
      const bool may_stay = changes.contains(returning.name)
                            && !has(m_names.pytorch, returning.name)
                            && !has(m_names.companions, returning.name);
      if (may_stay || present == nullptr) {
        continue;
      }
      TRY_ASSIGN(const auto requirements, requirements_of(returning));
      for (const Requirement& requirement : requirements) {
        if (requirement.name == name && requirement.applies({}) != false
            && !requirement.allows(present->version)) {
          return fmt::format(
            "{} {} needs {}", returning.name, returning.version, requirement.text());
        }
      }
    }
    return "";
  }

  Result<>
  choose_what_stays(const std::map<std::string, std::string>& changes)
  {
    std::map<std::string, Strings> overruled; // what the user has done, by the reason
    for (const auto& [name, deed] : changes) {
      TRY_ASSIGN(const std::string reason, why_it_must_go(name, changes));
      if (reason.empty()) {
        m_plan.changed.push_back(name);
      } else {
        add_once(overruled[reason], deed);
      }
    }
    for (const auto& [reason, deeds] : overruled) {
      m_plan.objections.push_back(
        fmt::format("you have {} since. That would be undone too, because {}",
                    join_prose(deeds, "and"),
                    reason));
    }
    return {};
  }

  Result<>
  list_what_goes()
  {
    JournalEntry& entry = m_plan.entry;
    const auto version_of = [](const InstalledPackage* package) {
      return package == nullptr ? std::nullopt : std::optional(package->version);
    };
    for (const std::string& name : entry.packages) {
      if (!has(entry.spared, name)) {
        m_plan.packages.push_back(
          {name, version_of(installed(name)), version_of(find_package(m_saved, name))});
      }
    }
    // So that a run which has to finish this undo does not spare them.
    for (const InstalledPackage& package : m_packages.later) {
      if (entry.packages.contains(package.name) && !has(entry.spared, package.name)) {
        TRY_ASSIGN(std::string fingerprint, fingerprint_of(package));
        entry.records_after.insert(std::move(fingerprint));
      }
    }
    m_plan.settings = settings_of(m_root, entry);
    return {};
  }

  Path m_root;
  const PackageNames& m_names;
  bool m_spares_nothing;
  std::vector<InstalledPackage> m_saved;
  UndoPlan m_plan;
  PackagesByOrigin m_packages;
  Strings m_later_companions;
};

// The last install, and then the retargeting after it.
Result<std::vector<JournalEntry>>
entries_to_undo(const Path& root)
{
  TRY_ASSIGN(auto entries, read_journal(root));
  const auto last =
    std::ranges::find(entries.rbegin(), entries.rend(), ChangeKind::install, &JournalEntry::kind);
  if (last == entries.rend()) {
    return refusal("oldflame has made no install in {} that it could undo", root);
  }
  entries.erase(entries.begin(), last.base() - 1);
  return entries;
}

} // namespace

Result<UndoPlan>
plan_undo(const Path& root, const PackageNames& names, bool spares_nothing)
{
  TRY_ASSIGN(const auto entries, entries_to_undo(root));
  JournalEntry entry = entries.front();
  // What was retargeted since is oldflame's own doing, and not a change of the user's.
  for (const JournalEntry& later : entries) {
    entry.records_after.insert(later.records_after.begin(), later.records_after.end());
  }
  return UndoPlanner(root, names, std::move(entry), spares_nothing).plan();
}

Result<UndoOutcome>
carry_out_undo(LockedEnvironment& environment, const UndoPlan& plan)
{
  const Path& root = environment.root();
  UndoOutcome outcome;
  if (!plan.edited_files.empty()) {
    TRY_ASSIGN(outcome.set_aside_in, set_aside(root, plan.edited_files));
  }
  TRY_ASSIGN(const auto entries, entries_to_undo(root));
  TRY(undo_retargeting(root, entries));
  TRY_ASSIGN(const TakenBack taken, take_back(root, plan.entry));
  for (const std::string& path : taken.edited_files) {
    outcome.edited_settings.push_back((root / to_path(path)).lexically_normal());
  }
  return outcome;
}

} // namespace oldflame

#include "apply/import_search.hpp"

#include "apply/version_search.hpp"
#include "base/files.hpp"
#include "base/pattern.hpp"

#include <set>

namespace oldflame {
namespace {

constexpr int k_most_trials = 40;     // for one package; each takes seconds
constexpr size_t k_most_suspects = 3; // in one traceback
constexpr size_t k_most_named_in_progress = 6;

// A change, and how the imports go with it.
struct Trial
{
  std::map<std::string, std::string> versions = {};
  Strings wanted = {};
  Strings removed = {};
  std::map<std::string, std::string> too_new = {};

  std::shared_ptr<const StagedPackages> staged = {};
  Paths overlay = {};
  std::optional<ImportFailure> failure = {};
};

using MaybeTrial = Result<std::optional<Trial>>;

std::string
public_version(const std::string& version)
{
  return version.substr(0, version.find('+'));
}

class CureFinder
{
public:
  CureFinder(const ImportSearch& search, NeededImports needed)
    : m_search(search), m_needed(std::move(needed)),
      m_installed(installed_packages(search.python.prefix, search.python.site_packages))
  {
  }

  Result<ImportCure>
  run()
  {
    Strings pending = m_needed.all();
    if (!pending.empty()) {
      m_search.progress.say("Importing "
                            + (pending.size() > k_most_named_in_progress
                                 ? count_of(pending.size(), "package")
                                 : join_prose(pending, "and")));
    }
    while (!pending.empty() && m_result.wants_newer_pytorch.empty()) {
      TRY_ASSIGN(const auto failed, imports(m_accepted, pending));
      if (!failed) {
        break;
      }
      const auto place = std::ranges::find(pending, failed->package.name);
      m_working.insert(m_working.end(), pending.begin(), place);
      pending.erase(pending.begin(), place + 1);
      TRY(deal_with(*failed));
    }
    m_result.staged = m_accepted.staged;
    m_result.removed = m_accepted.removed;
    m_result.too_new = m_accepted.too_new;
    return m_result;
  }

private:
  std::string
  complaint_about(const ImportFailure& failed) const
  {
    const InstalledPackage& culprit = failed.culprit();
    return fmt::format("{} {} does not import{}{}: {}",
                       culprit.name,
                       culprit.version,
                       m_search.torch && !failed.provider && !failed.lacks_module
                         ? " with PyTorch " + m_search.torch->text()
                         : "",
                       culprit.name == failed.package.name ? ""
                                                           : ", which stops " + failed.package.name,
                       failed.reason);
  }

  void
  give_way_to_newer_pytorch(const ImportFailure& failed)
  {
    static const Pattern k_release(R"((?i)torch(?: version)? ?(?:>=|at least)? ?v?(\d+\.\d+))");
    m_result.wants_newer_pytorch = complaint_about(failed);
    m_result.oldest_pytorch = Version::parse(k_release.group(failed.reason));
  }

  Result<>
  deal_with(const ImportFailure& failed)
  {
    const InstalledPackage& package = failed.package;
    if (!m_needed.counts(m_search.plan.rules, failed)) {
      m_result.notes.push_back(fmt::format(
        "{} does not import, for a reason that is not PyTorch's: {}", package.name, failed.reason));
      return {};
    }
    if (failed.wants_newer_pytorch && m_search.patience == Patience::none) {
      give_way_to_newer_pytorch(failed);
      return {};
    }
    BrokenPackage broken = {package.name, package.version, complaint_about(failed)};
    m_search.progress.say(broken.reason + "\nLooking for versions that do");
    m_working.insert(m_working.begin(), package.name);
    m_trials_left = k_most_trials;
    Trial present = m_accepted;
    present.failure = failed;
    TRY_ASSIGN(auto cured, cure(present));
    if (cured) {
      m_accepted = std::move(*cured);
      m_result.cured.push_back(std::move(broken));
      return {};
    }
    m_working.erase(m_working.begin());
    if (failed.wants_newer_pytorch && m_search.patience == Patience::steps_back) {
      give_way_to_newer_pytorch(failed);
      return {};
    }
    const auto pin = std::ranges::find(m_needed.pins, failed.culprit().name, &Requirement::name);
    broken.reason += pin == m_needed.pins.end()
                       ? ". No other version that was tried does better"
                       : fmt::format(". No other version within {} does better", pin->text());
    m_result.broken.push_back(std::move(broken));
    return {};
  }

  // One change at a time, each of which leads at least to another failure.
  MaybeTrial
  cure(const Trial& from)
  {
    if (!from.failure) {
      return from;
    }
    const ImportFailure& failed = *from.failure;
    const auto go_on = [&](MaybeTrial step) { return step && *step ? cure(**step) : step; };
    if (auto cured = go_on(add_what_it_lacks(from)); !cured || *cured) {
      return cured;
    }
    if (failed.lacks_module && !has(m_needed.named, failed.package.name)) {
      return std::nullopt;
    }
    for (const InstalledPackage& suspect : suspects_in(from)) {
      if (auto cured = go_on(take_other_version(from, suspect)); !cured || *cured) {
        return cured;
      }
    }
    return go_on(remove_optional_culprit(from));
  }

  bool
  may_move(const InstalledPackage& package) const
  {
    // No index has what was installed from a folder or a repository.
    const bool is_from_elsewhere = is_file(package.record.parent_path() / "direct_url.json");
    return !is_from_elsewhere && !m_hopeless.contains(package.name + " " + package.version);
  }

  // A package that has dropped a name comes before the one that asks for it, unless it is held.
  std::vector<InstalledPackage>
  suspects_in(const Trial& trial) const
  {
    const ImportFailure& failed = *trial.failure;
    std::vector<InstalledPackage> suspects = failed.callers;
    suspects.resize(std::min(suspects.size(), k_most_suspects));
    if (failed.provider && is_free(*failed.provider, trial)
        && find_package(suspects, failed.provider->name) == nullptr) {
      suspects.insert(suspects.begin(), *failed.provider);
    }
    std::erase_if(suspects, [&](const InstalledPackage& package) { return !may_move(package); });
    return suspects;
  }

  bool
  is_free(const InstalledPackage& package, const Trial& trial) const
  {
    return may_move(package) && !trial.too_new.contains(package.name)
           && m_search.limits.on(package.name) == nullptr;
  }

  MaybeTrial
  add_what_it_lacks(const Trial& from)
  {
    const ImportFailure& failed = *from.failure;
    std::string wanted = known_cure(m_search.plan.rules, failed);
    if (wanted.empty() && (failed.lacks_module || failed.provider)) {
      wanted = failed.culprit().name; // the resolver sees to what its metadata asks for
    }
    if (wanted.empty() || has(from.wanted, wanted)) {
      return std::nullopt;
    }
    Trial trial = from;
    trial.wanted.push_back(wanted);
    return if_it_helps(from, std::move(trial));
  }

  // Nothing else may need it, and it is not itself what the application asks for.
  MaybeTrial
  remove_optional_culprit(const Trial& from)
  {
    const std::string name = from.failure->culprit().name;
    Strings others;
    for (const InstalledPackage& package : m_installed) {
      if (package.name != name) {
        others.push_back(package.name);
      }
    }
    TRY_ASSIGN(const Strings required, needed_by(m_installed, others, m_search.python.markers));
    if (has(required, name) || has(m_needed.named, name) || has(m_needed.listed, name)
        || has(m_working, name) || has(from.removed, name)) {
      return std::nullopt;
    }
    Trial trial = from;
    trial.removed.push_back(name);
    return if_it_helps(from, std::move(trial));
  }

  MaybeTrial
  if_it_helps(const Trial& from, Trial trial)
  {
    TRY_ASSIGN(auto tried, carry_out(std::move(trial)));
    if (tried && tried->failure && tried->failure->reason == from.failure->reason) {
      return std::nullopt;
    }
    return tried;
  }

  // A project's first upload often only reserves its name, and imports beside anything.
  static bool
  is_mere_stub(const Trial& tried, const InstalledPackage& present)
  {
    constexpr uint64_t k_most_growth = 20;
    const InstalledPackage* other = find_package(tried.staged->packages(), present.name);
    return other != nullptr
           && file_status(other->record).size * k_most_growth < file_status(present.record).size;
  }

  VersionFit
  judge(const std::string& name,
        const ImportFailure& before,
        const std::optional<Trial>& tried) const
  {
    if (!tried) {
      return VersionFit::too_old;
    }
    if (!tried->failure) {
      return VersionFit::fits;
    }
    const ImportFailure& now = *tried->failure;
    if (now.reason == before.reason) {
      return VersionFit::too_new;
    }
    if (now.provider && now.provider->name == name) {
      return VersionFit::too_old;
    }
    const bool is_another_to_blame = now.culprit().name != name
                                     || (now.provider && is_free(*now.provider, *tried))
                                     || !known_cure(m_search.plan.rules, now).empty();
    return is_another_to_blame ? VersionFit::fits : VersionFit::too_new;
  }

  // The newest version, in case this one is too old, and else the nearest older one.
  MaybeTrial
  take_other_version(const Trial& from, const InstalledPackage& suspect)
  {
    const std::string& name = suspect.name;
    std::optional<Trial> best;
    const auto try_version = [&](const std::string& version) -> Result<VersionFit> {
      m_search.progress.say(fmt::format("  Trying {} {}", name, version));
      Trial trial = from;
      trial.versions[name] = version;
      TRY_ASSIGN(auto tried, carry_out(std::move(trial)));
      const VersionFit fit = tried && is_mere_stub(*tried, suspect)
                               ? VersionFit::too_old
                               : judge(name, *from.failure, tried);
      if (fit == VersionFit::fits) {
        best = std::move(tried);
      }
      return fit;
    };
    if (!from.versions.contains(name)) {
      TRY_ASSIGN(const std::string newest,
                 newest_within(name, ">" + public_version(suspect.version)));
      TRY_ASSIGN(const VersionFit fit, newest.empty() ? VersionFit::absent : try_version(newest));
      if (fit == VersionFit::fits) {
        return best;
      }
    }
    Strings older = {public_version(suspect.version)}; // then one step back, two steps, and so on
    TRY(newest_that_fits([&](size_t steps) -> Result<VersionFit> {
      while (older.size() < steps + 2 && !older.back().empty() && m_trials_left > 0) {
        TRY_ASSIGN(std::string next, newest_within(name, "<" + older.back()));
        older.push_back(std::move(next));
      }
      const bool is_there = steps + 1 < older.size() && !older[steps + 1].empty();
      return is_there && m_trials_left > 0 ? try_version(older[steps + 1]) : VersionFit::absent;
    }));
    if (best) {
      best->too_new.emplace(name, complaint_about(*from.failure));
    } else if (from.failure->culprit().name == name || from.failure->provider) {
      m_hopeless.insert(name + " " + suspect.version);
    }
    return best;
  }

  // Only wheels are taken, since an old source seldom builds. Pins that the environment does not
  // meet as it is are not this search's business.
  RequirementList
  order_of(Strings requirements, const std::string& only = "") const
  {
    RequirementList order;
    order.requirements = std::move(requirements);
    const RequirementList& asked = m_search.plan.asked.packages;
    order.options = asked.options;
    order.uv_settings = asked.uv_settings;
    order.from_named_index = asked.from_named_index;
    order.has_ranked_index = asked.has_ranked_index;
    order.hashes = asked.hashes;
    order.requires_hashes = asked.requires_hashes;
    order.constraints = m_search.limits.floors;
    order.options.emplace_back("--only-binary :all:");
    for (const Requirement& pin : m_needed.pins) {
      const InstalledPackage* present = find_package(m_installed, pin.name);
      if (present != nullptr && pin.allows(present->version)
          && (only.empty() || only == pin.name)) {
        order.constraints.push_back(pin.text());
      }
    }
    return order;
  }

  // A failure that another version may not have, as opposed to one of the network or the disk.
  Result<>
  require_about_versions(const Error& error) const
  {
    TRY(check_interrupt());
    const InstallerFault fault = m_search.installer.last_fault();
    if (fault == InstallerFault::conflict || fault == InstallerFault::other) {
      return {};
    }
    return Unexpected(error);
  }

  // Empty if there is none.
  Result<std::string>
  newest_within(const std::string& name, const std::string& specifier)
  {
    RequirementList order = order_of({name + specifier}, name);
    append(order.constraints, m_search.limits.lines());
    Wanted wanted = Wanted::of(order);
    wanted.with_dependencies = false;
    wanted.ignores_installed = true;
    const auto found = m_search.installer.resolve(wanted);
    if (!found) {
      TRY(require_about_versions(found.error()));
    }
    return found && !found->empty() ? public_version(found->front().version) : "";
  }

  // Nothing if that change cannot be made, or makes no difference.
  MaybeTrial
  carry_out(Trial trial)
  {
    if (m_trials_left-- <= 0) {
      return std::nullopt;
    }
    Strings requirements = trial.wanted;
    for (const auto& [name, version] : trial.versions) {
      requirements.push_back(fmt::format("{}=={}", name, version));
    }
    PackageChoice choice(m_search.catalog,
                         m_search.plan,
                         std::nullopt,
                         m_search.limits,
                         m_search.python,
                         m_search.installer,
                         {});
    choice.ask_for(order_of(requirements));
    choice.change({}, trial.removed, {});
    auto staged =
      choice.stage({}, m_search.folder / std::to_string(++m_folders), m_search.progress);
    if (!staged) {
      TRY(require_about_versions(staged.error()));
      return std::nullopt;
    }
    if (staged->packages().empty() && trial.removed.empty()) {
      return std::nullopt;
    }
    trial.overlay.clear();
    for (const InstalledPackage& package : staged->packages()) {
      add_once(trial.overlay, package.record.parent_path().parent_path());
    }
    trial.staged = std::make_shared<StagedPackages>(std::move(*staged));
    TRY_ASSIGN(trial.failure, imports(trial, m_working));
    return trial;
  }

  Result<std::optional<ImportFailure>>
  imports(const Trial& trial, const Strings& names) const
  {
    ImportJob job = {.names = names,
                     .with_commands = m_needed.named,
                     .overlay = trial.overlay,
                     .hidden = trial.removed};
    append(job.with_commands, m_needed.users);
    return check_imports(m_search.catalog, m_search.plan.rules, m_search.python, job);
  }

  const ImportSearch& m_search;
  NeededImports m_needed;
  std::vector<InstalledPackage> m_installed;
  Trial m_accepted;
  Strings m_working;                // these import, and must go on doing so
  std::set<std::string> m_hopeless; // "torchao 0.18.0": no other version of it helps
  int m_trials_left = 0;
  int m_folders = 0;
  ImportCure m_result;
};

} // namespace

Result<ImportCure>
find_import_cure(const ImportSearch& search)
{
  TRY_ASSIGN(NeededImports needed, NeededImports::read(search.catalog, search.plan, search.python));
  return CureFinder(search, std::move(needed)).run();
}

} // namespace oldflame

#include "apply/attempt.hpp"

namespace oldflame {
namespace {

// The wheels that `python -m venv` would have put in, but with the pip that oldflame has found.
Paths
seed_wheels(const Interpreter& python, const Pip& pip)
{
  Paths seeds;
  if (!pip.wheel().empty()) {
    seeds.push_back(pip.wheel());
  }
  for (const auto& entry : list_directory(python.bundled_pip.parent_path())) {
    if (entry.name.starts_with("setuptools-") && WheelName::parse(entry.name)) {
      seeds.push_back(python.bundled_pip.parent_path() / entry.name);
    }
  }
  return seeds;
}

bool
is_same_release(const PackageChange& change)
{
  return Version::parse_prefix(change.from) == Version::parse_prefix(change.to);
}

} // namespace

Unexpected
Attempt::blame_installer(const Error& error)
{
  const InstallerFault fault = m_installer->last_fault();
  m_cause.blame = Blame::machine;
  if (error.kind == ErrorKind::refused || fault == InstallerFault::conflict) {
    m_cause.blame = Blame::requirement;
  } else if (m_wheels && m_wheels->is_damaged()) {
    // That shows only when it is unpacked. All else would recur with every release.
    m_cause.blame = Blame::release;
  }
  return Unexpected(error);
}

PackageChoice
Attempt::choice_for(const PackageOrder& order, std::map<std::string, Path> wheels)
{
  PackageChoice choice(m_catalog,
                       m_plan,
                       m_recipe != nullptr ? std::optional(*m_recipe) : std::nullopt,
                       m_limits,
                       m_installed.python,
                       *m_installer,
                       std::move(wheels));
  choice.ask_for(order.list);
  choice.change(order.change.wanted, order.change.removed, order.change.reinstalled);
  choice.substitute(m_extensions->substitutes());
  return choice;
}

Result<>
Attempt::require_no_need_of_pytorch()
{
  if (m_torch || m_plan.asked.is_repair) {
    return {};
  }
  Wanted wanted = Wanted::of(m_plan.asked.packages.narrowed_to(m_installed.python.markers));
  wanted.ignores_installed = true;
  // pip would download a real one, only to read its metadata.
  if (const auto next = std::ranges::find_if(m_plan.repairs, &Repair::replaces_pytorch);
      next != m_plan.repairs.end()) {
    const Recipe& recipe = next->route->recipe;
    wanted.stand_ins["torch"] = recipe.torch.text();
    for (const auto& [name, version] : recipe.requirements.matching) {
      wanted.stand_ins[name] = version.text();
    }
  }
  const auto resolved = m_installer->resolve(wanted);
  TRY_ASSIGN(const bool does_without,
             resolved ? do_without_pytorch(m_plan.rules, *resolved) : false);
  if (does_without) {
    return {};
  }
  m_cause.blame = Blame::no_pytorch;
  return refusal(
    "{}", resolved ? "the packages are of no use without PyTorch" : resolved.error().message);
}

// The first order shows which extensions there are.
Result<std::vector<ResolvedPackage>>
Attempt::resolve(const PackageOrder& order)
{
  Result<std::vector<ResolvedPackage>> resolved;
  const auto try_with = [&](std::vector<Substitute> substitutes) {
    PackageChoice choice = choice_for(order, {});
    choice.substitute(std::move(substitutes));
    resolved = choice.try_with_stand_ins(!m_target.existing && !is_from_conda());
    return resolved;
  };
  if (m_extensions) {
    return try_with(m_extensions->substitutes());
  }
  m_extensions.emplace(m_catalog, m_plan, m_repair, m_progress);
  const auto found = m_extensions->look_up(m_installed.python, m_installer->pip(), try_with);
  if (!found && (resolved || resolved.error().message != found.error().message)) {
    m_cause.blame = Blame::no_build;
  }
  TRY(found);
  return resolved;
}

Result<>
Attempt::choose_packages()
{
  if (!m_folder) {
    TRY_ASSIGN(auto folder, TemporaryFolder::create());
    m_folder.emplace(std::move(folder));
  }
  m_limits = limits_for(m_plan.rules, m_torch, m_recipe);
  m_extensions.reset();
  m_cause.blame = Blame::machine;
  const GpuRequest request = {.catalog = m_catalog,
                              .machine = m_plan.plan.machine,
                              .python = m_installed.python,
                              .installer = *m_installer,
                              .folder = m_folder->path(),
                              .torch = m_torch,
                              .cuda = m_cuda,
                              .cudnn = m_route != nullptr ? m_route->candidate.cudnn : std::nullopt,
                              .is_new_pytorch = replaces_pytorch(),
                              .installed = m_plan.installed,
                              .makers_index = m_plan.asked.extension_index,
                              .resolve = [&](const PackageOrder& one) { return resolve(one); }};
  PackageOrder order = {m_plan.asked.packages, m_repair.packages};
  append(order.list.constraints, m_limits.floors);
  auto builds = choose_gpu_builds(request, order);
  if (!builds && m_installer->last_fault() == InstallerFault::conflict
      && !m_limits.floors.empty()) {
    m_extensions.reset();
    builds = choose_gpu_builds(request, {m_plan.asked.packages, m_repair.packages});
  }
  if (!builds) {
    return m_cause.blame == Blame::no_build ? Unexpected(builds.error())
                                            : blame_installer(builds.error());
  }
  if (!m_torch && !builds->unserved.empty()) {
    const bool may_pytorch_help = builds->lacks_library && m_plan.repairs.size() > 1;
    m_cause.blame = may_pytorch_help ? Blame::no_pytorch : Blame::no_build;
    return refusal("{} Nothing was changed.", join(builds->unserved, " "));
  }
  m_builds = std::move(*builds);
  append(m_limits.bounds, m_builds->limits);

  const ChangePackages& change = m_builds->order.change;
  Strings renewed = change.reinstalled;
  for (const ResolvedPackage& package : m_builds->changes) {
    renewed.push_back(package.name);
  }
  m_proposal.warnings = m_builds->unserved;
  m_proposal.steps = m_extensions->steps();
  m_proposal.changes =
    changes_between(versions_after(m_plan.installed),
                    versions_after(m_plan.installed, m_builds->changes, change.removed),
                    renewed);
  std::erase_if(m_proposal.changes, [&](const PackageChange& one) {
    return m_route != nullptr && goes_with_pytorch(m_catalog, one.name)
           && (replaces_pytorch() || (is_same_release(one) && !has(change.reinstalled, one.name)));
  });
  return {};
}

// It asks only if a package of the user's would change that no question has named yet.
Result<bool>
Attempt::agrees_to_more(const StagedPackages& staged,
                        const Strings& removed,
                        const std::string& reason)
{
  const auto before = versions_after(m_plan.installed);
  auto after = versions_after(m_plan.installed, {}, removed);
  for (const InstalledPackage& package : staged.packages()) {
    after[package.name] = package.version;
  }
  Proposal more = {
    .changes = changes_between(before, after), .reason = reason, .is_addition = true};
  std::erase_if(more.changes, [&](const PackageChange& change) {
    return goes_with_pytorch(m_catalog, change.name) || m_catalog.packages.is_library(change.name)
           || has(m_proposal.changes, change);
  });
  const bool is_news = std::ranges::any_of(more.changes, [&](const PackageChange& change) {
    return !change.from.empty()
           && std::ranges::count(m_proposal.changes, change.name, &PackageChange::name) == 0;
  });
  append(m_proposal.changes, more.changes);
  return is_news ? m_consent.proposal(more) : true;
}

Result<>
Attempt::put_packages_in(LockedEnvironment& environment)
{
  const Interpreter& python = m_installed.python;
  const Strings& named = m_plan.asked.request.packages;
  m_progress.say(named.empty()
                   ? "Getting the packages that it needs"
                   : "Getting " + join_prose(named, "and") + ", and all that is needed");
  const Paths seeds =
    m_target.existing || is_from_conda() ? Paths() : seed_wheels(python, m_installer->pip());
  PackageChoice choice =
    choice_for(m_builds->order, m_wheels ? m_wheels->wheels() : std::map<std::string, Path>());
  const auto staged = choice.stage(seeds, environment.staging_folder(), m_progress);
  if (!staged) {
    return blame_installer(staged.error());
  }
  if (const InstalledPackage* torch = find_package(staged->packages(), "torch")) {
    m_cause.blame = Blame::release;
    if (!m_wheels || !m_wheels->wheels().contains("torch")) {
      return failure("the PyTorch that is installed is not {} by pip's records",
                     m_torch.value_or(Version()));
    }
    TRY(check_device_code(torch->record.parent_path().parent_path() / "torch"));
  }
  m_cause.blame = Blame::machine;
  TRY_ASSIGN(const bool agrees,
             agrees_to_more(*staged, {}, "This PyTorch needs other versions of these."));
  if (!agrees) {
    m_cause.blame = Blame::declined;
    return refusal("nothing was installed, as you chose");
  }
  TRY_ASSIGN(const auto changes, staged->changes());
  if (!changes.empty()) {
    m_progress.say(fmt::format("Installing into {}", python.prefix));
  }
  TRY(m_transaction->apply(changes));
  append(m_installed.notes, m_builds->unserved);
  append(m_installed.notes, m_builds->notes);
  append(m_installed.notes, choice.notes());
  m_outcome.newest = choice.newest_of_named();
  return {};
}

// Those that have no ready wheel are compiled against the PyTorch that has just been put in.
Result<>
Attempt::put_extensions_in(LockedEnvironment& environment)
{
  if (!m_extensions->must_compile()) {
    return {};
  }
  m_cause.blame = Blame::no_build;
  TRY(m_extensions->compile(m_installed.python, m_consent.licence));
  PackageChoice choice(
    m_catalog, m_plan, std::nullopt, m_limits, m_installed.python, *m_installer, {});
  choice.ask_for(m_builds->order.list);
  choice.substitute(m_extensions->substitutes());
  TRY(remove_tree(environment.staging_folder()));
  TRY_ASSIGN(const auto staged, choice.stage({}, environment.staging_folder(), m_progress));
  TRY_ASSIGN(const auto changes, staged.changes());
  return m_transaction->apply(changes);
}

Result<>
Attempt::cure_imports(LockedEnvironment& environment, Patience patience)
{
  m_cause.blame = Blame::machine;
  TRY_ASSIGN(ImportCure cure,
             find_import_cure({.catalog = m_catalog,
                               .plan = m_plan,
                               .limits = m_limits,
                               .python = m_installed.python,
                               .installer = *m_installer,
                               .progress = m_progress,
                               .torch = m_torch,
                               .patience = patience,
                               .folder = environment.staging_folder() / "trials"}));
  if (!cure.wants_newer_pytorch.empty()) {
    m_cause = {.blame = Blame::too_old, .oldest_pytorch = cure.oldest_pytorch};
    return refusal("{}", cure.wants_newer_pytorch);
  }
  Strings reasons;
  for (const BrokenPackage& package : cure.cured) {
    reasons.push_back(package.reason + ".");
  }
  TRY_ASSIGN(const bool is_taken,
             cure.staged ? agrees_to_more(*cure.staged, cure.removed, join(reasons, " ")) : false);
  if (!is_taken) {
    append(cure.broken, cure.cured);
  }
  const Strings named = m_plan.asked.packages.names(m_installed.python.markers);
  for (const BrokenPackage& package : cure.broken) {
    if (has(named, package.package)) {
      m_cause.blame = Blame::application;
      return refusal("{}.", package.reason);
    }
  }
  if (is_taken) {
    TRY_ASSIGN(const auto changes, cure.staged->changes());
    TRY(m_transaction->apply(changes));
    m_outcome.import_failures = cure.too_new;
    for (const std::string& name : cure.removed) {
      m_installed.notes.push_back(fmt::format("{} was removed: no version of it imports here, it "
                                              "kept others from importing, and none requires it.",
                                              name));
    }
  }
  // An extension that was to be left as it is may have been changed after all.
  for (const std::string& note : m_extensions->notes()) {
    const std::string subject = note.substr(0, note.find(' '));
    if (!is_taken || (!cure.too_new.contains(subject) && !has(cure.removed, subject))) {
      m_installed.notes.push_back(note);
    }
  }
  m_installed.broken = cure.broken;
  append(m_installed.notes, cure.notes);
  return {};
}

} // namespace oldflame

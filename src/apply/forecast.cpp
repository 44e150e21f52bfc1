#include "apply/forecast.hpp"

#include "apply/gpu_builds.hpp"
#include "base/pattern.hpp"
#include "base/temporary_folder.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

class Forecaster
{
public:
  Forecaster(const Catalog& catalog,
             const InstallPlan& plan,
             Interpreter python,
             Pip pip,
             Progress& progress)
    : m_catalog(catalog), m_plan(plan), m_machine(plan.plan.machine), m_python(std::move(python)),
      m_installer(m_python, std::move(pip), progress), m_progress(progress)
  {
  }

  Result<Forecast>
  first_that_fits()
  {
    std::optional<Error> first_conflict;
    std::vector<Version> releases;
    for (const Repair& repair : m_plan.repairs) {
      const Version release = repair.route ? repair.route->recipe.torch : Version();
      if (has(releases, release)) {
        continue;
      }
      releases.push_back(release);
      auto found = resolve(repair);
      TRY(check_interrupt());
      if (found && *found) {
        return **found;
      }
      if (found) {
        continue;
      }
      const Error error = with_misspelling_named(m_plan, found.error());
      if (error.kind != ErrorKind::refused || m_is_hopeless) {
        return Unexpected(error);
      }
      if (!repair.route) {
        continue;
      }
      if (!first_conflict) {
        first_conflict =
          refusal("no versions of those packages fit any PyTorch that this machine can have. With "
                  "{} and Python {}:\n    {}",
                  repair.route->candidate.title(),
                  python_for(repair),
                  error.message)
            .value();
      }
      static const Pattern k_about_release("(?i)torch|numpy|python");
      if (!k_about_release.is_in(error.message)) {
        break;
      }
    }
    return Unexpected(first_conflict.value_or(refusal("no route is open to this machine").value()));
  }

private:
  Version
  python_for(const Repair& repair) const
  {
    if (m_machine.python) {
      return *m_machine.python;
    }
    // A repair with no route is the first, and takes the Python that the next would.
    const Repair& with_route =
      repair.route || m_plan.repairs.size() < 2 ? repair : m_plan.repairs[1];
    return with_route.route ? usual_python(with_route.route->candidate.pythons) : m_python.version;
  }

  // Nothing for a repair without PyTorch, where the packages need one.
  Result<std::optional<Forecast>>
  resolve(const Repair& repair)
  {
    const Recipe* recipe = repair.route ? &repair.route->recipe : nullptr;
    Wanted base = {.requirements = {}, .ignores_installed = true};
    std::optional<Version> torch;
    if (recipe != nullptr) {
      torch = recipe->torch;
      m_progress.say(fmt::format("Choosing versions for PyTorch {}", recipe->torch));
      base.stand_ins["torch"] = recipe->version_of("torch");
      for (const auto& [name, version] : recipe->requirements.matching) {
        base.stand_ins[name] = recipe->version_of(name);
      }
    }
    base.constraints = limits_for(m_plan.rules, torch, recipe).lines();
    const Version python = python_for(repair);
    const auto resolve_order = [&](const PackageOrder& order) {
      Wanted wanted = base;
      append(wanted.requirements, order.list.requirements);
      append(wanted.requirements, order.change.wanted);
      append(wanted.constraints, order.list.constraints);
      wanted.options = order.list.options;
      return m_installer.resolve_for(wanted, m_machine.os, python);
    };
    if (recipe == nullptr) {
      TRY_ASSIGN(const auto alone, resolve_order({m_plan.asked.packages}));
      TRY_ASSIGN(const bool does_without, do_without_pytorch(m_plan.rules, alone));
      if (!does_without) {
        return std::nullopt;
      }
    }
    TRY_ASSIGN(const TemporaryFolder folder, TemporaryFolder::create());
    TRY_ASSIGN(
      const GpuBuilds builds,
      choose_gpu_builds({.catalog = m_catalog,
                         .machine = m_machine,
                         .python = m_python,
                         .installer = m_installer,
                         .folder = folder.path(),
                         .torch = torch,
                         .cuda = recipe != nullptr ? std::optional(recipe->cuda) : std::nullopt,
                         .cudnn = recipe != nullptr ? repair.route->candidate.cudnn : std::nullopt,
                         .is_new_pytorch = recipe != nullptr,
                         .makers_index = m_plan.asked.extension_index,
                         .resolve = resolve_order},
                        {m_plan.asked.packages}));
    if (recipe == nullptr && builds.lacks_library && m_plan.repairs.size() > 1) {
      return std::nullopt;
    }
    if (recipe == nullptr && !builds.unserved.empty()) {
      m_is_hopeless = true;
      return refusal("{}", join(builds.unserved, " "));
    }
    Proposal proposal = {.route = repair.route,
                         .changes = changes_between({}, versions_after({}, builds.changes)),
                         .warnings = builds.unserved};
    std::erase_if(proposal.changes, [&](const PackageChange& change) {
      return base.stand_ins.contains(change.name);
    });
    if (repair.route) {
      TRY_ASSIGN(proposal.cost, estimate_cost(m_plan, *repair.route));
    }
    return Forecast{std::move(proposal), python};
  }

  const Catalog& m_catalog;
  const InstallPlan& m_plan;
  const Machine& m_machine;
  Interpreter m_python; // this computer's, which only runs the resolver
  Installer m_installer;
  Progress& m_progress;
  bool m_is_hopeless = false; // no PyTorch would change the answer
};

} // namespace

Error
with_misspelling_named(const InstallPlan& plan, Error error)
{
  static const Pattern k_unknown(
    R"(([\w.-]+)\s+was\s+not\s+found\s+in\s+the\s+package\s+registry|the requirement ([\w.-]+) \(from versions: none\))");
  const auto match = k_unknown.find(error.message);
  const std::string name = match.empty() ? "" : std::string(match[1].empty() ? match[2] : match[1]);
  if (name.empty() || !has(plan.asked.packages.names({}), normal_name(name))) {
    return error;
  }
  return bad_input("the package index has no package named '{}'. Check its spelling.", name)
    .value();
}

Result<Forecast>
forecast(const Catalog& catalog, const InstallPlan& plan, Progress& progress)
{
  const auto pythons = find_pythons();
  if (pythons.empty()) {
    return failure("choosing versions of packages takes a Python, and this computer has none. "
                   "Install one, or leave the packages out to see the PyTorch alone.");
  }
  TRY_ASSIGN(Pip pip, Pip::for_python(pythons.front()));
  return Forecaster(catalog, plan, pythons.front(), std::move(pip), progress).first_that_fits();
}

} // namespace oldflame

#include "diagnose/doctor.hpp"

#include "base/files.hpp"
#include "base/quoting.hpp"
#include "diagnose/card_notes.hpp"
#include "diagnose/doctor_findings.hpp"
#include "diagnose/package_checks.hpp"
#include "journal/locked_environment.hpp"
#include "machine/applications.hpp"

#include <future>

namespace oldflame {
namespace {

struct Examined
{
  std::vector<PythonReport> reports;
  bool is_chosen = false; // the user means the first, whether or not it has a PyTorch
};

Result<std::vector<Interpreter>>
pythons_at(const Path& path)
{
  std::vector<Interpreter> pythons;
  if (file_status(path).kind != FileKind::missing) {
    TRY_ASSIGN(const auto applications, find_applications(path));
    for (const Application& application : applications) {
      if (!application.python.empty()) {
        TRY_ASSIGN(pythons.emplace_back(), query_python(application.python));
      }
    }
  }
  if (pythons.empty()) {
    TRY_ASSIGN(pythons.emplace_back(), query_python(path));
  }
  return pythons;
}

Result<Examined>
examine_all(const Catalog& catalog,
            const Described& described,
            const Path& folder,
            bool is_elsewhere,
            std::vector<Finding>& notes)
{
  const Machine& machine = described.machine;
  const bool is_named = !folder.empty() || described.interpreter;
  Examined examined = {.reports = {}, .is_chosen = is_named};
  if (!is_named && is_elsewhere) {
    return examined;
  }
  if (const Path home = absolute_path(folder.empty() ? "." : folder);
      folder.empty() ? !is_named : !python_in(home)) {
    TRY_ASSIGN(auto packaged, examine_packaged(catalog, home, machine));
    if (packaged) {
      examined.reports.push_back(std::move(*packaged));
    }
  }

  std::vector<Interpreter> pythons;
  if (!folder.empty() && examined.reports.empty()) {
    TRY_ASSIGN(pythons, pythons_at(absolute_path(folder)));
    examined.is_chosen = pythons.size() == 1;
  } else if (folder.empty() && described.interpreter) {
    pythons = {*described.interpreter};
  } else if (!is_named) {
    if (!machine.described) {
      pythons = find_pythons();
    }
    const auto chosen = catching([&] {
      const auto path = or_throw(current_python());
      if (!path) {
        return false;
      }
      const auto found = std::ranges::find(pythons, *path, &Interpreter::executable);
      const Interpreter python = found == pythons.end() ? or_throw(query_python(*path)) : *found;
      std::erase_if(pythons, [&](const Interpreter& other) {
        return other.site_packages == python.site_packages;
      });
      pythons.insert(pythons.begin(), python);
      return true;
    });
    if (chosen) {
      examined.is_chosen = *chosen;
    } else {
      notes.push_back(
        {"python-unusable", "The environment here was passed over: " + chosen.error().message});
    }
  }
  for (const Interpreter& python : pythons) {
    TRY_ASSIGN(examined.reports.emplace_back(), examine_python(catalog, python, machine));
  }
  return examined;
}

// Moves the environment that decides to the front. False if there is none.
bool
put_judged_first(Examined& examined)
{
  auto& reports = examined.reports;
  if (examined.is_chosen) {
    return !reports.empty();
  }
  const auto first = std::ranges::find_if(
    reports, [](const PythonReport& report) { return !report.torch_folder.empty(); });
  if (first == reports.end()) {
    return false;
  }
  std::rotate(reports.begin(), first, first + 1);
  return true;
}

Result<std::vector<Finding>>
environment_findings(const Catalog& catalog, const Machine& machine, const PythonReport& report)
{
  std::vector<Finding> found;
  if (report.python && is_interrupted(report.place)) {
    found.push_back(
      {.cause = "install-interrupted",
       .summary = "An install into this environment was cut off, and left it half "
                  "written. This puts it back as it was:",
       .fix = shell_command(host_os(),
                            {"oldflame", "install", "--undo", "--venv", to_text(report.place)}),
       .outlook = Outlook::will_not_work});
    return found;
  }
  if (report.torch_folder.empty()) {
    found.push_back({.cause = "no-pytorch",
                     .summary = fmt::format("No PyTorch is installed in {}.", report.place),
                     .outlook = Outlook::can_work,
                     .wants_route = true});
  } else {
    TRY_ASSIGN(found, pytorch_findings(catalog, report, machine));
  }
  if (report.python) {
    TRY_ASSIGN(const auto packages, check_packages(catalog, machine, report));
    append(found, packages);
  }
  return found;
}

Site
judged_site(const PythonReport* report, Os os)
{
  if (report != nullptr && report->python) {
    return site_of(*report->python);
  }
  return {.kind = report != nullptr ? Site::Kind::packaged : Site::Kind::unknown, .os = os};
}

// The route as a finding: into the environment that was judged, if it has a PyTorch to replace.
Finding
route_finding(const Plan& plan,
              const Site& site,
              const Request& request,
              const PythonReport* report,
              bool has_pytorch)
{
  const Route& best = plan.routes.front();
  Finding finding = {"best-route",
                     fmt::format("The best route is {}: {}.", build_title(best), best.summary),
                     best.command};
  if (compiles(best.candidate.kind) || (report == nullptr && !has_pytorch)) {
    return finding;
  }
  const Advice remedy = replace_pytorch(site, &plan, request);
  finding.fix = remedy.command;
  finding.summary = remedy.text;
  const bool is_rewritten =
    best.candidate.kind != RouteKind::official && best.candidate.kind != RouteKind::conda_forge;
  if (site.is_here && is_rewritten) {
    finding.summary = fmt::format("This gives it PyTorch {}, fitted to the card by the {} route:",
                                  best.candidate.release->torch,
                                  route_id(best.candidate.kind));
  } else if (site.is_here) {
    finding.summary =
      fmt::format("This puts {} {}:", build_title(best), has_pytorch ? "in its place" : "there");
  }
  return finding;
}

Result<>
add_next_steps(const Catalog& catalog,
               Machine machine,
               const Request& request,
               const PythonReport* report,
               const std::string& torch,
               Diagnosis& diagnosis)
{
  auto& findings = diagnosis.findings;
  if (report != nullptr && report->python) {
    machine.python = report->python->version;
  }
  for (Finding& finding : findings) {
    if (finding.is_fixable) {
      finding.fix = fix_command(site_of(*report->python), request);
    }
  }
  if (findings.front().is_fixable) {
    diagnosis.to_fix = report->place;
  }
  const auto wanting = std::ranges::find_if(findings, &Finding::wants_route);
  const bool is_lead = wanting == findings.begin();
  const bool is_blocked = findings.front().cause == "no-route";
  if (wanting == findings.end() && !is_blocked) {
    return {};
  }
  const Site site = judged_site(report, machine.os);
  TRY_ASSIGN(const Plan plan, plan_in_place(catalog, machine, site, request, torch));
  if (wanting != findings.end() && !plan.routes.empty()) {
    findings.insert(wanting + 1, route_finding(plan, site, request, report, !torch.empty()));
    diagnosis.lead = is_lead ? 2 : 1;
    if (is_lead && report != nullptr && report->python
        && !compiles(plan.routes[0].candidate.kind)) {
      diagnosis.to_fix = report->place;
    }
  } else if (!is_blocked) {
    findings.insert(wanting + 1,
                    {"no-route", fmt::format("There is no route: {}.", join(plan.blockers, ", "))});
    diagnosis.lead = is_lead ? 2 : 1;
  }
  for (const Hint& hint : plan.hints) {
    findings.push_back({"hint", fmt::format("You can {}.", hint.text), hint.command});
  }
  return {};
}

// The worst comes first, and what changes no outlook becomes a note.
void
sort_findings(std::vector<Finding> found, Diagnosis& diagnosis)
{
  std::ranges::stable_sort(found, std::greater(), &Finding::outlook);
  diagnosis.outlook = found.front().outlook;
  for (Finding& finding : found) {
    if (diagnosis.findings.empty() || finding.outlook != Outlook::should_work) {
      diagnosis.findings.push_back(std::move(finding));
    } else if (finding.cause != "pytorch-has-code") {
      diagnosis.notes.push_back(std::move(finding));
    }
  }
}

} // namespace

Result<Diagnosis>
diagnose(const Catalog& catalog,
         const Described& described,
         const Path& folder,
         const Request& request,
         bool is_elsewhere)
{
  const Machine& machine = described.machine;
  Diagnosis diagnosis;
  auto tools = std::async(std::launch::async, [&] {
    if (!machine.described) {
      diagnosis.toolchain = find_toolchain();
      diagnosis.compilers = find_gccs(host_os() == Os::windows ? Paths() : search_path());
    }
  });
  TRY_ASSIGN(Examined examined,
             examine_all(catalog, described, folder, is_elsewhere, diagnosis.notes));
  const bool is_judged = put_judged_first(examined);
  diagnosis.pythons = std::move(examined.reports);
  const PythonReport* report = is_judged ? diagnosis.pythons.data() : nullptr;
  if (!machine.jetson.empty()) {
    diagnosis.findings.push_back({"jetson", jetson_notice(machine)});
    tools.get();
    return diagnosis;
  }
  const auto plan = make_plan(catalog, machine, request);
  if (!plan) {
    diagnosis.findings.push_back(
      {machine.gpus.empty() ? "no-gpu" : "gpu-unknown", plan.error().message});
    tools.get();
    return diagnosis;
  }

  std::vector<Finding> found = machine_findings(catalog, *plan);
  if (report != nullptr) {
    TRY_ASSIGN(const auto more, environment_findings(catalog, machine, *report));
    append(found, more);
  } else if (!described.torch.empty()) {
    TorchBuild build = look_up_torch(catalog, machine, described.torch, described.torch_cuda);
    if (described.torch_is_cpu_only) {
      build.fit = TorchFit::cpu_only;
    }
    found.push_back(reported_finding(build, machine));
  } else if (found.empty() || !plan->routes.empty()) {
    found.push_back(
      {.cause = "no-pytorch",
       .summary = diagnosis.pythons.empty() && machine.described
                    ? "This card can run PyTorch. To judge an installed one, add --venv DIR."
                    : "No PyTorch is installed.",
       .outlook = Outlook::can_work,
       .wants_route = true});
  }
  sort_findings(std::move(found), diagnosis);
  const std::string& torch = report != nullptr ? report->torch.version : described.torch;
  TRY(add_next_steps(catalog, machine, request, report, torch, diagnosis));
  TRY_ASSIGN(const auto notes, card_notes(catalog, machine));
  for (const Problem& note : notes) {
    diagnosis.notes.push_back({note.cause, note.summary});
  }
  tools.get();
  return diagnosis;
}

} // namespace oldflame

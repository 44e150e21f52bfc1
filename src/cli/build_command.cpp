#include "base/files.hpp"
#include "base/quoting.hpp"
#include "cli/build_hosted.hpp"
#include "cli/build_options.hpp"
#include "cli/plan_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "compile/build.hpp"
#include "compile/compile.hpp"
#include "compile/outline.hpp"
#include "compile/preflight.hpp"
#include "compile/source.hpp"

namespace oldflame {
namespace {

Result<Answer>
run_restore(const Invocation& invocation, const BuildRules& rules)
{
  const auto tree = invocation.path("--source");
  if (!tree || invocation.has_option("--dry-run")) {
    return bad_input("--restore needs --source, and cannot be a dry run");
  }
  TRY(release_of_tree(*tree));
  TRY_ASSIGN(const Strings files, set_fixes(*tree, rules, {}));
  return Answer{0,
                files.empty()
                  ? "That tree has no edit of oldflame's.\n"
                  : wrap("", "Took oldflame's edits out of " + join_prose(files, "and") + "."),
                {{"restored", files}}};
}

std::string
costs_text(const BuildJob& job, const BuildOutline& outline)
{
  std::string yours = "nothing more";
  if (!outline.prerequisites.empty()) {
    yours = join(outline.prerequisites, "; ");
  }
  std::string downloads = "about " + human_size(outline.download_bytes);
  if (!outline.is_download_known) {
    downloads += ", and some smaller parts of unknown size";
  } else if (outline.download_bytes == 0) {
    downloads = "only the build's Python tools";
  }
  std::string pace = fmt::format("on a computer with {}", count_of(outline.jobs, "core"));
  if (job.is_here()) {
    pace = fmt::format("on this computer, with {} at once", count_of(outline.jobs, "compiler"));
  }
  std::string result = outline.wheel.empty() ? "PyTorch, built in place" : outline.wheel;
  if (job.beside) {
    result = job.options.develop ? "each extension, built in place" : "a wheel of each extension";
  }
  return wrap("  You install  ", yours) + wrap("  Downloads    ", downloads)
         + wrap("  Disk space   ", "about " + human_size(outline.disk_bytes))
         + wrap(
           "  Time         ",
           fmt::format("roughly {} {}. You can stop it, and the same command goes on from there.",
                       rough_duration(outline.minutes),
                       pace))
         + wrap("  Result       ", result);
}

std::string
variables_text(const BuildJob& job)
{
  std::string text =
    "\n" + wrap("Its Python packages: ", join(build_packages(job), " ")) + "Its variables:\n";
  for (const Variable& variable : build_variables(job)) {
    text += fmt::format(
      "  {}={}{}\n", variable.name, variable.shown_value(), variable.prepends ? " (in front)" : "");
  }
  return text;
}

std::string
job_text(const Invocation& invocation, const BuildJob& job, const BuildOutline& outline)
{
  Route route = job.route;
  route.caveats = job.caveats();
  route.steps = outline.steps;
  const std::string subject =
    job.beside ? wrap("",
                      fmt::format("Compile for the PyTorch {} in {}. No PyTorch is built.",
                                  job.key().torch,
                                  job.beside->prefix))
               : route_text(route, job.machine);
  std::string text = fmt::format("{}\n{}\n{}\nWhat oldflame does:\n{}",
                                 machine_text(invocation.catalog, job.machine),
                                 subject,
                                 costs_text(job, outline),
                                 steps_text(route));
  if (invocation.has_option("--verbose")) {
    text += variables_text(job);
  }
  return text + "\n";
}

Json
outline_json(const BuildOutline& outline)
{
  return {{"steps", outline.steps},
          {"prerequisites", outline.prerequisites},
          {"download_bytes", outline.download_bytes},
          {"disk_bytes", outline.disk_bytes},
          {"estimated_minutes", outline.minutes},
          {"wheel", or_null(outline.wheel)}};
}

std::string
wheels_text(const BuildJob& job, const Paths& wheels)
{
  if (wheels.empty()) {
    return "Built in place. Check it on the card with `oldflame verify`.\n";
  }
  Strings install = {"pip", "install"};
  if (job.beside) { // pip would keep an installed copy of the same version
    install = {"oldflame", "install", "--python", to_text(job.beside->executable)};
  }
  for (const Path& wheel : wheels) {
    install.push_back(to_text(wheel));
  }
  std::string needs = "It is self-contained.";
  if (job.options.nvidia_packages) {
    needs = "pip brings NVIDIA's libraries for it.";
  } else if (!job.options.bundle) {
    needs = "It needs the toolkit to stay where it is.";
  }
  return fmt::format(
    "Built {}, with code for the card.\n{} Install it, then run `oldflame verify`:\n    {}\n",
    wheels.front().filename(),
    needs,
    shell_command(host_os(), install));
}

std::string
stopped_text(const Path& state)
{
  return wrap("",
              "The build stopped at the time you set, and is not finished. The same command goes "
              "on from there.")
         + wrap("",
                fmt::format("To go on on another machine, put this file ({}) into its --output "
                            "folder, and set OLDFLAME_CACHE there to {}:",
                            human_size(file_status(state).size),
                            cache_directory()))
         + fmt::format("    {}\n", state);
}

Result<Answer>
run_build(const Invocation& invocation)
{
  const Catalog& catalog = invocation.catalog;
  TRY_ASSIGN(const BuildRules rules, load_build_rules());
  if (invocation.has_option("--restore")) {
    return run_restore(invocation, rules);
  }
  if (invocation.has_option("--hosted")) {
    return answer_hosted(invocation);
  }
  if (invocation.has_option(index_option().name)) {
    return bad_input(
      "--index goes with --hosted. To take a wheel from an index, run `oldflame install`");
  }
  auto job = read_job(invocation, rules);
  if (!job) {
    return job.error();
  }
  if (job->options.develop && !job->options.source && !job->beside) {
    return bad_input("--develop builds in your own tree; name that with --source");
  }
  const BuildOutline outline = outline_of(*job);
  const Strings problems = job->is_here() ? find_problems(*job) : Strings();
  Answer answer = {.text = job_text(invocation, *job, outline), .json = job_json(catalog, *job)};
  answer.json.update(outline_json(outline));
  answer.json.update(
    {{"problems", problems}, {"wheels", Json::array()}, {"finished", false}, {"state", nullptr}});
  if (invocation.has_option("--dry-run")) {
    if (!problems.empty()) {
      answer.text += fmt::format("Before that can work:\n  - {}\n\n", join(problems, "\n  - "));
    }
    answer.text += "This was a dry run: nothing was changed.\n";
    return answer;
  }
  if (!job->is_here()) {
    return bad_input("this is {}, so nothing can be built for {}. Add --dry-run to see the steps.",
                     os_title(host_os()),
                     os_title(job->machine.os));
  }
  show(Stream::err, std::exchange(answer.text, ""));
  if (invocation.has_option("--fetch-only")) {
    TRY(prepare_toolchain(catalog, *job, invocation.progress));
    answer.json.update(job_json(catalog, *job));
    answer.text =
      "The toolchain is ready. `oldflame env`, with the same options, prints its settings.\n";
    return answer;
  }
  const auto built = build(
    catalog, *job, absolute_path(invocation.path("--output").value_or(".")), invocation.progress);
  answer.json.update(job_json(catalog, *job));
  answer.json["log"] = to_text(log_of(*job));
  if (!built) {
    answer.error = built.error();
    return answer;
  }
  for (const Path& wheel : built->wheels) {
    answer.json["wheels"].push_back(to_text(wheel));
  }
  answer.json.update(
    {{"finished", built->state.empty()}, {"state", or_null(to_text(built->state))}});
  answer.text =
    built->state.empty() ? wheels_text(*job, built->wheels) : stopped_text(built->state);
  return answer;
}

} // namespace

Subcommand
build_command()
{
  using enum Option::Takes;
  return {
    "build",
    "Compile PyTorch for exactly this card",
    R"(oldflame build --gpu "GTX 660M" --os windows --torch 1.9.1 --dry-run)",
    with_build_options(
      {{"--output", one, "DIR", "Where the wheels go; else the current folder"},
       {"--extension",
        many,
        "DIR",
        "Compile this extension: for the installed PyTorch, if there is one"},
       {"--develop", nothing, "", "Build in place, for --python, instead of making a wheel"},
       {"--search", many, "DIR", "Also look here for libraries to put into the wheel"},
       {"--no-bundle", nothing, "", "Leave CUDA's libraries out of the wheel"},
       nvidia_packages_option(),
       {"--stop-after", one, "MINUTES", "Stop then, and pack the build to go on here or elsewhere"},
       {"--hosted", nothing, "", "List the builds for the hosted workflow, and build nothing"},
       {index_option().name, many, "URL|DIR", "With --hosted: leave out what this index has"},
       {"--fetch-only", nothing, "", "Stop once the toolchain is in the cache"},
       licence_option(),
       {"--restore", nothing, "", "Take oldflame's edits out of --source"},
       {"--dry-run", nothing, "", "Show what it needs and costs, and every step"},
       {"--verbose", nothing, "", "Also show the build's packages and variables"}}),
    run_build};
}

} // namespace oldflame

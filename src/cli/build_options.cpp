#include "cli/build_options.hpp"

#include "base/files.hpp"
#include "base/pattern.hpp"
#include "cli/plan_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "compile/variables.hpp"
#include "examine/locate.hpp"
#include "machine/machine_file.hpp"

namespace oldflame {
namespace {

Result<std::chrono::milliseconds>
minutes_of(const std::string& text)
{
  static const Pattern k_minutes(R"(^(\d{0,6})(?:[.,](\d+))?$)");
  const auto parts = k_minutes.find(trim(text));
  uint64_t thousandths = 0;
  if (!parts.empty()) {
    const std::string fraction = (std::string(parts[2]) + "000").substr(0, 3);
    thousandths = parse_number(std::string(parts[1]) + fraction).value_or(0);
  }
  if (thousandths == 0) {
    return bad_input("--stop-after takes minutes, like 330 or 0.5, not '{}'", text);
  }
  return std::chrono::milliseconds(thousandths * 60);
}

Result<BuildOptions>
read_build_options(const Invocation& invocation, const Machine& machine)
{
  // A path on a machine of the other system is taken as it is written.
  const auto path = [&](const char* name) {
    const auto given = invocation.path(name);
    return given && machine.os == host_os() ? std::optional(absolute_path(*given)) : given;
  };
  BuildOptions options;
  options.source = path("--source");
  for (const auto& [part, name, off] : {std::tuple(Part::cuda, "--cuda-home", ""),
                                        {Part::cudnn, "--cudnn", "--no-cudnn"},
                                        {Part::nvtx, "--nvtx", ""},
                                        {Part::mkl, "--mkl", "--no-mkl"},
                                        {Part::magma, "--magma", "--no-magma"},
                                        {Part::cache, "", "--no-compiler-cache"}}) {
    if (invocation.has_option(name) && invocation.has_option(off)) {
      return bad_input("{} and {} cannot be used together", name, off);
    }
    if (const auto given = path(name)) {
      options.given[part] = *given;
    } else if (invocation.has_option(off)) {
      options.without.insert(part);
    }
  }
  options.cache_store = invocation.text("--cache-store");
  if (!contains(options.cache_store, "://")) {
    options.cache_store = to_text(path("--cache-store").value_or(Path()));
  } else if (!options.cache_store.starts_with("redis")
             && !options.cache_store.starts_with("http")) {
    return bad_input("--cache-store takes a folder, or an address with redis:// or http://");
  }
  options.farm = invocation.text("--farm");
  options.accepts_licence = licence_question(invocation);
  if (const std::string compiler = invocation.text("--compiler"); compiler == "conda-forge") {
    options.fetches_compiler = true;
  } else if (!compiler.empty()) {
    const Paths on_path =
      contains(compiler, "/") || machine.os == Os::windows ? Paths() : find_programs(compiler);
    options.compiler = on_path.empty() ? path("--compiler") : on_path.front();
  }
  for (const std::string& extension : invocation.all("--extension")) {
    options.extensions.push_back(
      read_extension_source(real_path(absolute_path(user_path(extension)))));
  }
  for (const std::string& list : invocation.all("--enable")) {
    for (const auto feature : tokens(list, ", ")) {
      options.enabled.emplace_back(feature);
    }
  }
  options.search = invocation.paths("--search");
  options.variables = invocation.all("--set");
  options.jobs = parse_number(invocation.text("--jobs"));
  if (invocation.has_option("--jobs") && options.jobs.value_or(0) == 0) {
    return bad_input("--jobs takes a number from 1, not '{}'", invocation.text("--jobs"));
  }
  if (invocation.has_option("--stop-after")) {
    TRY_ASSIGN(const auto time, minutes_of(invocation.text("--stop-after")));
    options.stop_at = std::chrono::steady_clock::now() + time;
  }
  options.nvidia_packages = invocation.has_option(nvidia_packages_option().name);
  if (options.nvidia_packages && invocation.has_option("--no-bundle")) {
    return bad_input("--nvidia-packages and --no-bundle cannot be used together");
  }
  options.ptx = invocation.has_option("--ptx");
  options.debug = invocation.has_option("--debug");
  options.develop = invocation.has_option("--develop");
  options.bundle = !invocation.has_option("--no-bundle");
  return options;
}

// The one whose PyTorch will do, where nothing asks for a new one.
std::optional<Interpreter>
environment_for_extensions(const Request& asked,
                           const Described& described,
                           const BuildOptions& options)
{
  if (options.extensions.empty() || options.source || asked.kind || asked.force
      || !asked.companions.empty() || described.machine.os != host_os()) {
    return std::nullopt;
  }
  const auto python = locate_python(
    {.last_resort = Whereabouts::LastResort::path, .command = {"oldflame", "build", "--python"}},
    described);
  const auto release = python ? installed_release(*python) : std::nullopt;
  if (!release || !asked.torch.allows(release->torch) || !asked.allows_cuda(release->cuda)
      || described.machine.python.value_or(python->version) != python->version) {
    return std::nullopt;
  }
  return *python;
}

} // namespace

Option
licence_option()
{
  return {"--accept-nvidia-licence",
          Option::Takes::nothing,
          "",
          "You accept NVIDIA's terms for what a build must fetch"};
}

Option
nvidia_packages_option()
{
  return {"--nvidia-packages",
          Option::Takes::nothing,
          "",
          "Have pip bring NVIDIA's libraries, for a wheel that is small enough to publish"};
}

std::function<bool(const std::string&)>
licence_question(const Invocation& invocation)
{
  return [accepted = invocation.has_option(licence_option().name)](const std::string& terms) {
    show(Stream::err, terms);
    return accepted || ask_yes_no("Do you accept them?").value_or(false);
  };
}

Options
with_build_options(Options own)
{
  using enum Option::Takes;
  append(
    own,
    {{"--source", one, "DIR", "Your own PyTorch tree, with its submodules"},
     {"--cuda-home", one, "PATH", "The CUDA toolkit: its folder, or its installer"},
     {"--cudnn", one, "PATH", "cuDNN: its folder, or its archive"},
     {"--nvtx", one, "PATH", "NVTX for Windows, likewise"},
     {"--mkl", one, "PATH", "MKL, likewise"},
     {"--magma", one, "PATH", "MAGMA, likewise"},
     {"--no-cudnn", nothing, "", "Build without cuDNN"},
     {"--no-mkl", nothing, "", "Build without MKL"},
     {"--no-magma", nothing, "", "Build without MAGMA"},
     {"--compiler",
      one,
      "PATH",
      "A g++, or \"conda-forge\" to fetch one; on Windows, portable MSVC"},
     {"--enable", many, "FEATURES", "Keep tests, caffe2, distributed, flash-attention or profiler"},
     {"--set", many, "NAME=VALUE", "Any other variable of PyTorch's build"},
     {"--jobs", one, "N", "Compilers at once; else chosen from the free memory"},
     {"--ptx", nothing, "", "Add PTX, which newer cards can compile"},
     {"--debug", nothing, "", "A Debug build"},
     {"--cache-store", one, "URL|DIR", "Share compiled files through Redis, HTTP or a folder"},
     {"--farm", one, "HOSTS", "Send C++ files to these distcc hosts, or to \"icecream\""},
     {"--no-compiler-cache", nothing, "", "Do not use sccache or ccache"}});
  return with_request_options(std::move(own));
}

tl::expected<BuildJob, Answer>
read_job(const Invocation& invocation, const BuildRules& rules)
{
  const Catalog& catalog = invocation.catalog;
  std::optional<Answer> no_route;
  auto job = [&]() -> Result<BuildJob> {
    TRY_ASSIGN(const Request asked, read_request(invocation));
    TRY_ASSIGN(const Described described, read_machine(invocation));
    TRY_ASSIGN(BuildOptions options, read_build_options(invocation, described.machine));
    TRY_ASSIGN(const Request request, narrow_to_build(rules, asked, options));
    if (const auto python = environment_for_extensions(asked, described, options)) {
      return choose_extension_job(catalog,
                                  rules,
                                  described.machine,
                                  *installed_release(*python),
                                  *python,
                                  std::move(options));
    }
    TRY_ASSIGN(const Plan plan, make_plan(catalog, described.machine, request));
    if (plan.routes.empty()) {
      no_route = plan_answer(catalog, plan, request);
      return refusal("there is no route");
    }
    return choose_job(catalog,
                      rules,
                      plan.machine,
                      plan.candidates,
                      request,
                      described.interpreter,
                      std::move(options));
  }();
  if (job) {
    return std::move(*job);
  }
  return tl::make_unexpected(no_route.value_or(Answer{.text = "", .error = job.error()}));
}

Json
job_json(const Catalog& catalog, const BuildJob& job)
{
  Json variables = Json::array();
  for (const Variable& variable : build_variables(job)) {
    variables.push_back(
      {{"name", variable.name}, {"value", variable.shown_value()}, {"prepend", variable.prepends}});
  }
  return {{"machine", machine_to_json(catalog, job.machine)},
          {"route", job.beside ? Json() : route_json(job.route)},
          {"caveats", texts_of(job.caveats())},
          {"variables", variables},
          {"packages", build_packages(job)}};
}

} // namespace oldflame

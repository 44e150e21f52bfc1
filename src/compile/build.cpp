#include "compile/build.hpp"

#include "base/files.hpp"
#include "base/sha256.hpp"
#include "compile/compile.hpp"
#include "compile/compiler.hpp"
#include "compile/fetch.hpp"
#include "compile/finish.hpp"
#include "compile/launcher.hpp"
#include "compile/libraries.hpp"
#include "compile/outline.hpp"
#include "compile/packed_state.hpp"
#include "compile/parts.hpp"
#include "compile/preflight.hpp"
#include "compile/source.hpp"
#include "compile/tools.hpp"
#include "inspect/verdict.hpp"
#include "python/wheel.hpp"
#include "rewrite/bundle.hpp"

namespace oldflame {
namespace {

std::string
path_without(std::string_view path, const Strings& programs)
{
  const std::string separator = host_os() == Os::windows ? ";" : ":";
  Strings kept;
  for (const auto folder : tokens(path, separator)) {
    if (std::ranges::none_of(programs, [&](const std::string& program) {
          return is_file(to_path(folder) / executable_name(program));
        })) {
      kept.emplace_back(folder);
    }
  }
  return join(kept, separator);
}

class Builder
{
public:
  Builder(const Catalog& catalog, const BuildJob& job, Path output, Progress& progress)
    : m_catalog(catalog), m_job(job), m_work(job.work_folder()), m_output(std::move(output)),
      m_progress(progress)
  {
  }

  Result<Built>
  build()
  {
    TRY(make_directories(m_work));
    TRY_ASSIGN(File lock, File::open(m_work / "lock", File::Mode::update));
    if (!lock.try_lock()) {
      return failure("another oldflame is working on this build already; its log is {}",
                     log_of(m_job));
    }
    TRY(set_up_environment());
    m_progress.say("Compiling a trial kernel");
    TRY(try_one_kernel(m_catalog, m_job, m_environment));
    TRY(prepare_python());
    backdate_toolchain(m_job, m_python.prefix);
    TRY(check_what_comes_last());
    for (const BuildTarget& package : packages_of(m_job)) {
      TRY(prepare_source(package));
      TRY_ASSIGN(const bool is_compiled, compile_package(package));
      if (!is_compiled) {
        TRY_ASSIGN(Path state, pack_state(m_job, m_output, m_progress));
        return Built{m_wheels, std::move(state)};
      }
      TRY(finish_package(package));
    }
    TRY(remove_state(m_job, m_output));
    TRY(remove_entry(left_out_file(m_job)));
    return Built{m_wheels};
  }

private:
  Result<>
  set_up_environment()
  {
    if (host_os() == Os::windows) {
      TRY_ASSIGN(m_environment, enter_msvc(*m_job.parts.compiler, m_work));
    }
    apply_variables(build_variables(m_job), m_environment);
    if (m_job.options.jobs) {
      return {};
    }
    if (const uint64_t more = remote_jobs(m_job, m_environment); more > 0) {
      std::string& jobs = m_environment["MAX_JOBS"];
      jobs = std::to_string(parse_number(jobs).value_or(1) + more);
      m_progress.say(fmt::format("Other machines will take {}", count_of(more, "job")));
    }
    return {};
  }

  // Now, and not after hours.
  Result<>
  check_what_comes_last() const
  {
    if (m_job.options.develop) {
      return {};
    }
    TRY(make_directories(m_output));
    if (const std::string note = runtime_note(m_job); !note.empty()) {
      m_progress.say(note);
    }
    if (m_job.beside) {
      return {};
    }
    TRY(require_replaceable(m_output / to_path(outline_of(m_job).wheel)));
    if (!m_job.options.bundle) {
      return {};
    }
    m_progress.say("Looking over the libraries that will go into the wheel");
    return check_libraries(
      m_catalog, m_job, {Part::cuda, Part::cudnn, Part::nvtx, Part::mkl}, m_python.prefix);
  }

  Result<>
  prepare_python()
  {
    TRY_ASSIGN(m_python, prepare_tools(m_job, m_progress));
    // A package's own `import torch` needs Intel's OpenMP before it is bundled.
    Paths folders = {m_python.prefix / "Library" / "bin", m_python.scripts_folder};
    if (m_job.beside) {
      folders.insert(folders.begin(), m_job.beside->prefix / "Library" / "bin");
      m_environment["PYTHONPYCACHEPREFIX"] = to_text(m_work / "pyc"); // not in the user's packages
    }
    for (const Path& folder : folders) {
      if (is_folder(folder)) {
        apply_variables({{.name = "PATH", .value = to_text(folder), .prepends = true}},
                        m_environment);
      }
    }
    return {};
  }

  Result<>
  prepare_source(const BuildTarget& package)
  {
    if (!package.repository.empty()) {
      TRY(fetch_source(package.repository, package.tag, package.source, m_progress));
    }
    if (!package.is_pytorch) {
      return install_pytorch();
    }
    TRY_ASSIGN(const Strings changed, set_fixes(package.source, *m_job.rules, m_job.fixes()));
    for (const std::string& file : changed) {
      m_progress.say(fmt::format("Edited {}", file));
    }
    return forget_other_settings(package.source);
  }

  // Companions and extensions import it while they are built.
  Result<>
  install_pytorch()
  {
    if (m_job.options.develop || m_job.beside || std::exchange(m_has_pytorch, true)) {
      return {};
    }
    // An earlier build of the same version may be there, which pip would keep.
    TRY(pip_install(m_python, {"--force-reinstall", "--no-deps", to_text(m_wheels.front())}));
    return pip_install(m_python, {to_text(m_wheels.front())}); // for what it needs
  }

  // CMake keeps what it was first told, and PyTorch does not tell it again.
  Result<>
  forget_other_settings(const Path& source)
  {
    std::string settings =
      fmt::format("format 1\n{}\n{}\n", m_python.executable, m_job.parts.compiler->version);
    for (const Variable& variable : build_variables(m_job)) {
      if (variable.shapes_result) {
        settings += fmt::format("{}={}\n", variable.name, variable.shown_value());
      }
    }
    if (read_file(m_work / "settings.txt") == settings) {
      return {};
    }
    const Path cache = source / "build" / "CMakeCache.txt";
    if (is_file(cache) && !is_file(m_work / "settings.txt")) { // from the user's own build
      TRY(rename_file(cache, Path(cache).replace_extension("before-oldflame.txt")));
    }
    TRY(remove_entry(cache));
    return write_file(m_work / "settings.txt", settings);
  }

  // setuptools would pack again what an earlier build left in the source, though that was for
  // another PyTorch or card. Returns the settings file that sends it elsewhere.
  Result<std::string>
  redirect_objects(const BuildTarget& package) const
  {
    const std::string id = to_hex(sha256_of(as_bytes(to_text(package.source)))).substr(0, 6);
    const Path settings = m_work / "setuptools.cfg";
    TRY(write_file(settings,
                   "[build]\nbuild_base = " + replace_all(to_text(m_work / id), "%", "%%") + "\n"));
    return to_text(settings);
  }

  // False if the time ran out.
  Result<bool>
  compile_package(const BuildTarget& package)
  {
    const Path staging = m_work / "dist";
    TRY(remove_tree(staging));
    Variables environment = m_environment;
    apply_variables(package.variables, environment);
    environment["PATH"] = path_without(environment["PATH"], package.hidden_programs);
    if (m_job.beside) {
      TRY_ASSIGN(environment["DIST_EXTRA_CONFIG"], redirect_objects(package));
    }
    Command command = python_command(m_python.executable, package.arguments_for(staging));
    command.environment.insert(environment.begin(), environment.end());
    command.folder = package.source.empty() ? m_work : package.source;
    m_progress.say(fmt::format("Compiling {}; the log is {}", package.name, log_of(m_job)));
    return compile(m_catalog, m_job, package, std::move(command), m_progress);
  }

  Result<>
  finish_package(const BuildTarget& package)
  {
    const Path staging = m_work / "dist";
    if (m_job.options.develop) {
      return package.is_pytorch ? check_code(package, package.source / "torch") : Result<>();
    }
    for (const auto& entry : list_directory(staging)) {
      if (WheelName::parse(entry.name)) {
        const CompiledWheel compiled = {.wheel = staging / to_path(entry.name),
                                        .source = package.source,
                                        .python = m_python.prefix,
                                        .earlier = m_wheels,
                                        .is_pytorch = package.is_pytorch};
        TRY(check_code(package, compiled.wheel));
        TRY_ASSIGN(Path wheel, finish_wheel(m_catalog, m_job, compiled, m_output, m_progress));
        m_wheels.push_back(std::move(wheel));
        return remove_tree(staging);
      }
    }
    return failure("the build of {} ended without making a wheel", package.name);
  }

  Result<>
  check_code(const BuildTarget& package, const Path& result) const
  {
    TRY_ASSIGN(const LibrarySet library_set, read_library_set(m_catalog, {result}));
    const OverallVerdict judged = judge(library_set, devices_of(m_catalog, m_job.machine));
    const Verdict also_fine = package.is_pytorch ? Verdict::partial : Verdict::no_device_code;
    if (judged.verdict == Verdict::runs
        || (judged.verdict == also_fine && !package.must_have_code)) {
      return {};
    }
    return failure("{} was built as {}, but would not run on the card. {}",
                   package.name,
                   result,
                   join(judged.reasons, " "));
  }

  const Catalog& m_catalog;
  const BuildJob& m_job;
  Path m_work;
  Path m_output;
  Progress& m_progress;
  Variables m_environment;
  Interpreter m_python;
  bool m_has_pytorch = false;
  Paths m_wheels;
};

Result<>
require_no_problems(const BuildJob& job)
{
  const Strings problems = find_problems(job);
  if (problems.empty()) {
    return {};
  }
  return refusal("the build would fail, for {}:\n  - {}",
                 count_of(problems.size(), "reason"),
                 join(problems, "\n  - "));
}

} // namespace

Result<>
prepare_toolchain(const Catalog& catalog, BuildJob& job, Progress& progress)
{
  TRY(require_no_problems(job));
  TRY_ASSIGN(job.parts, fetch_parts(catalog, job, progress));
  return require_no_problems(job); // what was fetched may not be what it should
}

Result<Built>
build(const Catalog& catalog, BuildJob& job, const Path& output, Progress& progress)
{
  TRY(unpack_state(job, output, progress));
  TRY(prepare_toolchain(catalog, job, progress));
  return Builder(catalog, job, output, progress).build();
}

} // namespace oldflame

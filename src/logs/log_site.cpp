#include "logs/log_site.hpp"

#include "base/pattern.hpp"

namespace oldflame {
namespace {

bool
fits_any(std::string_view name, const Strings& globs)
{
  return std::ranges::any_of(globs, [&](const auto& glob) { return matches_glob(name, glob); });
}

// The start of `path`, up to the first folder that the application usually comes in.
std::string
application_folder(std::string_view path, const Program& application)
{
  for (const auto name : tokens(path, "/\\")) {
    if (fits_any(to_lower(name), application.folders)) {
      return {path.data(), name.data() + name.size()};
    }
  }
  return "";
}

std::string
prefix_of_interpreter(std::string_view python)
{
  static const Pattern k_prefix(R"(^(.*?)(?:[\\/](?i:scripts|bin))?[\\/][^\\/]*$)");
  return std::string(k_prefix.group(python));
}

// On Windows a venv keeps it in Scripts, and every other kind of Python at its top.
std::string
interpreter_of_prefix(const std::string& prefix, Os os)
{
  static const Pattern k_installation(
    R"((?i)[\\/](?:python[\w.-]*|runtime|\w*(?:conda|forge)\d?|envs[\\/][^\\/]+|installer_files[\\/]env|\.conda)$)");
  if (os != Os::windows) {
    return prefix + "/bin/python";
  }
  return prefix + (k_installation.is_in(prefix) ? "\\python.exe" : "\\Scripts\\python.exe");
}

bool
is_system_prefix(std::string_view prefix)
{
  static const Pattern k_system(
    R"((?i)^/usr(?:/local)?$|/\.local$|[\\/](?:local-packages|roaming[\\/]python)[\\/]python\d+$)");
  return k_system.is_in(prefix);
}

const Traceback*
traceback_before(const LogOrigins& origins, uint64_t line)
{
  constexpr uint64_t k_reach = 10;
  const Traceback* found = nullptr;
  for (const Traceback& traceback : origins.tracebacks) {
    if (traceback.last_line <= line && line <= traceback.last_line + k_reach) {
      found = &traceback;
    }
  }
  return found;
}

// Loggers print the message first.
const Traceback*
traceback_after(const LogOrigins& origins, uint64_t line)
{
  constexpr uint64_t k_reach = 10;
  const auto found = std::ranges::find_if(origins.tracebacks, [&](const Traceback& traceback) {
    return traceback.first_line > line && traceback.first_line <= line + k_reach;
  });
  return found == origins.tracebacks.end() ? nullptr : &*found;
}

const Program*
library_of(const ErrorRules& rules, const Traceback* traceback)
{
  if (traceback == nullptr) {
    return nullptr;
  }
  // A packaged program's frames start at the module, and a checkout's have it above the file.
  auto modules = tokens(traceback->innermost, "/");
  if (const auto package = package_of_frame(traceback->innermost); !package.empty()) {
    modules = {package};
  } else if (traceback->innermost.starts_with('/') || contains(traceback->innermost, ":/")) {
    modules.clear();
  }
  for (const Program& library : rules.libraries) {
    if (!modules.empty() && fits_any(modules.front(), library.folders)) {
      return &library;
    }
  }
  return nullptr;
}

const Program*
library_marked_in(const ErrorRules& rules, std::string_view squeezed)
{
  for (const Program& library : rules.libraries) {
    if (!library.marks.empty() && Pattern(join(library.marks, "|")).is_in(squeezed)) {
      return &library;
    }
  }
  return nullptr;
}

} // namespace

const Program*
application_in(const ErrorRules& rules, const LogScan& scan, std::string_view program)
{
  for (const Program& application : rules.applications) {
    if (fits_any(replace_all(to_lower(program), " ", "-"), application.folders)) {
      return &application;
    }
  }
  for (const Program& application : rules.applications) {
    if (earliest_match(scan, application.marks) != nullptr) {
      return &application;
    }
  }
  return nullptr;
}

const LoggedEnvironment*
environment_in(const LogScan& scan)
{
  const auto& all = scan.origins.environments;
  const auto with_torch = std::ranges::find_if(all, &LoggedEnvironment::has_torch);
  if (with_torch != all.end()) {
    return &*with_torch;
  }
  return all.empty() ? nullptr : all.data();
}

Site
site_in(const LogScan& scan, const Facts& facts, const Program* application, Os os)
{
  const LogOrigins& origins = scan.origins;
  Site site = {.os = os, .application = application == nullptr ? "" : application->title};
  const LoggedEnvironment* environment = environment_in(scan);
  const std::string interpreter_prefix = prefix_of_interpreter(origins.interpreter);
  const std::string prefix = environment == nullptr ? interpreter_prefix : environment->prefix;
  if (is_system_prefix(prefix)) {
    site.kind = Site::Kind::system;
    site.python = os == Os::windows ? "python" : "python3";
  } else if (!prefix.empty()) {
    site.kind = Site::Kind::environment;
    site.folder = prefix;
    site.python = to_lower(prefix) == to_lower(interpreter_prefix)
                    ? origins.interpreter
                    : interpreter_of_prefix(prefix, os);
  } else if (application != nullptr) {
    site.folder = application_folder(origins.script, *application);
    site.kind = site.folder.empty() ? Site::Kind::unknown : Site::Kind::environment;
  }

  if (facts.holds("jetson")) {
    site.kind = Site::Kind::jetson;
  } else if (facts.holds("hosted_notebook")
             || (facts.holds("notebook") && site.kind != Site::Kind::environment)) {
    site.kind = Site::Kind::notebook;
  } else if (os != Os::windows && (scan.has_service_names || facts.holds("container"))) {
    site.kind = Site::Kind::container;
  } else if (prefix.empty() && (origins.has_packed_frames || facts.holds("packaged"))) {
    site.kind = Site::Kind::packaged;
  }
  return site;
}

std::optional<LogMatch>
exception_for(const ErrorRule& rule, const LogScan& scan)
{
  static const Pattern k_in_packages(R"((?:.*-packages/)?(.*))");
  static const Pattern k_name(R"(^(?:\w+\.)*(\w+))");
  for (const Traceback& traceback : scan.origins.tracebacks) {
    if (!rule.raised_in.empty() && !traceback.exception.empty()
        && (fits_any(k_in_packages.group(traceback.innermost), rule.raised_in)
            || fits_any(k_in_packages.group(traceback.last_frame), rule.raised_in))
        && (rule.raises.empty() || fits_any(k_name.group(traceback.exception), rule.raises))) {
      return LogMatch{traceback.exception, traceback.exception_line};
    }
  }
  if (rule.mentions.empty() || !scan.first_error) {
    return std::nullopt;
  }
  const Pattern words("(?i)" + join(rule.mentions, "|"));
  for (const Traceback& traceback : scan.origins.tracebacks) {
    if (words.is_in(traceback.exception)) {
      return LogMatch{traceback.exception, traceback.exception_line};
    }
  }
  return words.is_in(scan.first_error->line) ? scan.first_error : std::nullopt;
}

Culprit
culprit_of(const ErrorRules& rules,
           const LogScan& scan,
           const LogMatch& match,
           const Program* application)
{
  const Traceback* before = traceback_before(scan.origins, match.number);
  const Traceback* traceback =
    before != nullptr ? before : traceback_after(scan.origins, match.number);
  Culprit culprit = {.traceback = traceback};
  // PyTorch's wording is also that of every package built on it, so it counts last.
  const Program* marked =
    library_marked_in(rules, match.squeezed.empty() ? to_lower(match.line) : match.squeezed);
  const Program* nearby = library_marked_in(rules, match.surroundings);
  const auto unless_pytorch = [](const Program* library) {
    return library != nullptr && library->id == "torch" ? nullptr : library;
  };
  for (const Program* library : {unless_pytorch(marked),
                                 library_of(rules, before),
                                 unless_pytorch(nearby),
                                 library_of(rules, traceback),
                                 nearby}) {
    if (library != nullptr) {
      culprit.library = library;
      return culprit;
    }
  }
  if (application != nullptr) {
    const auto used = std::ranges::find(rules.libraries, application->library, &Program::id);
    culprit.library = used == rules.libraries.end() ? nullptr : &*used;
  }
  return culprit;
}

} // namespace oldflame

#include "apply/extensions.hpp"

#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "base/quoting.hpp"
#include "base/url.hpp"
#include "binary/linkage.hpp"
#include "catalog/bundling.hpp"
#include "catalog/cuda_packages.hpp"
#include "compile/fetch.hpp"
#include "inspect/library_files.hpp"
#include "installer/origins.hpp"

namespace oldflame {
namespace {

// A library that cannot be read is for `doctor` to report.
Paths
libraries_on_pytorch(const InstalledPackage& package, const BundleRules& rules)
{
  Paths files = package.files().value_or(Paths());
  std::erase_if(files, [&](const Path& file) {
    if (!is_library_name(to_text(file.filename()))) {
      return true;
    }
    const auto linkage = catching([&] {
      FileSource source(file);
      return read_linkage(source);
    });
    return !linkage || !*linkage || std::ranges::none_of((*linkage)->needed, [&](const auto& name) {
      return rules.provider(name) == Provider::pytorch;
    });
  });
  return files;
}

// The requirement whose build failed. uv's error names it, and pip's output only before the error.
std::string
culprit_of(const Error& error)
{
  static const Pattern k_named("Failed to (?:download and )?build `([^`]+)`");
  static const Pattern k_last(
    R"((?s).*\n(?:Collecting|Processing|Obtaining) (.+?)(?: \(from |\r?\n))");
  constexpr size_t k_tail = 100'000;
  std::string named(k_named.group(error.message));
  if (!named.empty()) {
    return named;
  }
  const std::string log = read_file(Installer::log_file()).value_or("");
  return std::string(
    k_last.group(std::string_view(log).substr(log.size() - std::min(log.size(), k_tail))));
}

Path
folder_of(const Listed& listed)
{
  return path_of_file_url(listed.url).value_or(to_path(listed.url));
}

Result<>
compile_in_place(const Listed& editable)
{
  return refusal(
    "{} is editable and has code that is compiled against PyTorch. Once PyTorch is installed, "
    "run:\n    {}",
    editable.key(),
    shell_command(host_os(),
                  {"oldflame", "build", "--develop", "--extension", to_text(folder_of(editable))}));
}

std::string
release_of(const InstalledPackage& package)
{
  return package.version.substr(0, package.version.find('+'));
}

} // namespace

Extensions::Extensions(const Catalog& catalog,
                       const InstallPlan& plan,
                       const Repair& repair,
                       Progress& progress)
  : m_catalog(catalog), m_plan(plan), m_repair(repair), m_progress(progress),
    m_lines(plan.asked.packages.requirements)
{
  append(m_lines, repair.packages.wanted);
}

ExtensionWish
Extensions::wish_for(const std::string& name) const
{
  ExtensionWish wish = {name};
  for (const Strings* list : {&m_lines, &m_plan.asked.packages.constraints}) {
    for (const std::string& line : *list) {
      const auto bound = Requirement::parse(line);
      if (bound && bound->name == name && bound->applies(m_python.markers) != false) {
        wish.bounds.push_back(*bound);
      }
    }
  }
  return wish;
}

bool
Extensions::is_settled(const std::string& name) const
{
  return has(m_looked_at, name) || has(m_repair.packages.removed, name)
         || goes_with_pytorch(m_catalog, name) || m_catalog.packages.is_library(name);
}

Result<>
Extensions::leave_as_it_is(const std::string& name, const Error& error)
{
  TRY(check_interrupt());
  m_notes.push_back(fmt::format("{} was left as it is, and may not work with PyTorch {} on this "
                                "card. {}",
                                name,
                                m_release.torch,
                                error.message));
  return {};
}

// With a `version`, only that one will do.
Result<bool>
Extensions::consider_name(const std::string& name, const std::string& version, bool is_certain)
{
  ExtensionWish wish = wish_for(name);
  wish.is_certain = is_certain;
  if (!version.empty()) {
    wish.bounds.push_back({.name = name, .specifier = "==" + version});
  }
  TRY_ASSIGN(auto extension, m_maker->from_index(wish));
  if (extension) {
    m_looked_at.push_back(name);
    m_extensions.push_back(std::move(*extension));
  }
  return extension.has_value();
}

Result<>
Extensions::consider_address(const std::string& line, bool is_certain)
{
  const Listed listed = Listed::parse(line);
  const Path folder = folder_of(listed);
  ExtensionSource source = {.name = listed.name, .address = listed.url};
  if (is_folder(folder)) {
    source = read_extension_source(folder);
    is_certain |= source.needs_torch && !source_files(folder, {".cu"}).empty();
  }
  if (!is_certain && m_maker->rules().find(source.name, source.version) == nullptr) {
    return {};
  }
  TRY_ASSIGN(Extension extension, m_maker->from_source(source));
  extension.package.line = line;
  m_looked_at.push_back(source.name);
  m_extensions.push_back(std::move(extension));
  return {};
}

Result<>
Extensions::consider_lines()
{
  std::vector<ExtensionWish> wishes;
  for (const std::string& line : m_lines) {
    const Listed listed = Listed::parse(line);
    if (listed.is_editable || WheelName::parse(url_file_name(listed.url))
        || listed.applies(m_python.markers) == false || is_settled(listed.key())) {
      continue;
    }
    const InstalledPackage* present = find_package(m_plan.installed, listed.name);
    if (!listed.url.empty()) {
      TRY(consider_address(line, false));
    } else if (present == nullptr || !listed.allows(present->version)) {
      wishes.push_back(wish_for(listed.name));
    }
  }
  std::vector<char> may_be(wishes.size());
  parallel_for(wishes.size(),
               [&](size_t i) { may_be[i] = m_maker->may_be_extension(wishes[i]) ? 1 : 0; });
  for (size_t i = 0; i < wishes.size(); ++i) {
    if (may_be[i] != 0 && !is_settled(wishes[i].name)) {
      TRY(consider_name(wishes[i].name, "", false));
    }
  }
  return {};
}

Result<>
Extensions::consider_installed(const InstalledPackage& package, const Paths& libraries)
{
  const bool is_named = !wish_for(package.name).bounds.empty();
  const bool is_ordered = has(m_repair.packages.reinstalled, package.name);
  const auto before = installed_release(m_python);
  const bool gets_other_torch = m_repair.route && !m_repair.route->recipe.is_installed
                                && (!before || before->torch.series() != m_release.torch.series()
                                    || !before->cuda.shares_prefix(m_release.cuda, 1));
  if (!gets_other_torch && !is_ordered && label_fits(package.version, m_release)) {
    const Verdict verdict = m_maker->verdict_of(libraries).value_or(Verdict::runs);
    const bool lacks_code = verdict == Verdict::no
                            || (verdict == Verdict::no_device_code && is_named
                                && m_maker->rules().find(package.name, package.version) != nullptr);
    if (!lacks_code || !(is_named || m_plan.asked.is_repair)) {
      return {};
    }
  }
  // The installer moves one that names its PyTorch to the release that goes with the new one.
  for (const Requirement& need : requirements_of(package).value_or(std::vector<Requirement>())) {
    if (need.name == "torch" && !need.allows(m_release.torch.text())) {
      return {};
    }
  }
  const auto origin = installed_from(package);
  Result<> taken;
  if (origin && origin->is_editable) {
    taken = compile_in_place(*origin);
  } else if (origin && !WheelName::parse(url_file_name(origin->url))) {
    taken = consider_address(origin->line(), true);
  } else if (!origin || m_maker->rules().find(package.name) != nullptr) {
    taken = consider_name(package.name, release_of(package), true).map([](bool) {});
  } else { // it is not exchanged for a stranger's package of the same name
    taken = refusal("It came from a wheel, and its source is not known.");
  }
  if (taken) {
    m_extensions.back().is_optional = !is_named || m_plan.asked.is_repair;
    return {};
  }
  m_looked_at.push_back(package.name);
  return is_named && !m_plan.asked.is_repair ? taken : leave_as_it_is(package.name, taken.error());
}

// True if the installer failed to build a package which is now taken as an extension.
Result<bool>
Extensions::consider_culprit(const Error& error)
{
  const Listed culprit = Listed::parse(culprit_of(error));
  const bool lacks_torch = contains(error.message, "No module named 'torch'");
  if (culprit.url.empty()) {
    if (culprit.name.empty() || is_settled(culprit.name)) {
      return false;
    }
    const bool is_exact = culprit.specifier.starts_with("==");
    return consider_name(culprit.name, is_exact ? culprit.specifier.substr(2) : "", lacks_torch);
  }
  for (const std::string& line : m_lines) {
    const Listed listed = Listed::parse(line);
    const bool is_taken = std::ranges::any_of(
      m_extensions, [&](const Extension& extension) { return extension.package.line == line; });
    if (lacks_torch && !is_taken && !listed.url.empty()
        && requirement_behind(culprit.name, culprit.url, {listed}) != nullptr) {
      TRY(listed.is_editable ? compile_in_place(listed) : consider_address(line, true));
      return true;
    }
  }
  return false;
}

Result<>
Extensions::look_up(const Interpreter& python, const Pip& pip, const Trial& trial)
{
  std::optional<TorchRelease> release = installed_release(python);
  if (m_repair.route) {
    release = {m_repair.route->recipe.torch, m_repair.route->recipe.cuda.series()};
  }
  if (!release || oldest_gpu(m_plan.plan.machine) == nullptr) {
    TRY(trial({}));
    return {};
  }
  m_python = python;
  m_release = *release;
  TRY(catching(
    [&] { m_maker.emplace(m_catalog, m_plan, m_repair, m_release, python, pip, m_progress); }));
  TRY(consider_lines());
  TRY_ASSIGN(const BundleRules linking, load_bundle_rules());
  TRY_ASSIGN(const PackageTable measured, load_package_table());
  for (const InstalledPackage& package : m_plan.installed) {
    // Those that were measured are chosen by their versions.
    if (package.from_conda || is_settled(package.name)
        || measured.package(package.name) != nullptr) {
      continue;
    }
    if (const Paths libraries = libraries_on_pytorch(package, linking); !libraries.empty()) {
      TRY(consider_installed(package, libraries));
    }
  }
  // Each round can show one more, which another package needs.
  for (bool has_more = true; has_more;) {
    const auto resolved = trial(substitutes());
    if (!resolved) {
      TRY_ASSIGN(has_more,
                 contains(resolved.error().message, "build") ? consider_culprit(resolved.error())
                                                             : false);
      if (!has_more) {
        return Unexpected(resolved.error());
      }
      continue;
    }
    has_more = false;
    for (const ResolvedPackage& package : *resolved) {
      if (package.url.empty() && !is_settled(package.name)
          && m_maker->rules().find(package.name, package.version) != nullptr) {
        TRY_ASSIGN(const bool is_taken, consider_name(package.name, package.version, false));
        has_more |= is_taken;
      }
    }
  }
  return {};
}

Strings
Extensions::steps() const
{
  Strings all;
  for (const Extension& extension : m_extensions) {
    for (const std::string& step : extension.steps) {
      add_once(all, step);
    }
    if (!extension.note.empty()) {
      all.back() += ". " + extension.note;
    }
  }
  return all;
}

// They share one toolchain.
uint64_t
Extensions::download_bytes() const
{
  return m_extensions.empty()
           ? 0
           : std::ranges::max(m_extensions, {}, &Extension::download_bytes).download_bytes;
}

uint64_t
Extensions::disk_bytes() const
{
  return m_extensions.empty()
           ? 0
           : std::ranges::max(m_extensions, {}, &Extension::disk_bytes).disk_bytes;
}

Result<>
Extensions::accept_terms(const AcceptsLicence& licence)
{
  const auto first = std::ranges::find_if(
    m_extensions, [](const Extension& extension) { return !extension.toolchain.empty(); });
  if (first == m_extensions.end()) {
    return {};
  }
  const auto accepted = ask_about_licences(first->toolchain, licence);
  m_has_accepted = accepted.has_value();
  for (auto extension = m_extensions.begin(); !accepted && extension != m_extensions.end();) {
    if (extension->toolchain.empty()) {
      ++extension;
    } else if (extension->is_optional) {
      TRY(leave_as_it_is(extension->package.name, accepted.error()));
      extension = m_extensions.erase(extension);
    } else {
      return accepted;
    }
  }
  return {};
}

bool
Extensions::must_compile() const
{
  return std::ranges::any_of(
    m_extensions, [](const Extension& extension) { return extension.package.wheel.empty(); });
}

Result<>
Extensions::compile(const Interpreter& python, const AcceptsLicence& licence)
{
  const AcceptsLicence once = [&](const std::string& terms) {
    return m_has_accepted || licence(terms);
  };
  for (auto extension = m_extensions.begin(); extension != m_extensions.end();) {
    const auto made =
      extension->package.wheel.empty() ? m_maker->compile(*extension, python, once) : Result<>();
    if (made) {
      ++extension;
    } else if (extension->is_optional) {
      TRY(leave_as_it_is(extension->package.name, made.error()));
      extension = m_extensions.erase(extension);
    } else {
      return made;
    }
  }
  return {};
}

std::vector<Substitute>
Extensions::substitutes() const
{
  std::vector<Substitute> all;
  std::ranges::transform(m_extensions, std::back_inserter(all), &Extension::package);
  return all;
}

Strings
Extensions::notes() const
{
  Strings all = m_notes;
  for (const Extension& extension : m_extensions) {
    if (!extension.note.empty()) {
      all.push_back(extension.note);
    }
  }
  return all;
}

} // namespace oldflame

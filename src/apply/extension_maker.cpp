#include "apply/extension_maker.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "compile/build.hpp"
#include "compile/outline.hpp"
#include "compile/preflight.hpp"
#include "inspect/manifest.hpp"
#include "inspect/verdict.hpp"
#include "rewrite/retarget.hpp"

namespace oldflame {
namespace {

constexpr size_t k_most_ready_wheels = 3;  // of one package, that are fetched to be inspected
constexpr size_t k_most_older_sources = 8; // that are searched for one that suits the card

bool
is_allowed(const ExtensionWish& wish, const std::string& version)
{
  return std::ranges::all_of(wish.bounds,
                             [&](const Requirement& bound) { return bound.allows(version); });
}

bool
source_mentions(const Path& folder, std::string_view word)
{
  return std::ranges::any_of(
    source_files(folder, {".cu", ".cuh", ".h", ".hpp"}),
    [&](const Path& file) { return contains(read_file(file).value_or(""), word); });
}

std::string
command_to_install(const std::string& name, const std::string& version)
{
  return shell_command(host_os(), {"oldflame", "install", name + "==" + version});
}

} // namespace

ExtensionMaker::ExtensionMaker(const Catalog& catalog,
                               const InstallPlan& plan,
                               const Repair& repair,
                               const TorchRelease& release,
                               const Interpreter& python,
                               const Pip& pip,
                               Progress& progress)
  : m_catalog(catalog), m_plan(plan), m_repair(repair), m_release(release), m_python(python),
    m_progress(progress), m_rules(or_throw(load_build_rules())), m_places(plan, python, pip),
    m_card(*oldest_gpu(plan.plan.machine)->arch)
{
}

const ExtensionRules&
ExtensionMaker::rules() const
{
  return m_rules.extensions;
}

Strings
ExtensionMaker::hashes_of(const std::string& name) const
{
  const auto& hashes = m_plan.asked.packages.hashes;
  return hashes.contains(name) ? hashes.at(name) : Strings();
}

// Two builds of one release may differ in their C++ library, so a folder serves only one of them.
Path
ExtensionMaker::cache_of(const std::string& name) const
{
  std::string identity = m_python.tag + join(hashes_of(name), " ");
  if (m_repair.route) {
    identity += m_repair.route->recipe.cache_key(m_python.tag);
  } else if (const auto torch = find_torch(m_python)) {
    identity += torch->version + read_file(torch->folder / "version.py").value_or("");
  }
  for (const Device& device : devices_of(m_catalog, m_plan.plan.machine)) {
    identity += " " + device.arch.text();
  }
  return cache_directory() / "wheels"
         / fmt::format("extensions-{}-{}", m_release.torch, short_hash(identity));
}

Result<Path>
ExtensionMaker::scratch_folder()
{
  TRY_ASSIGN(TemporaryFolder folder, TemporaryFolder::create());
  return m_scratch.emplace_back(std::move(folder)).path();
}

bool
ExtensionMaker::serves(const ExtensionWish& wish, const std::string& version) const
{
  return is_allowed(wish, version) && !rules().unmet_need(wish.name, version, m_card);
}

Result<Verdict>
ExtensionMaker::verdict_of(const Paths& libraries) const
{
  TRY_ASSIGN(const LibrarySet library_set, read_library_set(m_catalog, libraries));
  const Verdict verdict = judge(library_set, devices_of(m_catalog, m_plan.plan.machine)).verdict;
  if (verdict == Verdict::no && m_repair.route && m_repair.route->recipe.is_installed) {
    for (const Transform& transform : m_repair.route->recipe.transforms) { // made in place
      if (judge(library_set, {{transform.from, k_any_driver}}).verdict <= Verdict::jit) {
        return Verdict::runs;
      }
    }
  }
  return verdict;
}

bool
ExtensionMaker::may_be_extension(const ExtensionWish& wish) const
{
  Progress unseen;
  return rules().find(wish.name) != nullptr || !m_places.ready(wish.name, "", unseen).empty()
         || std::ranges::none_of(m_places.wheels(wish.name), [&](const WheelLink& link) {
              return is_allowed(wish, link.name.version);
            });
}

// Returns the wheel itself, or a copy that is relabelled or lowered. Refused if neither serves.
Result<Path>
ExtensionMaker::fit_to_card(const Path& wheel, bool must_have_code) const
{
  TRY_ASSIGN(const WheelContents contents, catching([&] {
               ZipArchive archive(wheel);
               return read_wheel_contents(m_catalog, archive, wheel);
             }));
  const Toolkit* toolkit = toolkit_of(m_catalog, contents, Json());
  if (toolkit != nullptr && !toolkit->series.shares_prefix(m_release.cuda, 1)) {
    return refusal("it is for CUDA {}", toolkit->series);
  }
  const Machine& machine = m_plan.plan.machine;
  const Verdict verdict = judge(contents.library_set, devices_of(m_catalog, machine)).verdict;
  if (verdict <= Verdict::jit || (verdict == Verdict::no_device_code && !must_have_code)) {
    return wheel;
  }
  if (verdict != Verdict::no_device_code
      && (m_card == m_catalog.retarget.to || m_card == k_lowered)) {
    const auto made =
      retarget_wheel(m_catalog,
                     wheel,
                     wheel.parent_path() / "converted",
                     m_progress,
                     {.to = m_card, .machine = machine, .ptx_compiler = m_plan.asked.ptx_compiler});
    if (made && !made->output.empty()) {
      return made->output;
    }
  }
  return refusal("it has no code for compute capability {}", m_card);
}

Result<std::optional<Extension>>
ExtensionMaker::take_ready(const ExtensionWish& wish)
{
  const KnownExtension* known = rules().find(wish.name);
  // On Linux, the official wheels up to 2.6 have another C++ library than all other builds.
  const bool is_official = m_repair.route && m_repair.route->recipe.from<WheelSource>() != nullptr;
  std::string page;
  if (known != nullptr
      && (is_official || host_os() == Os::windows || m_release.torch >= Version(2, 7))) {
    page = replace_all(known->page, "{series}", m_release.torch.series().text());
    page = replace_all(page, "{cuda}", cuda_label(m_release.cuda));
  }
  std::vector<WheelLink> links = m_places.ready(wish.name, page, m_progress);
  for (const WheelLink& link : m_places.wheels(wish.name)) {
    if (contains(link.name.version, "+")) { // only a label tells which PyTorch it was made for
      links.push_back(link);
    }
  }
  std::erase_if(links, [&](const WheelLink& link) {
    return !serves(wish, link.name.version) || !label_fits(link.name.version, m_release);
  });
  links.resize(std::min(links.size(), k_most_ready_wheels));
  for (const WheelLink& link : links) {
    TRY_ASSIGN(const Path folder, scratch_folder());
    const auto fetched = fetch_wheel(link, folder, m_progress);
    const auto fitted = fetched.and_then([&](const Path& wheel) -> Result<Path> {
      TRY(require_listed_hash(wheel, hashes_of(wish.name)));
      return fit_to_card(wheel, known != nullptr);
    });
    TRY(check_interrupt());
    if (!fitted) {
      m_progress.say(
        fmt::format("Passing over {}: {}", link.name.file_name(), fitted.error().message));
      continue;
    }
    const Path kept = cache_of(wish.name) / fitted->filename();
    TRY(make_directories(kept.parent_path()));
    TRY(move_file(*fitted, kept));
    std::string how = "which has code for the card";
    if (*fitted != *fetched) {
      how = m_card == k_lowered ? "lowered for the card" : "relabelled for the card";
    }
    return Extension{.package = {.name = wish.name, .version = link.name.version, .wheel = kept},
                     .steps = {fmt::format(
                       "Install the ready wheel of {} {}, {}", wish.name, link.name.version, how)}};
  }
  return std::nullopt;
}

Result<std::optional<Extension>>
ExtensionMaker::take_source(const ExtensionWish& wish)
{
  const std::vector<SourceLink> links = m_places.sources(wish.name);
  const auto newest = std::ranges::find_if(
    links, [&](const SourceLink& link) { return is_allowed(wish, link.version); });
  const auto chosen =
    std::ranges::find_if(links, [&](const SourceLink& link) { return serves(wish, link.version); });
  const KnownExtension* known =
    rules().find(wish.name, newest == links.end() ? "" : newest->version);
  if (newest == links.end() && known != nullptr && !known->address.empty() && !wish.is_certain) {
    return from_source({.name = wish.name, .address = known->address});
  }
  if (newest == links.end()) {
    if (!wish.is_certain && (known == nullptr || !m_places.wheels(wish.name).empty())) {
      return std::nullopt; // for the installer to take, or to complain of
    }
    return refusal("{} has no ready wheel for PyTorch {} and this card, and its source was not "
                   "found in pip's index. Give `oldflame install` the folder or the git address of "
                   "its source",
                   wish.name,
                   m_release.torch);
  }
  std::string limit;
  if (const auto need = rules().unmet_need(wish.name, newest->version, m_card)) {
    limit = fmt::format("The source of {} {} needs compute capability {}, and this card has {}",
                        wish.name,
                        newest->version,
                        *need,
                        m_card);
  }
  if (chosen == links.end()) {
    const auto other = std::ranges::find_if(
      links, [&](const SourceLink& link) { return serves({wish.name}, link.version); });
    if (other == links.end()) {
      return refusal("{}. No version of it is known to do with less", limit);
    }
    return refusal("{}. {} does not:\n    {}",
                   limit,
                   other->version,
                   command_to_install(wish.name, other->version));
  }
  TRY_ASSIGN(const Path scratch, scratch_folder());
  const auto folder = fetch_source_archive(*chosen, hashes_of(wish.name), scratch, m_progress);
  ExtensionSource source = folder ? read_extension_source(*folder) : ExtensionSource();
  if (known == nullptr && !wish.is_certain
      && (!source.needs_torch || source_files(source.folder, {".cu"}).empty())) {
    return std::nullopt;
  }
  TRY(folder);
  source.name = wish.name;
  source.version = chosen->version;
  TRY_ASSIGN(Extension extension, from_source(std::move(source)));
  extension.older.assign(chosen + 1, links.end());
  if (!limit.empty()) {
    extension.note = fmt::format("{}, so it is held at {}.", limit, chosen->version);
  }
  return extension;
}

Result<std::optional<Extension>>
ExtensionMaker::from_index(const ExtensionWish& wish)
{
  TRY_ASSIGN(auto cached, wheels_at(to_text(cache_of(wish.name)), wish.name, m_python));
  std::erase_if(cached, [&](const WheelLink& link) { return !serves(wish, link.name.version); });
  if (!cached.empty()) {
    const WheelLink link = std::ranges::max(
      cached, {}, [](const WheelLink& each) { return Version::parse_prefix(each.name.version); });
    return Extension{
      .package = {.name = wish.name, .version = link.name.version, .wheel = to_path(link.location)},
      .steps = {fmt::format(
        "Install {} {} from the cache, which has it for this card", wish.name, link.name.version)}};
  }
  TRY_ASSIGN(auto ready, take_ready(wish));
  return ready ? ready : take_source(wish);
}

Result<BuildJob>
ExtensionMaker::job_for(const ExtensionSource& source, const Interpreter& python) const
{
  BuildOptions options;
  options.extensions = {source};
  return choose_extension_job(
    m_catalog, m_rules, m_plan.plan.machine, m_release, python, std::move(options));
}

Result<Extension>
ExtensionMaker::from_source(ExtensionSource source) const
{
  const std::string title = source.name.empty()
                              ? without_passwords(source.address)
                              : std::string(trim(source.name + " " + source.version));
  if (const auto need = rules().unmet_need(source.name, source.version, m_card)) {
    return refusal(
      "The source of {} needs compute capability {}, and this card has {}", title, *need, m_card);
  }
  TRY_ASSIGN(const BuildJob job, job_for(source, m_python));
  if (const Strings problems = find_problems(job); !problems.empty()) {
    return refusal("{} has no ready wheel for this card, so it must be compiled. Before that can "
                   "work:\n    - {}",
                   title,
                   join(problems, "\n    - "));
  }
  const BuildOutline outline = outline_of(job);
  // No requirement rules out a version that is higher than any.
  Extension extension = {
    .package = {.name = source.name, .version = source.version.empty() ? "9999" : source.version},
    .source = std::move(source),
    .toolchain = job.parts.missing,
    .download_bytes = outline.download_bytes,
    .disk_bytes = outline.disk_bytes};
  for (const Supply& supply : job.parts.missing) {
    extension.steps.push_back(describe(supply));
  }
  extension.steps.push_back(fmt::format(
    "Compile {} for this card, which takes roughly {}", title, rough_duration(outline.minutes)));
  return extension;
}

// Empty unless the compiler missed something that only newer cards have.
std::string
ExtensionMaker::newer_card_advice(const Extension& extension, const Error& error)
{
  // The compiler's own words are on the second line. The explanation after them names other
  // features.
  const auto said = lines(error.message);
  const auto missed = std::ranges::find_if(rules().features, [&](const CardFeature& feature) {
    return m_card < feature.min_arch && said.size() > 1 && contains(said[1], feature.word);
  });
  if (missed == rules().features.end()) {
    return "";
  }
  const std::string& name = extension.package.name;
  const std::string text = fmt::format(
    "The source of {} uses {}, which needs compute capability {}, and this card has {}.",
    name.empty() ? "this extension" : name,
    missed->word,
    missed->min_arch,
    m_card);
  const size_t count = std::min(extension.older.size(), k_most_older_sources);
  for (const SourceLink& link : std::span(extension.older).first(count)) {
    const auto folder = scratch_folder().and_then(
      [&](const Path& scratch) { return fetch_source_archive(link, {}, scratch, m_progress); });
    if (folder && !source_mentions(*folder, missed->word)) {
      return fmt::format("{} {} does not use it:\n    {}",
                         text,
                         link.version,
                         command_to_install(name, link.version));
    }
  }
  return count == 0 ? text
                    : fmt::format("{} So do the {} before it.", text, count_of(count, "release"));
}

Result<>
ExtensionMaker::compile(Extension& extension,
                        const Interpreter& python,
                        const AcceptsLicence& licence)
{
  ExtensionSource source = extension.source;
  const bool is_published = std::ranges::any_of(m_scratch, [&](const TemporaryFolder& scratch) {
    return is_within(source.folder, scratch.path());
  });
  Path output = cache_of(source.name);
  if (is_published) { // a folder that lasts, so that a build which is stopped can go on
    const std::string id = short_hash(fmt::format("{} {} {}", output, source.name, source.version));
    source.folder = cache_directory() / "build" / id;
    TRY(make_directories(source.folder.parent_path()));
    if (!is_folder(source.folder)) {
      TRY(rename_file(extension.source.folder, source.folder));
    }
  } else { // the user's own source may change, so its wheel is never taken again
    output /= "own";
  }
  TRY_ASSIGN(BuildJob job, job_for(source, python));
  job.options.accepts_licence = licence;
  const auto built = build(m_catalog, job, output, m_progress);
  if (!built) {
    TRY(check_interrupt());
    const std::string advice = newer_card_advice(extension, built.error());
    if (!advice.empty()) {
      return refusal("{}", advice);
    }
    return with_context(source.name.empty() ? "an extension" : source.name, built.error());
  }
  extension.package.wheel = built->wheels.at(0);
  const WheelName name = WheelName::parse(to_text(extension.package.wheel.filename())).value();
  extension.package.name = normal_name(name.package);
  if (is_published) {
    best_effort(remove_tree(source.folder));
  }
  best_effort(remove_tree(job.work_folder()));
  return {};
}

} // namespace oldflame

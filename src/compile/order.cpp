#include "compile/order.hpp"

#include "base/files.hpp"
#include "base/sha256.hpp"
#include "compile/source.hpp"
#include "machine/toolchain.hpp"

namespace oldflame {
namespace {

// Of a toolkit's folder, or of its installer, whose name is like cuda_10.1.243_426.00_win10.exe.
std::optional<Version>
version_of_toolkit(const Path& path)
{
  const std::string name = to_text(path.filename());
  if (is_file(path) && name.starts_with("cuda_")) {
    return Version::parse_prefix(name.substr(5));
  }
  return cuda_version_in(path);
}

Result<>
check_build_options(const BuildRules& rules, const BuildOptions& options)
{
  for (const std::string& feature : options.enabled) {
    if (!has(rules.features(), feature)) {
      return bad_input("--enable takes {}, not '{}'", join_prose(rules.features(), "or"), feature);
    }
  }
  for (const std::string& variable : options.variables) {
    const std::string name = variable.substr(0, variable.find('='));
    if (name.empty() || name == variable || is_digit(name[0])
        || !std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_'; })) {
      return bad_input("--set takes NAME=VALUE, not '{}'", variable);
    }
  }
  return {};
}

} // namespace

std::optional<Path>
BuildOptions::path_of(Part part) const
{
  const auto found = given.find(part);
  return found == given.end() ? std::nullopt : std::optional(found->second);
}

bool
BuildOrder::is_here() const
{
  return machine.os == host_os();
}

bool
BuildOrder::is_forced() const
{
  return route.candidate.kind == RouteKind::forced_build;
}

BuildKey
BuildOrder::key() const
{
  return {.torch = route.recipe.torch,
          .cuda = source().toolkit,
          .os = machine.os,
          .oldest_card = std::ranges::min(source().archs)};
}

const BuildSource&
BuildOrder::source() const
{
  return std::get<BuildSource>(route.recipe.source);
}

std::string
BuildOrder::arch_list() const
{
  std::vector<Arch> archs = source().archs;
  std::ranges::sort(archs);
  Strings texts;
  for (const Arch arch : archs) {
    add_once(texts, arch.text());
  }
  return join(texts, ";") + (options.ptx ? "+PTX" : "");
}

std::string
BuildOrder::version_of(const Version& release) const
{
  return fmt::format(
    "{}+{}{}", release, cuda_label(route.recipe.cuda), is_forced() ? ".forced" : "");
}

std::vector<const SourceFix*>
BuildOrder::fixes() const
{
  std::vector<const SourceFix*> found;
  for (const SourceFix& fix : rules->fixes) {
    if (fix.scope.covers(key()) && (!fix.forced_only || is_forced())) {
      found.push_back(&fix);
    }
  }
  return found;
}

Path
BuildOrder::work_folder() const
{
  // Short, because the paths inside PyTorch's tree come near to Windows's limit. One source tree
  // holds one build, so that is what a user's own is known by.
  std::string identity =
    fmt::format("{} {} {} {}", version_of(key().torch), arch_list(), python_version, options.debug);
  if (options.source) {
    identity = to_text(real_path(*options.source));
  } else if (beside) {
    identity += " " + to_text(beside->prefix);
  }
  return cache_directory() / "build" / to_hex(sha256_of(as_bytes(identity))).substr(0, 6);
}

Path
BuildOrder::source_folder() const
{
  return options.source.value_or(work_folder() / "torch");
}

Result<Request>
narrow_to_build(const BuildRules& rules, Request request, const BuildOptions& options)
{
  TRY(check_build_options(rules, options));
  if (request.kind && !compiles(*request.kind)) {
    return bad_input("the route {} compiles nothing; `oldflame install` takes it",
                     route_id(*request.kind));
  }
  request.kind = request.kind.value_or(RouteKind::build);
  const auto home = options.path_of(Part::cuda);
  if (const auto version = home ? version_of_toolkit(*home) : std::nullopt) {
    if (!request.allows_cuda(version->series())) {
      return bad_input("{} is CUDA {}, not {}", *home, *version, *request.cuda);
    }
    request.cuda = version->series();
  }
  if (options.source) {
    TRY_ASSIGN(const Version release, release_of_tree(*options.source));
    // The file that this comes from is often a patch release behind, so --torch may correct it.
    std::string spec = release.text();
    if (!request.torch.empty()) {
      spec = fmt::format("=={}.*,{}", release.series(), request.torch.text());
    }
    TRY_ASSIGN(request.torch, VersionSpec::parse(spec));
  }
  return request;
}

} // namespace oldflame

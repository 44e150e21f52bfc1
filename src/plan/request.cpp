#include "plan/request.hpp"

namespace oldflame {
namespace {

constexpr std::array k_route_ids = {
  "official", "conda-forge", "retarget", "lower", "build", "forced-build", "community", "index"};

// "11.8", "11.8.0" or "cu118"; or "11" or "11.x" for any of that major version.
Result<Version>
parse_cuda(const Catalog& catalog, std::string_view text)
{
  const auto version = Version::parse(replace_all(to_lower(trim(text)), ".x", ""));
  for (const Toolkit& toolkit : catalog.toolkits) {
    if (version && version->size() == 1 && version->part(0) == toolkit.series.part(0)) {
      return *version;
    }
    if (to_lower(text) == cuda_label(toolkit.series)
        || (version && version->size() > 1 && version->series() == toolkit.series)) {
      return toolkit.series;
    }
  }
  return bad_input(
    "'{}' is not a CUDA toolkit that the catalog knows; write one from {} to {} like 11.8",
    text,
    catalog.toolkits.front().series,
    catalog.toolkits.back().series);
}

} // namespace

std::string_view
route_id(RouteKind kind)
{
  return k_route_ids.at(static_cast<size_t>(kind));
}

Result<RouteKind>
parse_route_kind(std::string_view text)
{
  const auto* found = std::find(k_route_ids.begin(), k_route_ids.end(), to_lower(text));
  if (found == k_route_ids.end()) {
    return bad_input("--route takes {}, not '{}'",
                     join_prose(Strings(k_route_ids.begin(), k_route_ids.end()), "or"),
                     text);
  }
  return static_cast<RouteKind>(found - k_route_ids.begin());
}

bool
compiles(RouteKind kind)
{
  return kind == RouteKind::build || kind == RouteKind::forced_build;
}

bool
Request::allows_cuda(const Version& series) const
{
  return !cuda || series.shares_prefix(*cuda, std::min<size_t>(cuda->size(), 2));
}

Result<Request>
make_request(const Catalog& catalog,
             std::string_view torch,
             std::string_view cuda,
             std::string_view kind,
             const Strings& companions)
{
  Request request;
  if (!torch.empty()) {
    // As copied from a requirements file: "torch>=1.10".
    TRY_ASSIGN(request.torch, VersionSpec::parse(torch.substr(torch.starts_with("torch") ? 5 : 0)));
  }
  for (const std::string_view text : {std::string_view(request.torch.local_label()), cuda}) {
    if (text.empty()) {
      continue;
    }
    TRY_ASSIGN(const Version version, parse_cuda(catalog, text));
    if (request.cuda && !request.cuda->shares_prefix(version, version.size())) {
      return bad_input("--torch names CUDA {}, but --cuda names {}", *request.cuda, version);
    }
    request.cuda = request.cuda.value_or(version);
  }
  if (!kind.empty()) {
    TRY_ASSIGN(request.kind, parse_route_kind(kind));
  }
  const Strings known = catalog.companion_names();
  for (const std::string& list : companions) {
    for (const auto name : tokens(list, ", ")) {
      if (!has(known, to_lower(name))) {
        return bad_input("--with takes {0}, not '{1}'. Any other package is named by itself: "
                         "`oldflame install {1}`",
                         join_prose(known, "and"),
                         name);
      }
      add_once(request.companions, to_lower(name));
    }
  }
  return request;
}

} // namespace oldflame

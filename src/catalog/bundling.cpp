#include "catalog/bundling.hpp"

#include "catalog/table.hpp"

namespace oldflame {
namespace {

bool
fits_a_pattern(std::string_view file_name, const Strings& patterns)
{
  const std::string name = to_lower(file_name);
  return std::ranges::any_of(patterns, [&](const auto& glob) { return matches_glob(name, glob); });
}

} // namespace

std::optional<Provider>
BundleRules::provider(std::string_view file_name) const
{
  const auto found = std::ranges::find_if(
    outside, [&](const auto& row) { return fits_a_pattern(file_name, row.second); });
  return found == outside.end() ? std::nullopt : std::optional(found->first);
}

std::vector<const Opening*>
BundleRules::opened_by(std::string_view file_name) const
{
  std::vector<const Opening*> found;
  for (const Opening& opening : opens) {
    if (fits_a_pattern(file_name, opening.by)) {
      found.push_back(&opening);
    }
  }
  return found;
}

const NvidiaPackage*
BundleRules::package_with(std::string_view file_name,
                          Os os,
                          const Version& cuda,
                          const std::optional<Version>& cudnn) const
{
  const auto found = std::ranges::find_if(nvidia_packages, [&](const NvidiaPackage& row) {
    return row.scope.os.value_or(os) == os && row.scope.cuda.allows(cuda)
           && (row.cudnn.empty() || (cudnn && row.cudnn.allows(*cudnn)))
           && fits_a_pattern(file_name, row.files);
  });
  return found == nvidia_packages.end() ? nullptr : &*found;
}

Result<BundleRules>
load_bundle_rules(const DataFiles& files)
{
  return catching([&] {
    BundleRules rules;
    Row::read("bundling.toml", files("bundling.toml"), [&](Row& file) {
      file.each("outside", [&](Row& row) {
        row.provenance();
        rules.outside.emplace_back(
          static_cast<Provider>(row.choice("kind", {"driver", "system", "visual-c", "pytorch"})),
          row.words("files"));
      });
      file.each("opens", [&](Row& row) {
        row.provenance();
        rules.opens.push_back({.by = row.words("by"),
                               .files = row.words("files"),
                               .if_named = row.optional_text("if_named"),
                               .optional = row.flag("optional")});
      });
      file.each("nvidia_packages", [&](Row& row) {
        rules.nvidia_packages.push_back({.scope = scope_of(row),
                                         .cudnn = row.spec("cudnn"),
                                         .files = row.words("files"),
                                         .requirement = row.text("package"),
                                         .folder = row.text("folder")});
      });
      file.each("linked", [&](Row& row) {
        rules.linked.push_back({.part = part_named(row, "part"),
                                .os = scope_of(row).os,
                                .files = row.words("files"),
                                .required = row.flag("required")});
      });
    });
    return rules;
  });
}

} // namespace oldflame

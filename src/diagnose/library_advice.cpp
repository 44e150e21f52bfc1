#include "diagnose/library_advice.hpp"

#include "inspect/package_support.hpp"

namespace oldflame {

Result<std::optional<Advice>>
serving_version(const Catalog& catalog,
                const Machine& machine,
                const Site& site,
                const std::string& package,
                const std::optional<Version>& cuda)
{
  const PackageQuery query = {.package = package,
                              .devices = devices_of(catalog, with_driver(catalog, machine)),
                              .os = machine.os,
                              .cuda = cuda};
  if (query.devices.empty()) {
    return std::nullopt;
  }
  TRY_ASSIGN(const PackageTable table, load_package_table());
  const PackageSupport support = versions_serving(table, query);
  if (support.answer == PackageSupport::Answer::unknown) {
    return std::nullopt;
  }
  if (support.answer == PackageSupport::Answer::none) {
    return Advice{.text = support.reason};
  }
  Advice remedy = {.text = std::string(trim(fmt::format(
                     "{} has code for this card. {}", support.requirement, support.caveat)))};
  if (site.kind != Site::Kind::packaged) {
    remedy.command = pip_command(site, "install", {"--upgrade", support.requirement});
  } else {
    remedy.text += " Take a version of the program that comes with that.";
  }
  return remedy;
}

} // namespace oldflame

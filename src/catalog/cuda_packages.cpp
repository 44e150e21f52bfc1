#include "catalog/cuda_packages.hpp"

#include "catalog/table.hpp"

namespace oldflame {
namespace {

PackageReleases
read_package_build(Row& row)
{
  row.provenance();
  PackageReleases build = {.package = row.text("package"),
                           .os = row.os(),
                           .first = row.text("first"),
                           .last = row.text("last"),
                           .cuda = row.version("cuda"),
                           .cudnn = row.optional_version("cudnn"),
                           .code = {},
                           .index = row.optional_text("index")};
  if (!Version::parse_prefix(build.first) || !Version::parse_prefix(build.last)) {
    row.reject("'first' and 'last' must be versions");
  }
  const int ptx_isa = in_tenths(row.optional_version("ptx_isa").value_or(Version()));
  const Compression compression = row.flag("zstd") ? Compression::zstd : Compression::none;
  for (std::string name : row.words("code")) {
    Code code = {.arch = {}, .compression = compression};
    if (!is_digit(name.back())) {
      code.suffix = name.back();
      name.pop_back();
    }
    code.arch = row.to_arch(name);
    if (name.starts_with("compute_")) {
      code.kind = CodeKind::ptx;
      code.ptx_isa = ptx_isa;
    } else {
      code.cuda = in_tenths(build.cuda);
    }
    build.code.push_back(code);
  }
  if (build.code.empty()) {
    row.reject("'code' is missing");
  }
  return build;
}

NvidiaLibrary
read_nvidia_library(Row& row)
{
  row.provenance();
  return {.name = row.text("name"),
          .cuda = row.spec("cuda"),
          .cudnn = row.optional_version("cudnn"),
          .min_arch =
            row.has_field("min_arch") ? std::optional(row.arch("min_arch")) : std::nullopt,
          .requirement = row.text("requirement"),
          .bytes = uint64_t{row.number("megabytes")} * 1'000'000,
          .files = {{Os::gnu_linux, row.words("linux")}, {Os::windows, row.words("windows")}}};
}

Amendment
read_amendment(Row& row)
{
  row.provenance();
  const std::string takes = row.text("takes");
  const size_t sign = takes.find("==");
  if (sign == std::string::npos) {
    row.reject("'takes' must be like ctranslate2==3.24.0");
  }
  return {.package = row.text("package"),
          .first = row.version("first"),
          .last = row.version("last"),
          .taken = takes.substr(0, sign),
          .taken_version = row.to_version(takes.substr(sign + 2))};
}

} // namespace

const CudaPackage*
PackageTable::package(std::string_view name) const
{
  for (const CudaPackage& row : packages) {
    if (std::ranges::any_of(row.names,
                            [&](const std::string& glob) { return matches_glob(name, glob); })) {
      return &row;
    }
  }
  return nullptr;
}

Result<PackageTable>
load_package_table(const DataFiles& files)
{
  return catching([&] {
    PackageTable table;
    Row::read("cuda-packages.toml", files("cuda-packages.toml"), [&](Row& file) {
      file.each("packages", [&](Row& row) {
        row.provenance();
        table.packages.push_back(
          {.name = row.text("name"),
           .names = row.words("names"),
           .follows = static_cast<Follows>(row.choice("follows", {"nothing", "major", "series"})),
           .note = row.optional_text("note"),
           .module = row.optional_text("module"),
           .loads = row.words("loads"),
           .on_processor = row.optional_text("on_processor")});
      });
      for (const char* list : {"builds", "other_builds"}) {
        file.each(list, [&](Row& row) { table.builds.push_back(read_package_build(row)); });
      }
      file.each("libraries",
                [&](Row& row) { table.libraries.push_back(read_nvidia_library(row)); });
      file.each("amendments", [&](Row& row) { table.amendments.push_back(read_amendment(row)); });
    });
    return table;
  });
}

} // namespace oldflame

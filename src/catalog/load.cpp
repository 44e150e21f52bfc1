#include "catalog/load.hpp"

#include "catalog/table.hpp"
#include "catalog/torch_tables.hpp"

#include <map>

namespace oldflame {
namespace {

std::optional<uint16_t>
parse_pci_id(std::string_view text)
{
  const auto id = text.size() == 4 ? parse_number(text, 16) : std::nullopt;
  return id ? std::optional(static_cast<uint16_t>(*id)) : std::nullopt;
}

// Rows with the id of an earlier one replace it.
void
add_gpus(std::map<uint16_t, GpuModel>& gpus, std::string_view file_name, std::string_view text)
{
  size_t number = 0;
  for (const auto line : split(text, '\n')) {
    ++number;
    if (trim(line).empty() || line.starts_with('#')) {
      continue;
    }
    auto fields = split(line, '\t');
    fields.resize(5);
    std::ranges::transform(fields, fields.begin(), trim);
    const auto id = parse_pci_id(fields[0]);
    const auto arch = Arch::parse(fields[2]);
    const auto form = fields[3];
    if (!id || !arch || (form != "notebook" && form != "desktop")) {
      malformed("{}:{}: expected an id, a chip, a compute capability and a form, between tabs",
                file_name,
                number);
    }
    const auto names = tokens(fields[4], "|");
    gpus.insert_or_assign(gpus.end(),
                          *id,
                          GpuModel{.pci_id = *id,
                                   .chip = std::string(fields[1]),
                                   .arch = *arch,
                                   .notebook = form == "notebook",
                                   .names = Strings(names.begin(), names.end())});
  }
}

void
read_gpus(Catalog& catalog, const DataFile& file)
{
  std::map<uint16_t, GpuModel> gpus;
  if (!file.overlay || !file.overlay->is_whole) {
    add_gpus(gpus, "gpus.tsv", file.built_in);
  }
  if (file.overlay) {
    add_gpus(gpus, file.overlay->name, file.overlay->text);
  }
  catalog.gpus.reserve(gpus.size());
  for (auto& [id, model] : gpus) {
    catalog.gpus.push_back(std::move(model));
  }
}

void
read_chips(Catalog& catalog, Row& file)
{
  const auto model_of = [&](Row& row) -> GpuModel* {
    row.provenance();
    const auto found =
      std::ranges::find(catalog.gpus, parse_pci_id(row.text("id")).value_or(0), &GpuModel::pci_id);
    if (found == catalog.gpus.end()) {
      row.reject_dangling("gpus.tsv has no such id");
      return nullptr;
    }
    return &*found;
  };
  file.each("families", [&](Row& row) {
    catalog.families.push_back({row.arch_range("archs"), row.text("name")});
  });
  file.each("chips", [&](Row& row) {
    row.provenance();
    const Strings names = row.words("names");
    const Arch arch = row.arch("arch");
    const bool small_memory = row.flag("small_memory");
    for (GpuModel& model : catalog.gpus) {
      if (has(names, model.chip)) {
        model.small_memory = small_memory;
        if (model.arch != arch) {
          row.reject("gpus.tsv disagrees with this row; run scripts/generate_gpus.py");
        }
      }
    }
  });
  file.each("strays", [&](Row& row) {
    if (GpuModel* model = model_of(row)) {
      model->stray = true;
    }
  });
  file.each("aliases", [&](Row& row) {
    if (GpuModel* model = model_of(row)) {
      add_once(model->names, row.text("name"));
    }
  });
}

void
read_drivers(Catalog& catalog, Row& file)
{
  file.each("branches", [&](Row& row) {
    DriverBranch branch = {.archs = row.arch_range("archs"),
                           .os = row.os(),
                           .os_version = row.spec("os_version"),
                           .notebook_only = row.flag("notebook"),
                           .brand = row.optional_text("brand"),
                           .newest = row.version("newest"),
                           .dropped_in = {},
                           .cards = row.text("cards"),
                           .provenance = row.provenance()};
    if (row.has_field("dropped_in")) {
      branch.dropped_in = row.number("dropped_in");
    }
    if (!branch.supports(branch.newest)) {
      row.reject("'newest' must be below 'dropped_in'");
    }
    catalog.branches.push_back(std::move(branch));
  });
  file.each("systems", [&](Row& row) {
    catalog.systems.push_back({.id = row.text("id"),
                               .name = row.text("name"),
                               .os = row.os(),
                               .os_version = row.spec("os_version"),
                               .stands_for = row.version("stands_for"),
                               .max_python = row.version("max_python"),
                               .max_cuda = row.version("max_cuda"),
                               .provenance = row.provenance()});
  });
}

void
read_toolkits(Catalog& catalog, Row& file)
{
  const Version whole_major_from = file.version("whole_major_from");
  file.each("toolkits", [&](Row& row) {
    const Version version = row.version("version");
    const Toolkit toolkit = {.version = version,
                             .series = version.series(),
                             .archs = row.arch_range("archs"),
                             .ptx_isa = row.version("ptx"),
                             .driver_linux = row.version("driver_linux"),
                             .driver_windows = row.version("driver_windows"),
                             .branch = row.number("branch"),
                             .cxx = static_cast<int>(row.number("cxx")),
                             .zstd = row.flag("zstd"),
                             .whole_major = version >= whole_major_from,
                             .provenance = row.provenance()};
    if (catalog.toolkit(version) != nullptr) {
      row.reject_repeated(fmt::format("CUDA {}", toolkit.series));
    } else {
      catalog.toolkits.push_back(toolkit);
    }
  });
  if (catalog.toolkits.empty()) {
    file.reject("no toolkit is left");
  }
  std::ranges::sort(catalog.toolkits, {}, &Toolkit::series);
}

void
read_cudnn(Catalog& catalog, Row& file)
{
  file.each("support", [&](Row& row) {
    catalog.cudnn_support.push_back(
      {row.spec("version"), row.spec("cuda"), row.arch("min_arch"), row.provenance()});
  });
  file.each("for_builds", [&](Row& row) {
    catalog.cudnn_for_builds.push_back({.version = row.version("version"),
                                        .cuda = row.spec("cuda"),
                                        .torch = row.spec("torch"),
                                        .os = row.optional_os(),
                                        .provenance = row.provenance()});
  });
}

void
read_libraries(Catalog& catalog, Row& file)
{
  file.each("libraries", [&](Row& row) {
    catalog.libraries.push_back(
      {row.words("files"),
       row.text("layer"),
       static_cast<Role>(
         row.choice("role", {"pytorch", "arch-list", "essential", "optional", "other"})),
       row.optional_text("without"),
       row.flag("for_newer_cards")});
  });
}

void
read_retarget(Catalog& catalog, Row& file)
{
  catalog.retarget = {file.arch("from"),
                      file.arch("to"),
                      file.number("registers_per_thread"),
                      file.number("registers_per_block"),
                      file.number("register_unit"),
                      file.number("shared_memory_per_block"),
                      {},
                      file.provenance()};
  file.each("traps", [&](Row& row) {
    catalog.retarget.traps.push_back({row.text("kernel"), row.text("why"), row.provenance()});
  });
}

} // namespace

Result<Catalog>
load_catalog(const DataFiles& files)
{
  return catching([&] {
    Catalog catalog;
    const auto read = [&](std::string_view name, void (*reader)(Catalog&, Row&)) {
      Row::read(name, files(name), [&](Row& file) { reader(catalog, file); });
    };
    // A table is read after those that its rows refer to.
    read_gpus(catalog, files("gpus.tsv"));
    read("chips.toml", read_chips);
    read("drivers.toml", read_drivers);
    read("toolkits.toml", read_toolkits);
    read("cudnn.toml", read_cudnn);
    read_torch_tables(catalog, files);
    read("libraries.toml", read_libraries);
    read("retarget.toml", read_retarget);
    return catalog;
  });
}

} // namespace oldflame

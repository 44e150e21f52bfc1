#include "base/encoding.hpp"
#include "catalog/building.hpp"
#include "catalog/bundling.hpp"
#include "catalog/downloads.hpp"
#include "catalog/errors.hpp"
#include "catalog/gpu_names.hpp"
#include "compile/watcher.hpp"
#include "explain/explain.hpp"
#include "explain/log_situation.hpp"
#include "fuzz/targets.hpp"
#include "index/index_list.hpp"
#include "machine/description.hpp"
#include "machine/detection.hpp"
#include "machine/machine_file.hpp"
#include "plan/plan.hpp"

namespace oldflame::fuzz {

// Saved text, and run-time and build logs.
void
fuzz_log(Bytes input)
{
  BuildWatcher watcher;
  for (const auto& line : split(as_text(input), '\n')) {
    watcher.read(trim(line));
  }

  const Log log = or_throw(read_log(saved(input, "input.log")));
  Strings notes;
  const Situation situation =
    or_throw(situation_of(catalog(), log, {.gpus = {"6.1"}}, {.is_elsewhere = true}, notes));
  or_throw(explain(catalog(), situation, log, {}, {}));
}

// Pasted reports and machine files.
void
fuzz_report(Bytes input)
{
  const Machine machine =
    or_throw(resolve_description(catalog(), {.file = to_text(saved(input, "input.txt"))})).machine;
  const std::string stored =
    json_text({{"schema", 1}, {"machine", machine_to_json(catalog(), machine)}});
  require(machine_from_json(catalog(), stored).has_value(), "a machine file can be read again");
  best_effort(make_plan(catalog(), machine, {}));
}

// The short texts of options, and the text files of wheels and indexes.
void
fuzz_words(Bytes input)
{
  const std::string_view text = as_text(input);
  best_effort(decode_text(text));
  best_effort(parse_typed_driver(catalog(), text));
  Arch::parse(text);
  parse_nvidia_pci_id(text);
  parse_pci_bus(text);
  parse_driver_version(text);
  with_build_tag(text, "1sm35");
  if (const auto version = Version::parse_prefix(text)) {
    require(Version::parse(version->text()) == version, "a version can be read again");
  }
  if (const auto spec = VersionSpec::parse(text)) {
    spec->allows({2, 0});
  }
  if (const auto name = WheelName::parse(text)) {
    name->python();
    require(WheelName::parse(name->file_name()).has_value(), "a wheel's name can be read again");
  }
  if (const auto wheels = parse_index_list(text)) {
    require(parse_index_list(format_index_list(*wheels)).has_value(), "a list can be read again");
  }
  if (text.size() < 40 && find_gpus_named(catalog(), text).empty()) {
    find_gpus_starting(catalog(), text);
  }
  const std::string record = format_record(parse_record(text));
  require(format_record(parse_record(record)) == record, "a RECORD can be read again");
}

// A file of data/, whose name is the input's first line.
void
fuzz_data(Bytes input)
{
  const std::string_view text = as_text(input);
  const std::string_view changed = text.substr(0, text.find('\n'));
  const DataFiles files = [&](std::string_view name) {
    return name == changed ? std::string(text.substr(std::min(text.size(), name.size() + 1)))
                           : built_in_data(name);
  };
  if (changed == "errors.toml") {
    best_effort(load_error_rules(files));
  } else if (changed == "features.toml") {
    best_effort(load_features(files));
  } else if (changed == "building.toml") {
    best_effort(load_build_rules(files));
  } else if (changed == "bundling.toml") {
    best_effort(load_bundle_rules(files));
  } else if (changed == "downloads.toml") {
    read_downloads(files);
  } else {
    static const Machine k_machine =
      or_throw(resolve_description(catalog(), {{"GTX 780"}, "470.256.02"})).machine;
    const Catalog loaded = or_throw(load_catalog(files));
    best_effort(make_plan(loaded, k_machine, {}));
  }
}

} // namespace oldflame::fuzz

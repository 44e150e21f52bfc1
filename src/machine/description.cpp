#include "machine/description.hpp"

#include "base/pattern.hpp"
#include "catalog/spellings.hpp"
#include "machine/identify.hpp"
#include "machine/machine_file.hpp"
#include "machine/probe.hpp"
#include "machine/report.hpp"
#include "machine/saved_text.hpp"

namespace oldflame {
namespace {

Result<Strings>
read_pasted_lines(const Path& path)
{
  constexpr size_t k_most_bytes = 4'000'000;
  Strings pasted;
  size_t size = 0;
  const auto take = [&](const TextLine& line) {
    size += line.text.size() + 1;
    if (size > k_most_bytes) {
      malformed("{} has over {} of text, which is far more than a description of a machine",
                path,
                human_size(k_most_bytes));
    }
    if (line.continues && !pasted.empty()) {
      pasted.back() += line.text;
    } else {
      pasted.emplace_back(line.text);
    }
  };
  TRY(catching([&] { or_throw(read_saved_text(path, take)); }));
  // Markdown's marks for code, whether on lines of their own or around the text.
  for (std::string& line : pasted) {
    static const Pattern k_marked(
      R"(^(?:`+|~~~+|<pre>|<code>)*(?:json\b)?(.*?)(?:`+|</pre>|</code>|\s)*$)");
    if (line.find_first_of("`~<") != std::string::npos) {
      line = std::string(k_marked.group(line));
    }
  }
  return pasted;
}

// The JSON object among the lines, without the words around it. Empty if there is none from
// oldflame.
std::string
json_among(const Strings& pasted)
{
  const auto first =
    std::ranges::find_if(pasted, [](const std::string& line) { return line.starts_with('{'); });
  const std::string text = join({first, pasted.end()}, "\n");
  if (first != pasted.begin() && !contains(text, "\"machine\"")) {
    return "";
  }
  size_t depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (is_quoted && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && text[at] == '{') {
      ++depth;
    } else if (!is_quoted && text[at] == '}' && --depth == 0) {
      return text.substr(0, at + 1);
    }
  }
  return text;
}

// A machine file is the whole answer. A pasted report leaves its cards in `detection`, since
// options may yet change the driver and system that narrow their names.
Result<>
read_machine_file(const Catalog& catalog,
                  const Path& path,
                  Described& described,
                  Detection& detection)
{
  TRY_ASSIGN(const Strings pasted, read_pasted_lines(path));
  if (const std::string json = json_among(pasted); !json.empty()) {
    auto machine = machine_from_json(catalog, json);
    if (!machine) {
      return bad_input("{} is not a machine file from oldflame: {}", path, machine.error().message);
    }
    described.machine = std::move(*machine);
    return {};
  }
  Report report = parse_report(catalog, pasted);
  if (report.detection.gpus.empty() && !report.detection.driver && report.torch.empty()) {
    return bad_input("{} is not a machine file from oldflame, and names no NVIDIA card. Paste the "
                     "output of nvidia-smi, collect_env, deviceQuery, lspci or dxdiag into it.",
                     path);
  }
  Machine& machine = described.machine;
  machine.os = report.os.value_or(host_os());
  machine.os_version = report.os_version;
  machine.cpu_features = report.cpu_features;
  machine.python = report.python;
  described.os_is_known = report.os.has_value();
  described.torch = report.torch;
  described.torch_cuda = report.torch_cuda;
  described.torch_is_cpu_only = report.torch_is_cpu_only;
  detection = std::move(report.detection);
  return {};
}

Result<>
set_os(const Catalog& catalog, std::string_view text, Machine& machine)
{
  TRY_ASSIGN(const Spellings spellings, load_spellings());
  SystemName system;
  if (const auto old = std::ranges::find(catalog.systems, to_lower(text), &OldSystem::id);
      old != catalog.systems.end()) {
    system = {.names = {}, .os = old->os, .version = old->stands_for};
  } else if (const SystemName* named = spellings.system(text)) {
    system = *named;
  } else {
    return bad_input(
      "--os takes linux, windows or windows7, or a name like win10 or ubuntu22.04, not '{}'", text);
  }
  if (system.version || system.os != machine.os) {
    machine.os_version = system.version;
  }
  machine.os = system.os;
  return {};
}

Result<>
set_python(std::string_view text, Described& described)
{
  if (const auto version = Version::parse(trim(text))) {
    if (version->size() < 2 || version->part(0) < 2 || version->part(0) > 3) {
      return bad_input("--python takes a version like 3.11, or an interpreter, not '{}'", text);
    }
    described.machine.python = version->series();
    return {};
  }
  TRY_ASSIGN(described.interpreter, query_python(user_path(text)));
  described.machine.python = described.interpreter->version;
  return {};
}

} // namespace

Result<Described>
resolve_description(const Catalog& catalog, const Description& description)
{
  Described described;
  Machine& machine = described.machine;
  const bool is_here = description.file.empty() && description.gpus.empty();
  Detection detection;
  if (is_here) {
    add_host_facts(machine);
  } else if (!description.file.empty()) {
    TRY(read_machine_file(catalog, user_path(description.file), described, detection));
  }
  const Os file_os = machine.os;
  if (!description.os.empty()) {
    TRY(set_os(catalog, description.os, machine));
  } else if (!described.os_is_known) {
    machine.notes.push_back(
      fmt::format("The report names no system, so this assumes {}; --os says otherwise.",
                  os_title(machine.os)));
  }
  const Os own_os = described.os_is_known ? file_os : machine.os;
  if (machine.os != own_os || !description.driver.empty()) {
    machine.driver.reset();
    machine.driver_cuda.reset();
    machine.cuda_fault.reset();
    for (Gpu& gpu : machine.gpus) {
      gpu.driven = false;
    }
  }
  if (!description.driver.empty()) {
    TRY_ASSIGN(machine.driver, parse_typed_driver(catalog, description.driver));
  }
  if (!description.python.empty()) {
    TRY(set_python(description.python, described));
  }

  machine.described = !is_here || machine.os != own_os;
  if (is_here) {
    detection = probe_gpus();
  }
  if (machine.os != own_os) { // these cards under the other system, where they have no driver yet
    detection = {.gpus = detection.gpus};
    for (DetectedGpu& seen : detection.gpus) {
      seen.driven = false;
      seen.hidden = false;
    }
  }
  if (!detection.gpus.empty() || detection.driver || !detection.problems.empty()) {
    add_detection(catalog, detection, machine);
  }
  if (!description.gpus.empty()) {
    machine.gpus.clear();
    machine.jetson.clear();
    for (const std::string& gpu : description.gpus) {
      TRY(add_described_gpu(catalog, gpu, machine));
    }
  }
  TRY(recognise_jetson(machine));
  return described;
}

} // namespace oldflame

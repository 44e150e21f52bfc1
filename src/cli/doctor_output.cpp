#include "cli/doctor_output.hpp"

#include "cli/plan_output.hpp"
#include "cli/terminal.hpp"

namespace oldflame {
namespace {

constexpr std::array k_outlook_leads = {
  "Should work", "Can work", "Will partly work", "Will not work"};

Strings
texts_of(const std::vector<Version>& versions)
{
  Strings texts;
  for (const Version& version : versions) {
    texts.push_back(version.text());
  }
  return texts;
}

// The last cell of each is its path.
std::vector<Strings>
software_rows(const Diagnosis& diagnosis)
{
  std::vector<Strings> rows;
  for (const PythonReport& report : diagnosis.pythons) {
    std::string torch =
      report.torch_folder.empty() ? "no PyTorch" : "PyTorch " + report.torch.version;
    if (report.verdict) {
      torch += fmt::format(": {}", verdict_id(*report.verdict));
    }
    rows.push_back({report.python ? "Python " + report.python->version.text() : "Application",
                    torch,
                    to_text(report.python ? report.python->executable : report.place)});
  }
  for (const Installation& cuda : diagnosis.toolchain.cuda) {
    rows.push_back({"CUDA " + cuda.version.text(), "", to_text(cuda.folder)});
  }
  for (const Installation& cudnn : diagnosis.toolchain.cudnn) {
    rows.push_back({"cuDNN " + cudnn.version.text(), "", to_text(cudnn.folder)});
  }
  for (const VisualStudio& studio : diagnosis.toolchain.visual_studios) {
    rows.push_back(
      {"Visual Studio " + studio.installation.version.series().text(),
       studio.toolsets.empty() ? "no C++ tools" : "MSVC " + join(texts_of(studio.toolsets), ", "),
       to_text(studio.installation.folder)});
  }
  for (const Installation& compiler : diagnosis.compilers) {
    rows.push_back({"GCC " + compiler.version.text(), "", to_text(compiler.folder)});
  }
  return rows;
}

Json
installation_json(const Installation& installation)
{
  return {{"version", installation.version.text()}, {"folder", to_text(installation.folder)}};
}

std::string
cpu_text(const Machine& machine)
{
  if (!machine.cpu_features) {
    return "unknown";
  }
  Strings features;
  for (const std::string& feature : *machine.cpu_features) {
    features.push_back(to_upper(feature));
  }
  if (machine.lacks_cpu_feature("avx")) {
    features.emplace_back("no AVX");
  }
  return join(features, ", ");
}

// The outlook, its reason and one command.
std::string
short_answer(const Diagnosis& diagnosis)
{
  Finding first = diagnosis.findings.front();
  first.summary = fmt::format(
    "{}: {}", k_outlook_leads.at(static_cast<size_t>(diagnosis.outlook)), first.summary);
  std::string text = finding_text("", first);
  for (size_t index = 1; index < diagnosis.lead; ++index) {
    text += finding_text("", diagnosis.findings[index]);
  }
  return text;
}

} // namespace

Json
diagnosis_json(const Diagnosis& diagnosis)
{
  constexpr std::array k_outlooks = {"should-work", "can-work", "partly", "will-not-work"};
  Json json = {{"outlook", k_outlooks.at(static_cast<size_t>(diagnosis.outlook))}};
  for (const char* list :
       {"findings", "pythons", "cuda_toolkits", "cudnn", "visual_studios", "compilers"}) {
    json[list] = Json::array();
  }
  json["to_fix"] = diagnosis.to_fix ? Json(to_text(*diagnosis.to_fix)) : Json();
  auto findings = diagnosis.findings;
  append(findings, diagnosis.notes);
  for (const Finding& finding : findings) {
    json["findings"].push_back(finding_json(finding));
  }
  for (const PythonReport& report : diagnosis.pythons) {
    json["pythons"].push_back(
      {{"version", report.python ? Json(report.python->version.text()) : Json()},
       {"executable", report.python ? Json(to_text(report.python->executable)) : Json()},
       {"folder", to_text(report.place)},
       {"torch", or_null(report.torch.version)},
       {"verdict", report.verdict ? Json(verdict_id(*report.verdict)) : Json()},
       {"reasons", report.reasons},
       {"missing_libraries", report.missing}});
  }
  for (const Installation& cuda : diagnosis.toolchain.cuda) {
    json["cuda_toolkits"].push_back(installation_json(cuda));
  }
  for (const Installation& cudnn : diagnosis.toolchain.cudnn) {
    json["cudnn"].push_back(installation_json(cudnn));
  }
  for (const VisualStudio& studio : diagnosis.toolchain.visual_studios) {
    Json entry = installation_json(studio.installation);
    entry.update({{"name", studio.name}, {"toolsets", texts_of(studio.toolsets)}});
    json["visual_studios"].push_back(entry);
  }
  for (const Installation& compiler : diagnosis.compilers) {
    json["compilers"].push_back(
      {{"version", compiler.version.text()}, {"path", to_text(compiler.folder)}});
  }
  return json;
}

std::string
diagnosis_text(const Catalog& catalog, const Machine& machine, const Diagnosis& diagnosis)
{
  std::string text = short_answer(diagnosis);
  if (diagnosis.findings.size() > diagnosis.lead) {
    text += "\nAlso:\n";
  }
  for (size_t index = diagnosis.lead; index < diagnosis.findings.size(); ++index) {
    text += finding_text("- ", diagnosis.findings[index]);
  }
  auto rows = software_rows(diagnosis);
  if (machine.cpu_features) {
    rows.insert(rows.begin(), {"Processor", cpu_text(machine)});
  }
  text += "\n" + machine_text(catalog, machine) + format_table(rows);
  text += diagnosis.notes.empty() ? "" : "\n";
  std::string lacks;
  for (const Finding& note : diagnosis.notes) {
    std::string& list = note.cause == "feature-missing" ? lacks : text;
    list += finding_text("- ", note);
  }
  if (!lacks.empty()) {
    text += "\nFor programmers, what this card lacks:\n" + lacks;
  }
  return text;
}

std::string
report_text(const Catalog& catalog, const Machine& machine, const Diagnosis& diagnosis)
{
  const OldSystem* old = catalog.old_system(machine.os, machine.os_version);
  std::string text =
    fmt::format("```text\noldflame {}: {} ({})\nOS: {}{}\nProcessor: {}\n",
                OLDFLAME_VERSION,
                k_outlook_leads.at(static_cast<size_t>(diagnosis.outlook)),
                diagnosis.findings.front().cause,
                old != nullptr ? old->name : os_title(machine.os),
                !machine.os_version         ? ""
                : machine.os == Os::windows ? ", NT " + machine.os_version->text()
                                            : ", glibc " + machine.os_version->text(),
                cpu_text(machine));
  for (const Gpu& gpu : machine.gpus) {
    text += fmt::format("GPU {}: {}\n", &gpu - machine.gpus.data(), gpu.name);
    text += gpu.arch ? fmt::format("  Compute capability: {}\n", *gpu.arch) : "";
    text += gpu.pci_id ? fmt::format("  Device Id: 0x{:04X}10DE\n", *gpu.pci_id) : "";
    text += gpu.memory_mib ? fmt::format("  Memory: {} MiB\n", *gpu.memory_mib) : "";
  }
  text += fmt::format("Driver version: {}\n", machine.driver ? machine.driver->text() : "none");
  text +=
    machine.driver_cuda ? fmt::format("Driver's CUDA Version: {}\n", *machine.driver_cuda) : "";
  auto rows = software_rows(diagnosis);
  for (Strings& row : rows) {
    row.pop_back();
  }
  text += format_table(rows, "");
  for (const PythonReport& report : diagnosis.pythons) {
    for (const std::string& library : report.missing) {
      text += fmt::format("PyTorch {} lacks {}\n", report.torch.version, base_name(library));
    }
  }
  return text + "```\n";
}

} // namespace oldflame

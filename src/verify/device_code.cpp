#include "verify/device_code.hpp"

#include "binary/pe.hpp"
#include "inspect/verdict.hpp"
#include "python/environment.hpp"
#include "verify/container_query.hpp"

namespace oldflame {
namespace {

bool
is_nvidias(const Library& library)
{
  return library.kind->role == Role::essential || library.kind->role == Role::optional;
}

Path
file_of(const Library& library)
{
  return to_path(library.owner) / to_path(library.path);
}

// A conda environment's libraries include those of packages that have nothing to do with PyTorch.
bool
belongs_to_pytorch(const Library& library, const Paths& package_folders)
{
  const auto holds_it = [&](const Path& folder) { return is_within(file_of(library), folder); };
  return !is_nvidias(library)
         && (library.kind->role == Role::pytorch || std::ranges::any_of(package_folders, holds_it));
}

// Code in these is input for a linker, which no driver is ever asked to load.
std::vector<Section>
relocatable_sections(const Path& file)
{
  FileSource source(file);
  const Buffer start = source.peek(0, 4);
  std::vector<Section> sections;
  if (is_pe(start)) {
    sections = read_pe(source).sections;
  } else if (is_elf(start)) {
    sections = read_elf_sections(source);
  }
  std::erase_if(sections, [](const Section& part) { return !part.name.starts_with("__nv_rel"); });
  return sections;
}

// "1-3, 7".
std::string
number_ranges(const std::vector<size_t>& ascending)
{
  Strings ranges;
  for (size_t first = 0, last = 0; first < ascending.size(); first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == ascending[last] + 1) {
      ++last;
    }
    ranges.push_back(std::to_string(ascending[first]));
    if (last > first) {
      ranges.back() += fmt::format("-{}", ascending[last]);
    }
  }
  return join(ranges, ", ");
}

// Puts one card's libraries to its driver.
class DriverTrial
{
public:
  DriverTrial(LibrarySet& library_set, const Device& device)
    : m_library_set(library_set), m_device(device)
  {
  }

  // All of PyTorch's own containers, and those of any other library that is thought to have no
  // code.
  void
  choose_containers(const Paths& package_folders)
  {
    const OverallVerdict judged = judge(m_library_set, {m_device});
    for (size_t index = 0; index < m_library_set.libraries.size(); ++index) {
      Library& library = m_library_set.libraries[index];
      if (belongs_to_pytorch(library, package_folders)
          || judged.libraries[index].verdict == Verdict::no) {
        add_containers_of(library);
      }
    }
  }

  // Each container that loads against expectation is given code for the card, for later verdicts.
  Result<Check>
  run_trial(const CheckWorkspace& workspace, Progress& progress)
  {
    Check check = {"containers", "device code", "the driver loads all of PyTorch's code"};
    progress.say(fmt::format("Checking: {}", check.title));
    TRY_ASSIGN(const DriverAnswers answers,
               query_containers(m_stored, m_device.arch, workspace, progress));
    std::map<std::pair<const Library*, std::string>, std::vector<size_t>> refused;
    Tally tally;
    for (size_t index = 0; index < m_asked.size(); ++index) {
      const Asked& asked = m_asked[index];
      Container& container = asked.library->containers[asked.position];
      const bool was_expected = succeeds(load_container(container.code, m_device));
      const DriverAnswer& answer = answers.containers[index];
      if (answer.kind == DriverAnswer::Kind::unknown) {
        ++tally.unknown;
      } else if (answer.kind == DriverAnswer::Kind::loaded) {
        ++tally.loaded;
        if (!was_expected) {
          container.code = {{.kind = CodeKind::cubin, .arch = m_device.arch}};
        }
      } else if (was_expected) {
        refused[{asked.library, answer.reason}].push_back(asked.position + 1);
      } else {
        ++tally.for_other_cards;
        tally.refusal = answer.reason;
      }
    }
    for (const auto& [key, numbers] : refused) {
      check.findings.push_back(refusal_finding(*key.first, key.second, numbers));
    }
    conclude(check, answers, tally);
    return check;
  }

private:
  struct Tally
  {
    size_t loaded = 0;
    size_t for_other_cards = 0;
    size_t unknown = 0;
    std::string refusal = {}; // the driver's reason for the last of those for other cards
  };

  struct Asked
  {
    Library* library;
    size_t position;
  };

  void
  add_containers_of(Library& library)
  {
    const Path file = file_of(library);
    const std::vector<Section> relocatable = relocatable_sections(file);
    for (size_t position = 0; position < library.containers.size(); ++position) {
      const std::vector<Extent>& entries = library.containers[position].entries;
      if (entries.empty()) {
        continue;
      }
      const uint64_t start = entries.front().offset;
      if (std::ranges::none_of(relocatable, [&](const Section& section) {
            return start >= section.offset && start - section.offset < section.size;
          })) {
        m_asked.push_back({&library, position});
        m_stored.push_back({file, {start, entries.back().offset + entries.back().size - start}});
      }
    }
  }

  static CheckFinding
  refusal_finding(const Library& library, std::string_view why, const std::vector<size_t>& numbers)
  {
    return {to_portable_text(to_path(library.owner).filename() / to_path(library.path)),
            fmt::format("the driver refused {} {} of {} ({})",
                        numbers.size() == 1 ? "container" : "containers",
                        number_ranges(numbers),
                        library.containers.size(),
                        why)};
  }

  void
  conclude(Check& check, const DriverAnswers& answers, const Tally& tally) const
  {
    const size_t unknown = tally.unknown;
    check.gpu = answers.gpu;
    if (tally.for_other_cards > 0 && judge(m_library_set, {m_device}).verdict == Verdict::no) {
      check.status = Status::failed;
      check.detail = fmt::format("It refuses that code ({}).", tally.refusal);
      return;
    }
    Strings sentences;
    if (unknown < m_asked.size()) {
      sentences.push_back(fmt::format("It loaded {}.", count_of(tally.loaded, "container")));
    }
    if (tally.for_other_cards > 0) {
      sentences.push_back(
        fmt::format("It refused {} that only other cards can use.", tally.for_other_cards));
    }
    if (unknown > 0) {
      sentences.push_back(
        fmt::format("{} could not be tried, because {}.",
                    count_of(unknown, "container"),
                    answers.problem.empty() ? "the card ran out of memory" : answers.problem));
    }
    if (!check.findings.empty()) {
      check.status = Status::failed;
      sentences.emplace_back("These have code for the card, and should have loaded:");
    } else if (unknown == 0 && tally.loaded > 0) {
      check.status = Status::passed;
    }
    check.detail = join(sentences, " ");
  }

  LibrarySet& m_library_set;
  Device m_device;
  std::vector<Asked> m_asked;
  std::vector<StoredContainer> m_stored; // one for each of m_asked
};

// A needed layer of which no library has code. Another version of it, left by another package,
// may lie beside the one in use, so one failing library is not enough.
bool
lacks_needed_layer(const LibrarySet& library_set,
                   const OverallVerdict& judged,
                   const Strings& required)
{
  std::map<std::string, bool> served;
  for (size_t i = 0; i < library_set.libraries.size(); ++i) {
    const LibraryKind& kind = *library_set.libraries[i].kind;
    if (kind.role == Role::essential || has(required, kind.layer)) {
      served[kind.layer] |= judged.libraries[i].verdict != Verdict::no;
    }
  }
  return std::ranges::any_of(served, [](const auto& layer) { return !layer.second; });
}

// Whether the layer's checks have run on a card of that architecture, and all passed.
bool
is_proven(std::string_view layer, Arch card, const Machine& here, const std::vector<Check>& checks)
{
  bool has_passed = false;
  for (const Check& check : checks) {
    const auto gpu = std::ranges::find(here.gpus, check.gpu, &Gpu::name);
    if (!contains(check.layer, layer) || gpu == here.gpus.end() || gpu->arch != card) {
      continue;
    }
    if (check.status == Status::failed) {
      return false;
    }
    has_passed = has_passed || check.status == Status::passed;
  }
  return has_passed;
}

bool
has_started_on(Arch card, const Machine& here, const Verification& verification)
{
  return !verification.cards().empty() && std::ranges::any_of(here.gpus, [&](const Gpu& gpu) {
    return gpu.arch == card && !gpu.hidden;
  });
}

// Before the other checks on that card.
void
insert_check(std::vector<Check>& checks, Check check)
{
  auto place = std::ranges::find(checks, check.gpu, &Check::gpu);
  if (check.gpu.empty()) {
    place = std::ranges::find_if(checks, [](const Check& other) { return !other.gpu.empty(); });
  }
  checks.insert(place, std::move(check));
}

Result<>
judge_with_driver(const Catalog& catalog,
                  const VerifyRequest& request,
                  const CheckWorkspace& workspace,
                  Progress& progress,
                  Verification& verification,
                  Check& verdict)
{
  const auto devices = devices_of(catalog, with_driver(catalog, request.wanted));
  if (devices.empty()) {
    verdict.detail = "there is no card to check it for; name one with --gpu";
    return {};
  }
  TRY_ASSIGN(const LibrarySet installed,
             read_library_set(catalog, library_folders(request.python, verification.folder)));
  Paths package_folders = {verification.folder};
  for (const std::string& name : catalog.companion_names()) {
    package_folders.push_back(verification.folder.parent_path() / name);
  }
  verdict.status = Status::passed;
  Strings reasons;
  for (const Device& device : devices) {
    LibrarySet library_set = installed;
    if (has_started_on(device.arch, request.here, verification)) {
      std::erase_if(library_set.libraries, [&](const Library& library) {
        return is_nvidias(library)
               && is_proven(library.kind->layer, device.arch, request.here, verification.checks);
      });
      DriverTrial trial(library_set, device);
      TRY(catching([&] { trial.choose_containers(package_folders); }));
      TRY_ASSIGN(Check loading, trial.run_trial(workspace, progress));
      insert_check(verification.checks, std::move(loading));
    }
    const OverallVerdict judged = judge(library_set, {device});
    if (judged.verdict > Verdict::partial
        || lacks_needed_layer(library_set, judged, request.required)) {
      verdict.status = Status::failed;
    }
    for (const std::string& reason : judged.reasons) {
      add_once(reasons, reason);
    }
  }
  verdict.detail = join(reasons, " ");
  return {};
}

} // namespace

Strings
cards_without_code(const Catalog& catalog, const Machine& here, const Path& torch_folder)
{
  Strings names;
  const auto library_set = read_library_set(catalog, {torch_folder});
  for (const Device& device : devices_of(catalog, with_driver(catalog, here))) {
    if (!library_set || judge(*library_set, {device}).verdict != Verdict::no) {
      continue;
    }
    for (const Gpu& gpu : here.gpus) {
      if (gpu.arch == device.arch) {
        add_once(names, gpu.name);
      }
    }
  }
  return names;
}

Result<>
check_device_code(const Catalog& catalog,
                  const VerifyRequest& request,
                  const CheckWorkspace& workspace,
                  Progress& progress,
                  Verification& verification)
{
  Check verdict = {"device-code", "device code", "the libraries have code for the card"};
  const auto judged =
    judge_with_driver(catalog, request, workspace, progress, verification, verdict);
  TRY(check_interrupt());
  if (!judged) {
    verdict.status = Status::failed;
    verdict.detail = judged.error().message;
  }
  verification.checks.insert(verification.checks.begin() + 1, std::move(verdict));
  return {};
}

} // namespace oldflame

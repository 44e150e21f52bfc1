#include "inspect/verdict.hpp"

#include "base/pattern.hpp"
#include "inspect/code_lists.hpp"

#include <map>

namespace oldflame {
namespace {

// The containers of a library that have one list of architectures and one fate.
struct Group
{
  std::vector<Arch> archs; // ascending
  Load load;
  bool is_for_one_chip; // like sm_90a: it uses what only that chip has, and is called only there
  size_t count;
};

// The library's usual list of architectures comes first.
std::vector<Group>
groups_of(const Library& library, const Device& device)
{
  std::map<std::tuple<std::vector<Arch>, Load, bool>, size_t> counts;
  for (const CodeList& list : code_lists(library.containers)) {
    std::vector<Arch> archs;
    for (const Code& code : list.code) {
      add_once(archs, code.arch);
    }
    std::ranges::sort(archs);
    const bool is_for_one_chip = std::ranges::count(list.code, 0, &Code::suffix) == 0;
    counts[{archs, load_container(list.code, device), is_for_one_chip}] += list.count;
  }
  std::vector<Group> groups;
  groups.reserve(counts.size());
  for (const auto& [key, count] : counts) {
    groups.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), count});
  }
  std::ranges::stable_sort(groups, std::greater(), [](const Group& group) {
    return std::pair(!group.is_for_one_chip, group.count);
  });
  return groups;
}

// Removes the groups that fail only because they plainly serve other cards. The library's usual
// list is never one of them.
void
drop_specialised(std::vector<Group>& groups, Arch card)
{
  // Older wheels link cuBLAS and cuDNN in, whose containers each serve a few cards. Code that
  // starts at 3.7 is not of that kind: it is what PyTorch's own kernels have instead of 3.5.
  constexpr Arch k_pytorch_kepler = {37};
  const auto is_for_others = [&](const Group& group) {
    return group.load == Load::no_code && group.archs.front() != k_pytorch_kepler
           && (group.archs.front() > card || group.archs.back() < card);
  };
  const auto needs_other_hardware = [&](const Group& group) {
    const bool is_for_tensor_cores =
      group.archs.front() > card && group.archs.front() >= k_tensor_cores;
    return group.load == Load::no_code && (group.is_for_one_chip || is_for_tensor_cores);
  };
  size_t total = 0;
  size_t for_others = 0;
  for (const Group& group : groups) {
    total += group.count;
    if (is_for_others(group) && !needs_other_hardware(group)) {
      for_others += group.count;
    }
  }
  const bool are_few = for_others * 5 < total;
  groups.erase(std::remove_if(groups.begin() + 1,
                              groups.end(),
                              [&](const Group& group) {
                                return needs_other_hardware(group)
                                       || (are_few && is_for_others(group));
                              }),
               groups.end());
}

Verdict
verdict_of(const Group& group)
{
  if (group.load == Load::native) {
    return Verdict::runs;
  }
  return group.load == Load::jit ? Verdict::jit : Verdict::no;
}

std::string
reason_for(const Group& group, Arch card)
{
  Strings archs;
  for (const Arch arch : group.archs) {
    archs.push_back(arch.text());
  }
  switch (group.load) {
  case Load::jit:
    return fmt::format("only PTX for {}, which the driver must compile at first use", card);
  case Load::cubin_too_new:
    return "code from a newer CUDA than the driver can load";
  case Load::ptx_too_new:
    return fmt::format("only PTX for {}, of a version that the driver cannot compile", card);
  case Load::compression_too_new:
    return "code compressed with zstd, which the driver cannot unpack";
  case Load::unknown:
    return fmt::format("no known code for {}, and some of a kind that oldflame cannot judge", card);
  case Load::native:
  case Load::no_code:
    break;
  }
  return fmt::format("no code for {}, only for {}", card, join_prose(archs, "and"));
}

std::string
sentence_for(const Group& group, const Library& library, Arch card)
{
  return fmt::format("{} of {} {} {}",
                     group.count,
                     count_of(library.containers.size(), "container"),
                     group.count == 1 ? "has" : "have",
                     reason_for(group, card));
}

LibraryVerdict
judge_library(const Library& library, const Device& device)
{
  auto groups = groups_of(library, device);
  LibraryVerdict result;
  // Some libraries, such as cuFFTW, pass through nvcc without having a kernel.
  const bool is_blank = library.kind->role != Role::pytorch
                        && std::ranges::all_of(library.containers, &Container::is_blank);
  if (groups.empty() || is_blank) {
    return result;
  }
  for (const Group& group : groups) {
    result.loadable += succeeds(group.load) ? group.count : 0;
  }
  // NVIDIA's libraries are as good as their best container; others are as bad as their worst.
  const bool picks_by_card =
    library.kind->role == Role::essential || library.kind->role == Role::optional;
  if (!picks_by_card) {
    drop_specialised(groups, device.arch);
  }
  // Beside kernels that were made for 3.0 alone, what fails came ready-made from another project.
  const bool is_lowered =
    library.kind->role == Role::pytorch && groups.front().archs == std::vector{k_lowered};
  if (is_lowered && succeeds(groups.front().load)) {
    const auto fails = [](const Group& group) { return group.load == Load::no_code; };
    if (const auto failing = std::ranges::find_if(groups, fails); failing != groups.end()) {
      result.linked_in = sentence_for(*failing, library, device.arch);
    }
    std::erase_if(groups, fails);
  }
  const Group& deciding = picks_by_card ? *std::ranges::min_element(groups, {}, verdict_of)
                                        : *std::ranges::max_element(groups, {}, verdict_of);
  result.verdict = verdict_of(deciding);
  if (result.verdict != Verdict::runs) {
    result.reason = sentence_for(deciding, library, device.arch);
  }
  return result;
}

LibraryVerdict
worst_verdict(const Library& library, const std::vector<Device>& devices)
{
  std::optional<LibraryVerdict> worst;
  for (const Device& device : devices) {
    auto verdict = judge_library(library, device);
    if (!worst
        || std::tie(verdict.verdict, verdict.linked_in)
             > std::tie(worst->verdict, worst->linked_in)) {
      worst = std::move(verdict);
    }
  }
  return worst.value_or(LibraryVerdict());
}

// In tenths, or 0 if the set has no PyTorch with machine code.
int
pytorch_cuda_in(const LibrarySet& library_set)
{
  for (const Library& library : library_set.libraries) {
    if (library.kind->role == Role::pytorch && !library.containers.empty()) {
      for (const CodeList& list : code_lists(library.containers)) {
        if (list.code.front().cuda != 0) {
          return list.code.front().cuda;
        }
      }
    }
  }
  return 0;
}

// A package like bitsandbytes has a copy of its library for each CUDA, and loads the one for
// PyTorch's. Of the copies that come nearest to that, only the best is left in use.
void
choose_copies(const LibrarySet& library_set, int torch_cuda, std::vector<LibraryVerdict>& verdicts)
{
  static const Pattern k_copy(R"(^(.*[_-])cu(?:da)?(\d{3}|9\d)(?:_\w+)?\.(?:so|dll|pyd)$)");
  using Rank = std::tuple<bool, bool, Verdict>; // the lowest is the best
  std::map<std::string, std::pair<Rank, size_t>> chosen;
  for (size_t index = 0; index < verdicts.size(); ++index) {
    const Library& library = library_set.libraries[index];
    const auto name = k_copy.find(library.path);
    if (name.empty() || library.kind->role != Role::other) {
      continue;
    }
    const auto cuda = static_cast<int>(parse_number(name[2]).value_or(0));
    const std::pair candidate(
      Rank(cuda != torch_cuda, cuda / 10 != torch_cuda / 10, verdicts[index].verdict), index);
    auto& best = chosen.try_emplace(library.owner + std::string(name[1]), candidate).first->second;
    best = std::min(best, candidate);
    verdicts[index].is_used = false;
  }
  for (const auto& entry : chosen) {
    verdicts[entry.second.second].is_used = true;
  }
}

// Names each layer that fails. Where PyTorch itself does, nothing else is worth a word.
void
add_reasons(const LibrarySet& library_set, bool pytorch_fails, OverallVerdict& result)
{
  for (size_t index = 0; index < result.libraries.size(); ++index) {
    const LibraryVerdict& judged = result.libraries[index];
    const Library& library = library_set.libraries[index];
    const LibraryKind& kind = *library.kind;
    if (!judged.linked_in.empty() && !pytorch_fails && !has(result.failing_layers, "MAGMA")) {
      result.failing_layers.emplace_back("MAGMA");
      result.reasons.push_back(fmt::format(
        "MAGMA or NCCL, linked into {}: {}.", base_name(library.path), judged.linked_in));
      result.reasons.emplace_back(
        "Without them, parts of torch.linalg or training on several cards fail.");
    }
    const std::string& layer = kind.layer.empty() ? library.path : kind.layer;
    if (judged.verdict != Verdict::no || !judged.is_used || has(result.failing_layers, layer)
        || (pytorch_fails && kind.role != Role::pytorch)) {
      continue;
    }
    result.failing_layers.push_back(layer);
    result.reasons.push_back(fmt::format("{}: {}.", layer, judged.reason));
    if (!kind.without.empty()) {
      result.reasons.push_back(fmt::format("Without {}, {}.", layer, kind.without));
    }
  }
}

} // namespace

std::string_view
verdict_id(Verdict verdict)
{
  constexpr std::array k_ids = {"runs", "jit", "partial", "no", "no-device-code"};
  return k_ids.at(static_cast<size_t>(verdict));
}

OverallVerdict
judge(const LibrarySet& library_set,
      const std::vector<Device>& devices,
      const std::optional<Version>& torch_cuda)
{
  OverallVerdict result;
  for (const Library& library : library_set.libraries) {
    result.libraries.push_back(worst_verdict(library, devices));
  }
  choose_copies(library_set,
                torch_cuda ? in_tenths(*torch_cuda) : pytorch_cuda_in(library_set),
                result.libraries);
  std::vector<Verdict> all;
  std::vector<Verdict> own;    // of PyTorch's kernels
  std::vector<Verdict> others; // of other projects' kernels
  for (size_t index = 0; index < result.libraries.size(); ++index) {
    LibraryVerdict& judged = result.libraries[index];
    const LibraryKind& kind = *library_set.libraries[index].kind;
    if (kind.is_for_newer_cards && library_set.has_pytorch && judged.verdict == Verdict::no) {
      judged.is_used = false;
    }
    if (judged.verdict == Verdict::no_device_code || !judged.is_used) {
      continue;
    }
    all.push_back(judged.verdict);
    if (kind.role == Role::pytorch) {
      own.push_back(judged.verdict);
    } else if (kind.role == Role::other && kind.layer.empty()) {
      others.push_back(judged.verdict);
    }
  }
  // NVIDIA's libraries are of no use if nothing that calls them has code.
  const bool has_no_caller = !library_set.has_pytorch && own.empty() && !others.empty()
                             && std::ranges::min(others) == Verdict::no;
  add_reasons(library_set, has(own, Verdict::no), result);

  if (all.empty() || (library_set.has_pytorch && own.empty())) {
    result.reasons = {library_set.has_pytorch ? "This PyTorch was built for the CPU only."
                                              : "There is no CUDA device code here."};
  } else if (has(own, Verdict::no) || has_no_caller
             || *std::ranges::min_element(all) == Verdict::no) {
    result.verdict = Verdict::no;
  } else if (!result.failing_layers.empty()) {
    result.verdict = Verdict::partial;
  } else if (has(all, Verdict::jit)) {
    result.verdict = Verdict::jit;
    result.reasons = {"Some code is there only as PTX, so the first start can take many minutes."};
  } else {
    result.verdict = Verdict::runs;
  }
  if (!library_set.unreadable.empty() && result.verdict <= Verdict::partial) {
    result.verdict = Verdict::partial;
    result.reasons.push_back(fmt::format("{} could not be read, and may not work: {}.",
                                         count_of(library_set.unreadable.size(), "file"),
                                         library_set.unreadable.front()));
  }
  return result;
}

} // namespace oldflame

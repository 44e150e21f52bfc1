#include "rewrite/retarget.hpp"

#include "hook/hook.hpp"
#include "inspect/manifest.hpp"
#include "rewrite/relabel.hpp"
#include "rewrite/retarget_note.hpp"
#include "rewrite/rewrite_wheel.hpp"

#include <future>

namespace oldflame {
namespace {

// Higher than the original's, so that pip prefers the copy.
std::string
next_build_tag(const WheelName& name, Arch target)
{
  const auto old_build = Version::parse_prefix(name.build);
  return fmt::format("{}sm{}", old_build ? old_build->part(0) + 1 : 1, target.number);
}

Retargeted
result_for_wheel(const Retargeter& retargeter, ZipArchive& wheel, const Toolkit* toolkit)
{
  Retargeted result = retargeter.result();
  const std::vector<RecordRow> record = read_record(wheel);
  for (ChangedFile& file : result.files) {
    const auto row = std::ranges::find(record, file.path, &RecordRow::path);
    file.original_hash = row != record.end() ? row->hash : "";
  }
  if (toolkit != nullptr) {
    result.cuda = toolkit->series;
  }
  return result;
}

std::vector<const ZipMember*>
payload_libraries(const ZipArchive& wheel)
{
  auto members = possible_libraries(wheel);
  std::erase_if(members, [](const ZipMember* member) { return !is_payload(member->name); });
  return members;
}

// Each piece is read before it is written.
void
patch_unpacked(const PlannedFile& file, const Path& path)
{
  FileSource original(path);
  File output = or_throw(File::open(path, File::Mode::update));
  uint64_t end = 0;
  const auto take = [&](Bytes piece, Bytes /*encoded*/) {
    or_throw(output.write_at(std::exchange(end, end + piece.size()), piece));
  };
  apply_plan(file, original)->stream({.encode = {}, .take = take});
}

Retargeted
write_retargeted_wheel(const Catalog& catalog,
                       Retargeter& retargeter,
                       const Path& path,
                       const Path& folder,
                       const Path& unpacked,
                       Progress& progress)
{
  ZipArchive wheel(path);
  auto original_hash = std::async(std::launch::async, sha256_of_file, path);
  if (!unpacked.empty()) {
    wheel.unpack(payload_libraries(wheel), unpacked);
  }
  WheelContents contents = read_wheel_contents(catalog, wheel, path);
  Json manifest = read_manifest(wheel);
  const Toolkit* toolkit = toolkit_of(catalog, contents, manifest);
  Strings paths;
  for (const ZipMember* member : possible_libraries(wheel)) {
    paths.push_back(member->name);
  }
  const OpenFile open = [&](const std::string& name) { return wheel.open(*wheel.find(name)); };
  const RetargetPlan& plan = retargeter.plan(contents.library_set, paths, open);
  if (plan.files.empty()) {
    return retargeter.result();
  }
  retargeter.convert(open, progress);

  WheelChanges changes = {.texts = hook_files(retargeter.hook_switches()), .manifest = {}};
  for (const PlannedFile& file : plan.files) {
    WheelLibrary& library = changes.libraries.emplace_back(WheelLibrary{file.change.path});
    if (const Path copy = unpacked / to_path(library.name); !unpacked.empty() && is_file(copy)) {
      run_with_context(library.name, [&] { patch_unpacked(file, copy); });
    } else {
      library.change = [&file](ByteSource& original) { return apply_plan(file, original); };
    }
  }
  changes.build_tag = next_build_tag(contents.name, retargeter.result().to);
  contents.name.build = changes.build_tag;
  Retargeted result;
  changes.manifest = [&] {
    result = result_for_wheel(retargeter, wheel, toolkit);
    manifest.update(retarget_note(catalog, result, path, or_throw(original_hash.get())));
    return make_manifest(catalog, contents, manifest);
  };
  const Path output = folder / to_path(contents.name.file_name());
  rewrite_wheel(wheel, changes, output, progress);
  result.output = output;
  return result;
}

} // namespace

Retargeter::Retargeter(const Catalog& catalog, const Retargeting& retargeting) : m_catalog(catalog)
{
  const RetargetRules& relabelling = catalog.retarget;
  const Arch to = retargeting.to.value_or(relabelling.to);
  if (to == relabelling.to) {
    m_conversion = std::make_unique<Relabelling>(relabelling);
    return;
  }
  LoweringRules rules = or_throw(load_lowering_rules());
  if (to != rules.to) {
    throw_refusal("code cannot be relabelled for {0}: only {1} code can be, and only for {2}, "
                  "because those two share one instruction set. PTX can be lowered only for {3}. "
                  "`oldflame plan --gpu {0}` shows what serves that card.",
                  to,
                  relabelling.from,
                  relabelling.to,
                  rules.to);
  }
  auto lowering = std::make_unique<Lowering>(
    catalog, std::move(rules), retargeting.machine, retargeting.ptx_compiler);
  m_lowering = lowering.get();
  m_conversion = std::move(lowering);
}

bool
Retargeter::converts(const Library& library) const
{
  return std::ranges::any_of(library.containers, [&](const Container& container) {
    return m_conversion->fate_of(container) == Fate::converted;
  });
}

const RetargetPlan&
Retargeter::plan(LibrarySet& library_set, const Strings& paths, const OpenFile& open)
{
  for (const Code& code : own_code(library_set)) {
    if (code.cuda > 0) {
      m_toolkit = toolkit_in_tenths(m_catalog, code.cuda);
    }
  }
  m_plan = plan_retargeting(m_catalog, *m_conversion, library_set, paths, open);
  m_has_pytorch = library_set.has_pytorch;
  return m_plan;
}

void
Retargeter::convert(const OpenFile& open, Progress& progress)
{
  // Said now as well as at the end, since what follows is long.
  if (m_lowering != nullptr && m_toolkit != nullptr) {
    const Machine& machine = m_lowering->machine();
    if (machine.driver && !driver_at_least(*machine.driver, m_toolkit->min_driver(machine.os))) {
      m_warnings.push_back(fmt::format("It will not start with driver {}: it was built with CUDA "
                                       "{}, which needs driver {}. Lowering does not change that.",
                                       *machine.driver,
                                       m_toolkit->series,
                                       m_toolkit->min_driver(machine.os)));
      progress.say(m_warnings.back());
    }
  }
  m_conversion->convert(m_plan.files, open, progress);
}

Strings
Retargeter::hook_switches() const
{
  if (!m_has_pytorch || m_plan.files.empty()) {
    return {};
  }
  return m_conversion->hook_switches();
}

Retargeted
Retargeter::result() const
{
  Retargeted result = {.from = m_catalog.retarget.from,
                       .to = m_conversion->target(),
                       .left = m_plan.left,
                       .hook = hook_switches(),
                       .warnings = m_warnings};
  if (m_lowering != nullptr) {
    result.lowered = m_lowering->lowered();
    result.from = result.lowered->from.empty() ? result.to : result.lowered->from.front();
  }
  for (const PlannedFile& file : m_plan.files) {
    result.files.push_back(file.change);
    for (const Needs& needs : file.needs) {
      result.needs.add(needs);
    }
  }
  return result;
}

Result<Retargeted>
retarget_wheel(const Catalog& catalog,
               const Path& wheel,
               const Path& folder,
               Progress& progress,
               const Retargeting& retargeting)
{
  return catching([&] {
    Retargeter retargeter(catalog, retargeting);
    Retargeted result;
    run_with_context(to_text(wheel.filename()), [&] {
      result =
        write_retargeted_wheel(catalog, retargeter, wheel, folder, retargeting.unpacked, progress);
    });
    return result;
  });
}

Result<>
check_lowering(const Catalog& catalog,
               const Retargeting& retargeting,
               Arch source,
               Progress& progress)
{
  TRY_ASSIGN(LoweringRules rules, load_lowering_rules());
  Lowering lowering(catalog, std::move(rules), retargeting.machine, retargeting.ptx_compiler);
  return catching([&] { lowering.prepare(source, progress); });
}

} // namespace oldflame

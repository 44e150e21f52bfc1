#include "compile/source.hpp"

#include "base/files.hpp"
#include "base/process.hpp"

namespace oldflame {
namespace {

Result<std::string>
git(const Path& folder, Strings arguments)
{
  const Paths programs = find_programs("git");
  if (programs.empty()) {
    return failure("git is not installed");
  }
  const std::string what = "git " + arguments.front();
  // Settings given this way reach the submodules too.
  arguments.insert(
    arguments.begin(),
    {"-c", "core.longpaths=true", "-c", "core.autocrlf=false", "-C", to_text(folder)});
  return run_checked({programs.front(),
                      arguments,
                      {{"GIT_TERMINAL_PROMPT", "0"}, {"GIT_DIR", ""}, {"GIT_WORK_TREE", ""}}},
                     what);
}

Result<std::string>
read_if_there(const Path& file)
{
  if (file_status(file).kind == FileKind::missing) {
    return "";
  }
  return read_file(file);
}

// With the file's own line ending.
std::string
spelt_for(std::string_view contents, std::string_view text)
{
  return replace_all(text, "\n", contains(contents, "\r\n") ? "\r\n" : "\n");
}

} // namespace

Result<Version>
release_of_tree(const Path& tree)
{
  const auto stated = Version::parse_prefix(trim(read_file(tree / "version.txt").value_or("")));
  if (!stated || !(is_file(tree / "setup.py") || is_file(tree / "pyproject.toml"))) {
    return bad_input(
      "{} is not PyTorch's source, which has version.txt, and setup.py or pyproject.toml", tree);
  }
  const bool is_clone = file_status(tree / ".git").kind != FileKind::missing;
  const std::string tag =
    is_clone ? git(tree, {"describe", "--tags", "--exact-match"}).value_or("") : "";
  const auto tagged = tag.starts_with('v') ? Version::parse(trim(tag).substr(1)) : std::nullopt;
  return tagged && tagged->series() == stated->series() ? *tagged : *stated;
}

std::string
commit_of(const Path& tree)
{
  const bool is_clone = !tree.empty() && exists_at(tree / ".git");
  return is_clone ? std::string(trim(git(tree, {"rev-parse", "HEAD"}).value_or(""))) : "";
}

Result<>
fetch_source(const std::string& url, const std::string& tag, const Path& folder, Progress& progress)
{
  const Path done = folder / ".git" / "oldflame-complete";
  if (read_file(done) == tag) {
    return {};
  }
  progress.say(fmt::format("Fetching {} of {}", tag, url));
  if (!is_folder(folder)) {
    Path aside = folder;
    aside += ".part";
    TRY(remove_tree(aside));
    TRY(make_directories(folder.parent_path()));
    TRY(git(folder.parent_path(),
            {"clone", "--depth", "1", "--branch", tag, "--", url, to_text(aside)}));
    TRY(rename_file(aside, folder));
  }
  progress.say("Fetching its submodules");
  const Strings update = {"submodule", "update", "--init", "--recursive", "--force", "--jobs", "4"};
  Strings shallow = update;
  append(shallow, {"--depth", "1"});
  if (!git(folder, shallow)) {
    // Some servers hand out an old commit only with its history, and a killed git leaves locks.
    best_effort(git(folder, {"submodule", "deinit", "--all", "--force"}));
    TRY(check_interrupt());
    TRY(remove_tree(folder / ".git" / "modules"));
    TRY(git(folder, update));
  }
  return write_file(done, tag);
}

Result<>
check_fix(const Path& tree, const SourceFix& fix)
{
  TRY_ASSIGN(const std::string contents, read_if_there(tree / to_path(fix.file)));
  if (contains(contents, spelt_for(contents, fix.find))
      || contains(contents, spelt_for(contents, fix.replace))) {
    return {};
  }
  return failure("The fix {} does not apply: {} does not hold `{}`. {}",
                 fix.id,
                 tree / to_path(fix.file),
                 fix.find,
                 fix.why);
}

Result<Strings>
set_fixes(const Path& tree, const BuildRules& rules, const std::vector<const SourceFix*>& wanted)
{
  for (const SourceFix* fix : wanted) {
    TRY(check_fix(tree, *fix));
  }
  Strings changed;
  for (const SourceFix& fix : rules.fixes) {
    const Path file = tree / to_path(fix.file);
    TRY_ASSIGN(const std::string before, read_if_there(file));
    const std::string original = spelt_for(before, fix.find);
    const std::string fixed = spelt_for(before, fix.replace);
    const std::string after = has(wanted, &fix) ? replace_all(before, original, fixed)
                                                : replace_all(before, fixed, original);
    if (after != before) {
      TRY(write_file(file, after));
      changed.push_back(fix.file);
    }
  }
  return changed;
}

} // namespace oldflame

#include "installer/uv.hpp"

#include "base/system.hpp"
#include "base/temporary_folder.hpp"
#include "installer/simple_index.hpp"

namespace oldflame {
namespace {

// 0.5 is the first whose options and variables are all that oldflame uses.
bool
is_usable_uv(const Path& program)
{
  const auto answer = run_checked(
    {.program = program, .arguments = {"--version"}, .timeout = std::chrono::seconds(30)}, "uv");
  const auto words = answer ? tokens(*answer) : std::vector<std::string_view>();
  return words.size() > 1 && Version::parse_prefix(words[1]) >= Version(0, 5);
}

Path
fetched_uv()
{
  return cache_directory() / "tools" / executable_name("uv");
}

Result<>
fetch_uv(const Interpreter& python, const Pip& pip, const Path& program, Progress& progress)
{
  TRY_ASSIGN(const auto links, wheels_in_index(pip.usual_index(), "uv", python));
  const WheelLink* newest = newest_wheel(links);
  if (newest == nullptr) {
    return refusal("the index has no uv");
  }
  progress.say("Fetching uv, which installs packages several times as fast as pip");
  TRY_ASSIGN(const TemporaryFolder folder, TemporaryFolder::create());
  Progress unseen;
  TRY_ASSIGN(const Path wheel, fetch_wheel(*newest, folder.path(), unseen));
  return catching([&] {
    ZipArchive archive(wheel);
    for (const ZipMember& member : archive.members()) {
      if (!member.name.ends_with(".data/scripts/" + to_text(program.filename()))) {
        continue;
      }
      const auto source = archive.open(member);
      const Path aside = folder.path() / program.filename();
      or_throw(write_file(aside, as_text(source->read(0, member.size))));
      or_throw(make_executable(aside));
      or_throw(make_directories(program.parent_path()));
      or_throw(rename_file(aside, program));
    }
  });
}

} // namespace

std::optional<Path>
uv_at_hand()
{
  Paths programs = find_programs("uv");
  programs.push_back(fetched_uv());
  for (const Path& program : programs) {
    if (is_file(program) && is_usable_uv(program)) {
      return program;
    }
  }
  return std::nullopt;
}

std::optional<Path>
find_uv(const Interpreter& python, const Pip& pip, Progress& progress)
{
  const bool is_old_windows = host_os() == Os::windows && host_os_version() < Version(10, 0);
  if (environment_variable("OLDFLAME_INSTALLER") == "pip" || python.version < Version(3, 8)
      || is_old_windows) {
    return std::nullopt;
  }
  const auto found = uv_at_hand();
  if (found || is_file(fetched_uv()) || pip.settings().is_on("no-index")
      || !pip.settings().value("proxy").empty()) {
    return found;
  }
  best_effort(fetch_uv(python, pip, fetched_uv(), progress)); // pip will do, and name any fault
  return uv_at_hand();
}

} // namespace oldflame

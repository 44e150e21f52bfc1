#include "apply/cache.hpp"
#include "base/system.hpp"
#include "cli/command.hpp"
#include "cli/history.hpp"
#include "cli/terminal.hpp"

namespace oldflame {
namespace {

Result<Answer>
run_cache(const Invocation& invocation)
{
  const bool clears = invocation.has_option("--clear");
  if (invocation.has_option("--all") && !clears) {
    return bad_input("--all goes with --clear");
  }
  TRY_ASSIGN(const CacheState cache,
             clears ? clear_cache(invocation.has_option("--all"), invocation.progress)
                    : measure_cache());
  Json listed = Json::array();
  std::vector<Strings> rows;
  for (const CachePart& part : cache.parts) {
    listed.push_back({{"name", part.name}, {"bytes", part.bytes}, {"cleared", part.is_cleared}});
    if (!part.is_cleared) {
      rows.push_back(
        {part.name, human_size(part.bytes), part.holds + (part.is_in_use ? " (in use)" : "")});
    }
  }
  std::string text = clears ? freed_text(cache.cleared) : "";
  text += fmt::format("The cache holds {}, in {}\n{}",
                      human_size(cache.kept.bytes),
                      cache_directory(),
                      format_table(rows));
  text += shared_text(cache.kept);
  if (cache.kept.bytes > 0 && !invocation.has_option("--all")) {
    text += "\nNo environment needs any of it. ";
    text += clears ? "To remove what took long to make as well:\n    oldflame cache --clear --all\n"
                   : "To remove what can be downloaded again:\n    oldflame cache --clear\n";
  }
  text += "\nWhat a repair has replaced is kept in its environment. To see that there:\n"
          "    oldflame history\n";
  return Answer{0,
                text,
                {{"folder", to_text(cache_directory())},
                 {"bytes", cache.kept.bytes},
                 {"freed", cache.cleared.freed_bytes},
                 {"parts", listed}}};
}

} // namespace

Subcommand
cache_command()
{
  using enum Option::Takes;
  return {"cache",
          "Show what oldflame has downloaded and kept, or clear that",
          "oldflame cache",
          {{"--clear", nothing, "", "Remove what can be downloaded again"},
           {"--all", nothing, "", "With --clear: builds, toolchains and lowered kernels too"}},
          run_cache};
}

} // namespace oldflame

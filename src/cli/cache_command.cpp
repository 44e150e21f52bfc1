#include "apply/cache.hpp"
#include "base/system.hpp"
#include "cli/command.hpp"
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
  TRY_ASSIGN(const auto parts,
             clears ? clear_cache(invocation.has_option("--all"), invocation.progress)
                    : measure_cache());
  uint64_t kept = 0;
  uint64_t freed = 0;
  Json listed = Json::array();
  std::vector<Strings> rows;
  for (const CachePart& part : parts) {
    listed.push_back({{"name", part.name}, {"bytes", part.bytes}, {"cleared", part.is_cleared}});
    if (part.is_cleared) {
      freed += part.bytes;
      continue;
    }
    kept += part.bytes;
    rows.push_back(
      {part.name, human_size(part.bytes), part.holds + (part.is_in_use ? " (in use)" : "")});
  }
  std::string text = clears ? fmt::format("Cleared {}. ", human_size(freed)) : "";
  text += fmt::format(
    "The cache holds {}, in {}\n{}", human_size(kept), cache_directory(), format_table(rows));
  if (kept > 0 && !invocation.has_option("--all")) {
    text += "\nNo environment needs any of it. ";
    text += clears ? "To remove what took long to make as well:\n    oldflame cache --clear --all\n"
                   : "To remove what can be downloaded again:\n    oldflame cache --clear\n";
  }
  return Answer{
    0,
    text,
    {{"folder", to_text(cache_directory())}, {"bytes", kept}, {"freed", freed}, {"parts", listed}}};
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

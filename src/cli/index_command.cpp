#include "base/quoting.hpp"
#include "base/url.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "index/index.hpp"

namespace oldflame {
namespace {

constexpr uint64_t k_largest_release_file = uint64_t{2} << 30;

// Without its final slash. It goes into pages and commands, so it may hold no password.
Result<std::string>
address_of(const Invocation& invocation, std::string_view option, bool may_be_file)
{
  std::string address = invocation.text(option);
  address.erase(address.find_last_not_of('/') + 1);
  const bool is_plain = std::ranges::all_of(address, [](char c) {
    return is_alnum(c) || contains("%:/._-~[]", {&c, 1});
  });
  if (!address.empty()
      && (!is_plain
          || !(is_web_address(address) || (may_be_file && address.starts_with("file://"))))) {
    return bad_input("{} takes an address like https://example.org/wheels, with any other "
                     "character percent-encoded, not '{}'",
                     option,
                     without_passwords(address));
  }
  return address;
}

Result<Answer>
run_index(const Invocation& invocation)
{
  const Path folder = absolute_path(invocation.path("DIR").value());
  TRY_ASSIGN(const std::string address, address_of(invocation, "--url", true));
  TRY_ASSIGN(const std::string wheel_address, address_of(invocation, "--wheel-url", false));
  TRY_ASSIGN(const IndexUpdate update,
             update_index(invocation.catalog, folder, address, invocation.progress, wheel_address));

  Answer answer = {update.left_out.empty() ? 0 : 1,
                   fmt::format("Indexed {} in {}, of which {} had to be read.\n",
                               count_of(update.wheels.size(), "wheel"),
                               folder,
                               update.read - std::min(update.read, update.left_out.size())),
                   {{"page", to_text(folder / "index.html")},
                    {"read", update.read},
                    {"wheels", Json::array()},
                    {"left_out", Json::array()}}};
  std::vector<Strings> rows;
  std::string notes;
  for (const IndexedWheel& wheel : update.wheels) {
    Strings cards;
    for (const Arch card : update.cards) {
      if (wheel.serves(card)) {
        cards.push_back(card.text());
      }
    }
    rows.push_back({wheel.path, wheel.code.empty() ? "any card" : join(cards, " ")});
    answer.json["wheels"].push_back({{"path", wheel.path},
                                     {"url", or_null(wheel.url)},
                                     {"sha256", wheel.sha256},
                                     {"cards", cards},
                                     {"lacks", wheel.lacks}});
    if (!wheel.url.empty() && wheel.size >= k_largest_release_file) {
      notes += wrap("Note: ",
                    fmt::format("{} is over the 2 GiB of a file in a GitHub release. Building it "
                                "with --nvidia-packages makes it smaller.",
                                wheel.path));
    }
    if (!wheel.lacks.empty()) {
      notes +=
        wrap("Note: ",
             fmt::format(
               "{} lacks {}, so others may not be able to load it. `oldflame bundle` adds them.",
               wheel.path,
               join_prose(wheel.lacks, "and")));
    }
  }
  for (const auto& [path, reason] : update.left_out) {
    notes += wrap("Left out: ", fmt::format("{}: {}", path, reason));
    answer.json["left_out"].push_back({{"path", path}, {"reason", reason}});
  }
  answer.text += fmt::format(
    "{}{}\nServe or share the folder. Others then open its index.html, or run:\n    {}\n",
    format_table(rows),
    notes,
    shell_command(host_os(),
                  {"oldflame",
                   "install",
                   "--venv",
                   "torch-env",
                   "--index",
                   address.empty() ? to_text(folder) : address}));
  return answer;
}

} // namespace

Subcommand
index_command()
{
  using enum Option::Takes;
  return {"index",
          "Write a static package index over a folder of wheels",
          "oldflame index wheels --url https://example.org/wheels",
          {{"DIR", one, "", "The folder, whose subfolders are read too"},
           {"--url", one, "URL", "Where it will be served; else the page works that out"},
           {"--wheel-url", one, "URL", "Where the wheels will lie, if not beside the pages"}},
          run_index};
}

} // namespace oldflame

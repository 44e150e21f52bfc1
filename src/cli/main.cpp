#include "base/url.hpp"
#include "catalog/load.hpp"
#include "cli/parser.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "machine/driver_query.hpp"
#include "rewrite/ptx_worker.hpp"
#include "verify/container_query.hpp"

namespace oldflame {
namespace {

Result<Answer>
answer_to(const Strings& arguments, Progress& progress)
{
  TRY_ASSIGN(Parsed parsed, parse_arguments(all_commands(), arguments));
  if (parsed.command == nullptr) {
    return Answer{0, parsed.text, {{"text", parsed.text}}};
  }
  TRY_ASSIGN(Catalog catalog, load_catalog());
  if (const auto folder = data_folder()) {
    show(Stream::err,
         fmt::format("Note: oldflame's tables, which say what it downloads, are amended by {}\n",
                     *folder));
  }
  if (const auto named = parsed.values.find(index_option().name); named != parsed.values.end()) {
    TRY_ASSIGN(catalog, with_indexes(std::move(catalog), named->second, progress));
  }
  return parsed.command->run({catalog, progress, std::move(parsed.values)});
}

void
hide_passwords(Json& json)
{
  if (json.is_string()) {
    json = without_passwords(json.get_ref<const std::string&>());
  } else if (json.is_structured()) {
    for (Json& element : json) {
      hide_passwords(element);
    }
  }
}

int
print(const Result<Answer>& result, bool as_json)
{
  const Answer answer = result ? *result : Answer{.text = "", .error = result.error()};
  const Strings notes = ignored_data_notes();
  for (const std::string& note : notes) {
    show(Stream::err, wrap("Note: ", note));
  }
  if (as_json) {
    Json json = {{"schema", 1}};
    json.update(answer.json);
    if (const auto folder = data_folder()) {
      json["catalog_folder"] = to_text(*folder);
    }
    if (!notes.empty()) {
      json["catalog_notes"] = notes;
    }
    if (answer.error) {
      json["error"] = {{"message", answer.error->message}};
    }
    if (!answer.is_script) {
      hide_passwords(json);
    }
    write_console(Stream::out, json_text(json));
  } else if (answer.is_script) {
    show_script(answer.text);
  } else {
    show(Stream::out, replace_all(answer.text, "\r\n", "\n"));
    if (answer.error) {
      show(Stream::err, fmt::format("error: {}\n", answer.error->message));
    }
  }
  return answer.error ? static_cast<int>(answer.error->kind) : answer.status;
}

Result<Answer>
run_command(const Strings& arguments)
{
  TerminalProgress progress;
  Result<Answer> answer;
  try {
    answer = answer_to(arguments, progress);
  } catch (const ThrownError& thrown) {
    answer = Unexpected(thrown.error());
  } catch (const std::bad_alloc&) {
    answer = failure("there is not enough memory");
  } catch (const std::exception& error) {
    answer = failure("a fault in oldflame itself: {}", error.what());
  }
  progress.clear();
  return answer;
}

// There is no way to type a command here, so the diagnosis leads straight to its fix, which asks
// before it changes anything.
int
run_after_double_click()
{
  const Result<Answer> diagnosis = run_command({"doctor"});
  int status = print(diagnosis, false);
  const auto to_fix =
    diagnosis ? optional_field<std::string>(diagnosis->json, "to_fix") : std::nullopt;
  if (to_fix) {
    show(Stream::out,
         "\noldflame can make that repair now. It asks before it changes anything.\n\n");
    status = print(run_command({"fix", *to_fix}), false);
  }
  show(Stream::out,
       "\nTo type a command, open oldflame's folder, type cmd into its address bar and press "
       "Enter.\nPress Enter to close this window.\n");
  read_console_line();
  return status;
}

int
run_program(const Strings& arguments)
{
  if (arguments.size() == 2 && arguments[0] == k_driver_query_command) {
    answer_driver_query(arguments[1]);
    return 0;
  }
  if (!arguments.empty() && arguments[0] == k_ptx_worker_command) {
    return run_ptx_worker(arguments);
  }
  if (arguments.size() == 2 && arguments[0] == k_container_query_command) {
    answer_container_query(to_path(arguments[1]));
    return 0;
  }
  catch_interrupts();
  if (arguments.empty() && owns_console_window()) {
    return run_after_double_click();
  }
  return print(run_command(arguments), has(arguments, "--json"));
}

} // namespace
} // namespace oldflame

int
main(int argc, char** argv)
{
  return oldflame::run_program(oldflame::start_console(argc, argv));
}

#include "base/files.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "explain/explain.hpp"
#include "explain/log_situation.hpp"
#include "machine/machine_file.hpp"
#include "repair/advice.hpp"

namespace oldflame {
namespace {

std::string
quoted_line(const LogMatch& match)
{
  return match.line.empty() ? "" : wrap(fmt::format("  line {}: ", match.number), match.line);
}

std::string
log_finding_text(const LogFinding& finding, bool is_first)
{
  std::string text = is_first ? wrap("", finding.summary) : "\n" + wrap("Also: ", finding.summary);
  text += quoted_line(finding.where);
  if (!finding.fix.empty()) {
    text += "\n" + wrap("", finding.fix);
  }
  if (!finding.command.empty()) {
    text += fmt::format("    {}\n", finding.command);
  }
  return text;
}

Json
log_finding_json(const LogFinding& finding)
{
  return {{"cause", finding.cause},
          {"line", or_null(finding.where.line)},
          {"line_number", finding.where.line.empty() ? Json() : Json(finding.where.number)},
          {"summary", finding.summary},
          {"fix", trim(finding.fix + "\n" + finding.command)},
          {"command", or_null(finding.command)},
          {"library", or_null(finding.library)},
          {"remedy", remedy_json(finding.remedy)}};
}

bool
is_named_like_a_log(std::string_view text)
{
  const std::string name = to_lower(text);
  return !contains(name, "\n")
         && std::ranges::any_of(std::array{".txt", ".log", ".out", ".err", ".md", ".json"},
                                [&](const char* ending) { return name.ends_with(ending); });
}

Result<Answer>
run_explain(const Invocation& invocation)
{
  const Catalog& catalog = invocation.catalog;
  TRY_ASSIGN(const Request request, read_request(invocation));
  const Strings words = invocation.all("FILE");
  const std::string text = join(words, " ");
  const Path path = user_path(text);
  if (words.size() > 1 && is_file(user_path(words[0])) && is_file(user_path(words[1]))) {
    return bad_input("explain reads one log at a time, and {} were named", words.size());
  }
  // What is no file is the message itself, unless it looks like a file's name gone wrong.
  const bool is_message =
    text != "-" && file_status(path).kind == FileKind::missing && !is_named_like_a_log(text);
  TRY_ASSIGN(const Log log, is_message ? read_message(text) : read_log(path));

  Machine here;
  here.os = host_os();
  Strings notes;
  TRY_ASSIGN(const Situation situation,
             situation_of(catalog,
                          log,
                          description_of(invocation),
                          whereabouts_to_read(invocation, "explain", here),
                          notes));
  const Path file = !is_message && text != "-" && is_file(path) ? absolute_path(path) : Path();
  TRY_ASSIGN(const Explanation explanation, explain(catalog, situation, log, request, file));
  const auto& error = log.scan.first_error;
  if (is_message && explanation.findings.empty() && !error) {
    if (tokens(text).size() < 2) {
      TRY(read_log(path));
    }
    return bad_input("'{}' is neither a file nor an error message that oldflame knows. Save all "
                     "that the program printed in a file, and name that.",
                     lines(text).front().substr(0, 80));
  }
  const Site& site = situation.site;
  Answer answer = {
    .status = explanation.findings.empty() && error ? 1 : 0,
    .text = "",
    .json = {
      {"findings", Json::array()},
      {"first_error", error ? Json{{"line", error->line}, {"line_number", error->number}} : Json()},
      {"machine", machine_to_json(catalog, situation.machine)},
      {"place",
       {{"kind", site_id(site.kind)},
        {"folder", or_null(site.folder)},
        {"application", or_null(site.application)}}},
      {"notes", notes}}};
  for (const LogFinding& finding : explanation.findings) {
    answer.text += log_finding_text(finding, answer.text.empty());
    answer.json["findings"].push_back(log_finding_json(finding));
  }
  if (!explanation.findings.empty()) {
    for (const std::string& note : notes) {
      answer.text += "\n" + wrap("", note);
    }
  } else if (error && log.facts.holds("compiler_error")) {
    answer.text =
      wrap("",
           "A compiler stopped, for no cause that oldflame knows. No setting of the "
           "running program helps: it takes another version of the source, of the "
           "compiler or of CUDA. The first error is:")
      + quoted_line(*error)
      + "\nThis shows which compiler and CUDA go together:\n    oldflame build --dry-run\n";
  } else if (error) {
    answer.text = "No cause that oldflame knows is in this log. Its first error is:\n"
                  + quoted_line(*error)
                  + "\nTo check the program's environment against the card, run this in its "
                    "folder:\n    oldflame doctor\n";
  } else {
    answer.text = wrap("",
                       "There is no error in this log that oldflame can see. If the program "
                       "stopped without a word, run `oldflame doctor` in its folder.");
  }
  return answer;
}

} // namespace

Subcommand
explain_command()
{
  return {
    "explain",
    "Name the cause of the error in a log, and the fix",
    R"(oldflame explain error.txt --gpu "GTX 780")",
    with_machine_options(
      {{"FILE", Option::Takes::many, "", "A log, - for standard input, or the message itself"},
       {"--venv", Option::Takes::one, "DIR", "The environment or application that it is from"}}),
    run_explain};
}

} // namespace oldflame

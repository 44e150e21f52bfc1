#include "cli/build_options.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "rewrite/bundle.hpp"

namespace oldflame {
namespace {

Json
bundle_json(const Bundled& bundled)
{
  Json libraries = Json::array();
  for (const FoundLibrary& library : bundled.dependencies.found) {
    libraries.push_back({{"path", library.path},
                         {"from", to_text(library.source)},
                         {"needed_by", library.needed_by},
                         {"licence", or_null(to_text(bundled.licences.at(library.path)))}});
  }
  Json missing = Json::array();
  for (const MissingLibrary& library : bundled.dependencies.missing) {
    missing.push_back(
      {{"name", library.name}, {"needed_by", library.needed_by}, {"rejected", library.rejected}});
  }
  Strings looked_in;
  std::ranges::transform(bundled.dependencies.looked_in, std::back_inserter(looked_in), to_text);
  return {{"output", or_null(to_text(bundled.output))},
          {"libraries", libraries},
          {"requirements", bundled.requirements},
          {"missing", missing},
          {"looked_in", looked_in}};
}

std::string
bundle_headline(const Bundled& bundled, const Path& wheel)
{
  const Dependencies& needs = bundled.dependencies;
  if (!needs.missing.empty()) {
    return fmt::format("{} cannot be made self-contained. These were not found:\n{}"
                       "Name the folders that hold them with --search.\n",
                       wheel.filename(),
                       describe_missing(needs));
  }
  if (!bundled.requirements.empty()) {
    return wrap("",
                fmt::format("{} has pip bring {}.",
                            bundled.output.empty() ? fmt::format("A copy of {}", wheel.filename())
                                                   : fmt::format("Wrote {}, which", bundled.output),
                            join_prose(bundled.requirements, "and")));
  }
  if (!bundled.output.empty()) {
    return fmt::format("Wrote {}, which is self-contained.\n", bundled.output);
  }
  if (needs.found.empty()) {
    return fmt::format("{} is self-contained.\n", wheel.filename());
  }
  return fmt::format("{} is not self-contained, but all that it needs is here.\n",
                     wheel.filename());
}

std::string
bundle_text(const Bundled& bundled, const Path& wheel)
{
  const Dependencies& needs = bundled.dependencies;
  std::string text = bundle_headline(bundled, wheel);
  std::vector<Strings> rows;
  Strings unlicensed;
  for (const FoundLibrary& library : needs.found) {
    rows.push_back({std::string(base_name(library.path)),
                    human_size(file_status(library.source).size),
                    "from " + to_text(library.source.parent_path())});
    if (bundled.licences.at(library.path).empty()) {
      unlicensed.push_back(rows.back()[0]);
    }
  }
  text += rows.empty() ? "" : "\n" + format_table(rows);
  if (!unlicensed.empty()) {
    text += wrap("Note: ",
                 fmt::format("No licence was found for {}. See that you may share it.",
                             join_prose(unlicensed, "or")));
  }
  if (needs.needs_visual_c) {
    text +=
      wrap("Note: ", "Like PyTorch's own wheels, it needs Microsoft's Visual C++ Redistributable.");
  }
  return text;
}

Result<Answer>
run_bundle(const Invocation& invocation)
{
  const Path wheel = invocation.path("WHEEL").value();
  const bool only_checks = invocation.has_option("--check");
  if (!is_file(wheel)) {
    return bad_input("there is no wheel at {}", wheel);
  }
  const BundleRequest request = {
    wheel,
    only_checks ? Path() : invocation.path("--output").value_or(wheel.parent_path() / "bundled"),
    invocation.paths("--search"),
    invocation.paths("--beside"),
    Json(),
    true,
    invocation.has_option(nvidia_packages_option().name)};
  TRY_ASSIGN(const Bundled bundled, bundle_wheel(invocation.catalog, request, invocation.progress));
  const Dependencies& needs = bundled.dependencies;
  return Answer{needs.missing.empty() && (!only_checks || needs.found.empty()) ? 0 : 1,
                bundle_text(bundled, wheel),
                bundle_json(bundled)};
}

} // namespace

Subcommand
bundle_command()
{
  using enum Option::Takes;
  return {
    "bundle",
    "Copy the libraries that a wheel needs into it",
    "oldflame bundle torch-1.7.1+cu101-cp38-cp38-win_amd64.whl --search cuda-10.1 --check",
    {{"WHEEL", one, "", "A wheel for Windows or Linux"},
     {"--search", many, "DIR", "Look here first, and in its subfolders"},
     {"--beside", many, "WHEEL", "Leave out what this wheel has, such as an extension's PyTorch"},
     {"--output", one, "DIR", "Where to write; else \"bundled\" beside the wheel"},
     nvidia_packages_option(),
     {"--check", nothing, "", "Only report; the status is 1 unless it is self-contained"}},
    run_bundle};
}

} // namespace oldflame

#include "repair/advice.hpp"

#include "base/quoting.hpp"
#include "hook/hook.hpp"

namespace oldflame {
namespace {

// For a route that pip can take by itself.
std::string
wheels_command(const Site& site, Recipe recipe)
{
  for (const auto& companion : recipe.requirements.matching) {
    add_once(recipe.requirements.companions, companion.first);
  }
  // Without the first option pip would keep another CUDA's build of the same release.
  Strings arguments = {"--force-reinstall"};
  append(arguments, recipe.wheels());
  if (const auto* source = recipe.from<WheelSource>();
      source != nullptr && !source->index.empty()) {
    append(arguments, {"--index-url", source->index});
  }
  return pip_command(site, "install", arguments);
}

std::string
whose_python(const Site& site)
{
  if (site.application.empty()) {
    return "the environment that the program runs in";
  }
  return site.application + "'s own Python";
}

Advice
install_there(const Site& site, const Route* route, const Request& request)
{
  std::string command = fix_command(site, request);
  const bool is_plain = route != nullptr && route->candidate.kind == RouteKind::official;
  if (is_plain && site.is_left_to_pip()) {
    command = wheels_command(site, route->recipe);
  }
  switch (site.kind) {
  case Site::Kind::environment:
    return {fmt::format("This replaces PyTorch in place, in {}:", whose_python(site)), command};
  case Site::Kind::system:
    return {
      "The program uses the system's Python, so this replaces PyTorch in place there. In a "
      "notebook, put ! before it and then restart the session; for a container, it belongs in "
      "the Dockerfile.",
      command};
  case Site::Kind::notebook:
    return {"Run this in a cell of the notebook, then restart its session:",
            is_plain ? command : "!" + command + " --yes"};
  case Site::Kind::container: // in_derived_image words it
    return {"", is_plain ? command : ""};
  case Site::Kind::packaged:
    return {"PyTorch is packed into this program, so its release cannot change. Run this in the "
            "program's folder: it "
            "fits that release's libraries to the card or, if none can serve it, says so. Then "
            "only an older version of the program, or "
            "installing it from its Python source, helps.",
            command};
  case Site::Kind::unknown:
  case Site::Kind::jetson:
    break;
  }
  return {fmt::format("To replace PyTorch in place, run this in {} folder, or with its environment "
                      "active:",
                      site.application.empty() ? "the program's" : site.application + "'s"),
          command};
}

Advice
about_pytorch(const Site& site, const Route* route, const Request& request)
{
  if (site.kind == Site::Kind::jetson) {
    return {"This is a Jetson board, and no x86 wheel is for it. Use NVIDIA's build of PyTorch, or "
            "the container image, that is made for its JetPack version."};
  }
  Advice advice = install_there(site, route, request);
  // A frozen program keeps its release, so that of the route may be out of its reach.
  if (route == nullptr || site.kind == Site::Kind::packaged) {
    return advice;
  }
  const RouteKind kind = route->candidate.kind;
  if (compiles(kind) && !route->recipe.is_installed) {
    return {fmt::format("No download suits this card. The best route is {}: {}. Install the wheel "
                        "that this makes in {}.",
                        build_title(*route),
                        route->summary,
                        whose_python(site)),
            route->command};
  }
  if (!site.is_here) {
    advice.text =
      kind == RouteKind::official
        ? fmt::format("{} suits this card. {}", build_title(*route), advice.text)
        : fmt::format("No official build suits this card as it is. The best route is {}: {}. {}",
                      build_title(*route),
                      route->summary,
                      advice.text);
  } else if (route->recipe.transforms.empty()) {
    advice.text = fmt::format("This puts {} in its place:", build_title(*route));
  } else {
    advice.text = fmt::format("This gives it PyTorch {}, fitted to the card by the {} route:",
                              route->recipe.torch,
                              route_id(kind));
  }
  return advice;
}

Advice
about_packages(const ChangePackages& change, const Site& site, const Request& request)
{
  Strings installed;
  for (const std::string& line : change.wanted) {
    const auto requirement = Requirement::parse(line);
    const bool is_bare = requirement && requirement->specifier.empty();
    installed.push_back(is_bare ? fmt::format("a version of {} that fits", line) : line);
  }
  Strings deeds;
  if (!change.removed.empty()) {
    deeds.push_back("removes " + join_prose(change.removed, "and"));
  }
  if (!installed.empty()) {
    deeds.push_back("installs " + join_prose(installed, "and"));
  }
  if (!change.reinstalled.empty()) {
    deeds.push_back(fmt::format("puts {} in again", join_prose(change.reinstalled, "and")));
  }
  if (deeds.empty()) {
    deeds.emplace_back("mends that");
  }
  if (site.kind == Site::Kind::packaged) {
    return {
      fmt::format("The program's packages cannot be changed. Take a version of it that {}, or "
                  "install it from its Python source.",
                  installed.empty() ? "was packed without this fault"
                                    : "comes with " + join_prose(installed, "and"))};
  }
  const std::string text = fmt::format("This {}:", join_prose(deeds, "and"));
  if (site.is_here) {
    return {text, fix_command(site, request)};
  }
  // Elsewhere `fix` would not know what only the log shows.
  Strings commands;
  if (!change.removed.empty()) {
    commands.push_back(pip_command(site, "uninstall", change.removed));
  }
  if (!change.wanted.empty()) {
    commands.push_back(pip_command(site, "install", change.wanted));
  }
  if (!change.reinstalled.empty()) {
    Strings arguments = {"--force-reinstall", "--no-deps"};
    append(arguments, change.reinstalled);
    commands.push_back(pip_command(site, "install", arguments));
  }
  return {text, join(commands, "\n    ")};
}

Json
remedy_fields(std::string_view kind, const std::string& package = "", std::string_view version = "")
{
  if (version.starts_with("==")) {
    version.remove_prefix(2);
  }
  return {
    {"kind", kind}, {"package", or_null(package)}, {"version", or_null(std::string(version))}};
}

Advice
plain_advice(const Remedy& remedy,
             const Site& site,
             const InstallPlan* plan,
             const Request& request)
{
  if (const auto* by_hand = std::get_if<ByHand>(&remedy)) {
    return {by_hand->text, by_hand->command};
  }
  if (const auto* change = std::get_if<ChangePackages>(&remedy)) {
    return about_packages(*change, site, request);
  }
  if (const auto* adapt = std::get_if<Adapt>(&remedy)) {
    return {fmt::format("This adapts every program there, so that {}:",
                        describe_hook_switch(adapt->hook_switch)),
            fix_command(site, request)};
  }
  if (const auto* setting = std::get_if<SetLaunch>(&remedy)) {
    const bool is_flag = setting->name.starts_with('-');
    return {fmt::format("This starts the program {} {}{}:",
                        setting->value == "-" ? "without" : "with",
                        setting->name,
                        is_flag ? "" : "=" + setting->value),
            fix_command(site, request)};
  }
  const Repair* first = plan == nullptr ? nullptr : plan->first();
  return about_pytorch(site, first != nullptr && first->route ? &*first->route : nullptr, request);
}

// No command on the host reaches a container, and what is changed inside one goes with it. So the
// remedy becomes the Dockerfile of an image that starts from the user's.
Advice
in_derived_image(const Advice& advice, const Remedy& remedy, const Plan* plan)
{
  const auto* setting = std::get_if<SetLaunch>(&remedy);
  if (setting != nullptr && setting->name.starts_with('-')) {
    return {fmt::format("Give the container a command that starts the program {} {}.",
                        setting->value == "-" ? "without" : "with",
                        setting->name + (setting->value.size() > 1 ? " " + setting->value : ""))};
  }
  if (std::holds_alternative<ByHand>(remedy) || advice.command.starts_with("oldflame build")) {
    return advice;
  }
  std::string steps = advice.command;
  std::string beside;
  if (setting != nullptr) {
    steps = fmt::format("ENV {}={}", setting->name, setting->value);
  } else if (!steps.starts_with("RUN ")) {
    Strings words = {"oldflame", "fix", "--system", "--yes"};
    for (const Gpu& gpu : plan != nullptr ? plan->machine.gpus : std::vector<Gpu>()) {
      append(words, {"--gpu", gpu.arch->text()}); // an image is built without its card
    }
    append(words,
           plan != nullptr ? Strings{"--driver", plan->machine.driver->text()}
                           : Strings{"--gpu", "YOUR-CARD"});
    steps = "COPY oldflame /usr/local/bin/\n    RUN " + shell_command(Os::gnu_linux, words);
    beside = " beside a copy of oldflame for Linux";
  }
  const std::string lead = advice.text.ends_with(':') ? "" : std::string(trim(advice.text));
  return {
    fmt::format(
      "{}{}It is the container's image that has to change. Save these lines as a Dockerfile{}, "
      "fill in the names that start with YOUR, run `docker build -t fixed .` there, and use the "
      "image `fixed` from then on:",
      lead,
      lead.empty() ? "" : " ",
      beside),
    "FROM YOUR-IMAGE\n    " + steps};
}

} // namespace

std::string
pip_command(const Site& site, const std::string& action, const Strings& arguments)
{
  std::string lead;
  Strings words = {"python", "-m", "pip", action};
  if (site.kind == Site::Kind::container) {
    lead = "RUN ";
    words = {"pip", action};
  } else if (site.kind == Site::Kind::notebook) {
    lead = "%";
    words = {"pip", action};
  } else if (!site.has_pip) {
    words = {"uv", "pip", action, "--python", site.python};
  } else if (!site.python.empty()) {
    words[0] = site.python;
  }
  if (action == "uninstall" && site.has_pip) {
    words.emplace_back("-y");
  }
  append(words, arguments);
  return lead + shell_command(site.os, words);
}

std::string
fix_command(const Site& site, const Request& request)
{
  Strings words = {"oldflame", "fix"};
  if (site.kind == Site::Kind::environment || site.kind == Site::Kind::packaged) {
    if (!site.folder.empty()) {
      words.push_back(site.folder);
    }
  } else if (site.kind != Site::Kind::unknown) {
    if (!site.python.empty()) {
      words.push_back(site.python);
    }
    words.emplace_back("--system");
  }
  // Elsewhere the command is run on the machine itself, which needs no describing.
  const Strings& options = request.machine_options;
  for (size_t index = 0; site.is_here && index + 1 < options.size(); index += 2) {
    if (options[index] != "--python") {
      append(words, {options[index], options[index + 1]});
    }
  }
  return shell_command(site.os, words);
}

std::string
build_title(const Route& route)
{
  return fmt::format(
    "{} ({})", route.candidate.title(), cuda_label(route.candidate.toolkit->series));
}

Advice
advice_for(const Remedy& remedy, const Site& site, const InstallPlan* plan, const Request& request)
{
  const Advice advice = plain_advice(remedy, site, plan, request);
  return site.kind == Site::Kind::container
           ? in_derived_image(advice, remedy, plan == nullptr ? nullptr : &plan->plan)
           : advice;
}

Json
remedy_json(const std::optional<Remedy>& remedy)
{
  if (!remedy) {
    return nullptr;
  }
  if (const auto* other = std::get_if<ReplaceTorch>(&*remedy)) {
    return remedy_fields("replace-torch", "torch", other->needed.text());
  }
  if (const auto* change = std::get_if<ChangePackages>(&*remedy)) {
    Strings all = change->wanted;
    append(all, change->removed);
    append(all, change->reinstalled);
    const auto first = all.empty() ? std::nullopt : Requirement::parse(all.front());
    Json json =
      remedy_fields("change-packages", first ? first->name : "", first ? first->specifier : "");
    json.update({{"install", change->wanted},
                 {"remove", change->removed},
                 {"reinstall", change->reinstalled}});
    return json;
  }
  if (const auto* adapt = std::get_if<Adapt>(&*remedy)) {
    Json json = remedy_fields("adapt");
    json["name"] = adapt->hook_switch;
    return json;
  }
  if (const auto* setting = std::get_if<SetLaunch>(&*remedy)) {
    Json json = remedy_fields("set-launch");
    json.update({{"name", setting->name}, {"value", or_null(setting->value)}});
    return json;
  }
  return remedy_fields("by-hand");
}

} // namespace oldflame

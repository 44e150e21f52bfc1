#include "cli/build_hosted.hpp"

#include "catalog/hosted_builds.hpp"
#include "cli/plan_output.hpp"
#include "cli/shared_options.hpp"
#include "plan/plan.hpp"

namespace oldflame {
namespace {

// Every option is spelt out, so that each piece of the build chooses the same. None has a space.
void
add_hosted_job(const Machine& machine,
               const Request& request,
               const Candidate& candidate,
               Answer& answer)
{
  const std::string python = machine.python.value_or(usual_python(candidate.pythons)).text();
  const std::string torch = candidate.release->torch.text();
  const std::string cuda = candidate.toolkit->series.text();
  const std::string os(os_id(machine.os));
  Strings options = {"--os", os, "--torch", torch, "--cuda", cuda, "--python", python};
  Strings cards;
  for (const Gpu& gpu : machine.gpus) {
    add_once(cards, std::to_string(gpu.arch->number));
    append(options, {"--gpu", gpu.arch->text()});
  }
  if (!request.companions.empty()) {
    append(options, {"--with", join(request.companions, ",")});
  }
  if (candidate.kind == RouteKind::forced_build) {
    options.emplace_back("--force");
  }
  const std::string name = fmt::format("torch-{}-{}-sm{}-python{}-{}",
                                       torch,
                                       cuda_label(candidate.toolkit->series),
                                       join(cards, "-"),
                                       python,
                                       os);
  answer.json["builds"].push_back({{"name", name}, {"os", os}, {"options", join(options, " ")}});
  answer.text += fmt::format("{}\n    oldflame build {}\n", name, join(options, " "));
}

Result<>
add_listed_job(const Catalog& catalog, const HostedBuild& build, Os os, Answer& answer)
{
  Machine machine;
  machine.os = os;
  machine.python = build.python;
  machine.described = true;
  for (const Arch card : build.cards) {
    machine.gpus.push_back({.name = card.text(), .arch = card});
  }
  Request request;
  request.torch = build.torch;
  request.companions = build.companions;
  TRY_ASSIGN(const Plan plan, make_plan(catalog, machine, request));
  const Candidate* newest = nullptr;
  for (const Candidate& candidate : plan.candidates) {
    if (candidate.kind == RouteKind::build
        && (newest == nullptr || candidate.release->torch > newest->release->torch)) {
      newest = &candidate;
    }
  }
  if (newest == nullptr) {
    return bad_input("hosted-builds.toml: nothing can be built on {} for {} with Python {}",
                     os_title(os),
                     fmt::join(build.cards, " "),
                     build.python);
  }
  if (std::ranges::none_of(plan.candidates, [&](const Candidate& other) {
        return other.kind == RouteKind::index && other.release == newest->release;
      })) {
    add_hosted_job(machine, request, *newest, answer);
  }
  return {};
}

} // namespace

Result<Answer>
answer_hosted(const Invocation& invocation)
{
  const Catalog& catalog = invocation.catalog;
  Answer answer = {.text = "", .json = {{"builds", Json::array()}}};
  if (!invocation.has_option("--gpu") && !invocation.has_option("--machine")) {
    TRY_ASSIGN(const auto builds, load_hosted_builds());
    for (const HostedBuild& build : builds) {
      TRY(add_listed_job(catalog, build, Os::gnu_linux, answer));
      TRY(add_listed_job(catalog, build, Os::windows, answer));
    }
    if (answer.text.empty()) {
      answer.text = "The index has every build of the list already.\n";
    }
    return answer;
  }
  TRY_ASSIGN(Request request, read_request(invocation));
  TRY_ASSIGN(const Described described, read_machine(invocation));
  request.kind = RouteKind::build;
  TRY_ASSIGN(const Plan plan, make_plan(catalog, described.machine, request));
  if (plan.routes.empty()) {
    return plan_answer(catalog, plan, request);
  }
  add_hosted_job(plan.machine, request, plan.candidates.front(), answer);
  return answer;
}

} // namespace oldflame

#include "cli/verify_output.hpp"

#include "cli/terminal.hpp"

#include <cmath>

namespace oldflame {
namespace {

std::string
what_fails(const Verification& verification, const std::string& torch)
{
  const Strings layers = verification.failed_layers();
  const std::string cards = join_prose(verification.cards(), "and");
  if (!verification.cards_without_code.empty()) {
    return fmt::format("{} has no code for the {}, so it cannot run on it.",
                       torch,
                       join_prose(verification.cards_without_code, "or"));
  }
  if (layers.size() == 1 && layers.front() == k_memory_layer) {
    return fmt::format(
      "The memory of the {} is full, so {} could not be checked to the end.", cards, torch);
  }
  if (verification.has_wrong_results()) {
    return fmt::format(
      "{} gives wrong results on the {}. At fault: {}.", torch, cards, join_prose(layers, "and"));
  }
  if (verification.fitness() != Fitness::partial || cards.empty() || has(layers, k_memory_layer)) {
    return fmt::format("{} does not work in full. At fault: {}.", torch, join_prose(layers, "and"));
  }
  Strings losses;
  for (const Check& check : verification.checks) {
    if (!check.loss.empty()) {
      add_once(losses, check.loss);
    }
  }
  return fmt::format("{} works on the {}, except that {}.", torch, cards, join(losses, "; "));
}

std::string
conclusion(const Verification& verification)
{
  const std::string torch =
    verification.torch.empty() ? "PyTorch" : "PyTorch " + verification.torch;
  switch (verification.status()) {
  case Status::passed:
    return fmt::format("{} works on the {}.", torch, join_prose(verification.cards(), "and"));
  case Status::failed:
    if (verification.torch.empty()) {
      return "PyTorch is missing from this Python, or does not start in it.";
    }
    return what_fails(verification, torch);
  case Status::not_run:
    break;
  }
  return fmt::format("{} is not proven on a GPU: nothing ran on one, because {}.",
                     torch,
                     verification.why_not_on_gpu);
}

std::string
times_as_fast(double ratio)
{
  constexpr double k_whole_from = 9.95;
  constexpr double k_tenths_from = 0.95;
  if (ratio >= k_whole_from) {
    return fmt::format("{:.0f} times", ratio);
  }
  return fmt::format("{:.{}f} times", ratio, ratio >= k_tenths_from ? 1 : 2);
}

std::string
speed_text(const CardSpeed& speed)
{
  constexpr double k_worthwhile = 1.5; // below this, copying to and fro eats the gain
  std::string text =
    fmt::format("{} is {} as fast as the processor at a matrix product, and {} at a convolution.",
                speed.gpu.empty() ? "The CPU, standing in for a card," : "The " + speed.gpu,
                times_as_fast(speed.matrix_product),
                times_as_fast(speed.convolution));
  const double best = std::max(speed.matrix_product, speed.convolution);
  if (!speed.gpu.empty() && best < 1) {
    text += " This card is slower than the processor: your programs will run faster without it.";
  } else if (!speed.gpu.empty() && best < k_worthwhile) {
    text += " Expect little or no gain from this card.";
  }
  if (speed.free_bytes) {
    text += fmt::format(" With PyTorch started, {} of its memory is left for models.",
                        human_size(*speed.free_bytes));
  }
  return text;
}

std::string
check_text(const Check& check, std::string_view why_not_on_gpu)
{
  constexpr std::array k_labels = {"passed ", "FAILED ", "not run"};
  std::string text = fmt::format(
    "  {}  {:<19} {}\n", k_labels.at(static_cast<size_t>(check.status)), check.layer, check.title);
  if (!check.detail.empty() && check.detail != why_not_on_gpu) {
    text += wrap("           ", check.detail);
  }
  for (const CheckFinding& finding : check.findings) {
    text += wrap("           - ", fmt::format("{}: {}", finding.subject, finding.detail));
  }
  return text;
}

Json
check_json(const Check& check)
{
  Json findings = Json::array();
  for (const CheckFinding& finding : check.findings) {
    findings.push_back({{"subject", finding.subject}, {"detail", finding.detail}});
  }
  Json blame;
  if (check.status == Status::failed) {
    blame = check.is_about_machine ? "machine" : "release";
  }
  return {{"id", check.id},
          {"layer", check.layer},
          {"status", status_id(check.status)},
          {"detail", or_null(check.detail)},
          {"gpu", or_null(check.gpu)},
          {"blame", blame},
          {"optional", check.is_optional},
          {"wrong_result", check.is_wrong_result},
          {"findings", findings}};
}

Json
speed_json(const CardSpeed& speed)
{
  const auto rounded = [](double ratio) { return std::round(ratio * 100) / 100; };
  return {{"gpu", or_null(speed.gpu)},
          {"matrix_product", rounded(speed.matrix_product)},
          {"convolution", rounded(speed.convolution)},
          {"free_mib", speed.free_bytes ? Json(*speed.free_bytes >> 20) : Json()}};
}

} // namespace

std::string
verification_text(const Verification& verification)
{
  std::string text = wrap("", conclusion(verification));
  for (const CardSpeed& speed : verification.speeds) {
    text += wrap("", speed_text(speed));
  }
  std::string_view gpu;
  for (const Check& check : verification.checks) {
    // The conclusion has said why these were not run.
    if (check.status == Status::not_run && check.id != "devices"
        && check.detail == verification.why_not_on_gpu) {
      continue;
    }
    if (!check.gpu.empty() && check.gpu != gpu) {
      gpu = check.gpu;
      text += fmt::format("  On the {}:\n", gpu);
    }
    text += check_text(check, verification.why_not_on_gpu);
  }
  return text;
}

Json
verification_json(const Verification& verification)
{
  Json checks = Json::array();
  for (const Check& check : verification.checks) {
    checks.push_back(check_json(check));
  }
  Json speeds = Json::array();
  for (const CardSpeed& speed : verification.speeds) {
    speeds.push_back(speed_json(speed));
  }
  constexpr std::array k_fitness_ids = {"sound", "partial", "doubtful", "unfit"};
  return {{"status", status_id(verification.status())},
          {"fitness", k_fitness_ids.at(static_cast<size_t>(verification.fitness()))},
          {"torch", or_null(verification.torch)},
          {"cuda", or_null(verification.cuda)},
          {"why_not_on_gpu", or_null(verification.why_not_on_gpu)},
          {"checks", checks},
          {"speed", speeds}};
}

} // namespace oldflame

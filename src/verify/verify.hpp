#pragma once

#include "base/progress.hpp"
#include "machine/machine.hpp"
#include "machine/python.hpp"

namespace oldflame {

enum class Status
{
  passed,
  failed,
  not_run
};

std::string_view status_id(Status status);

// One of the many things that a single check can find wrong: an operator, or a library.
struct CheckFinding
{
  std::string subject;
  std::string detail;
};

struct Check
{
  std::string id;
  std::string layer; // what is at fault if it fails
  std::string title;
  Status status = Status::not_run;
  std::string detail = {};
  std::string gpu = {};          // the card that it ran on
  bool is_about_machine = false; // it failed, and would with any other release
  std::vector<CheckFinding> findings = {};

  // These are about a failure.
  bool is_wrong_result = false; // there was no error, which a program would have noticed
  bool is_optional = false;     // programs that do without this part still work
  std::string loss = {};        // what its failure costs, as a clause: "torch.fft fails"
  std::string hook_switch = {}; // that gets around it
};

// What is at fault when a check fails because the card is full.
constexpr std::string_view k_memory_layer = "GPU memory";

// What the failures mean for an installation, from best to worst.
enum class Fitness
{
  sound,    // nothing failed
  partial,  // optional parts raise errors, or the card is full: it is worth keeping
  doubtful, // optional parts or single operators give wrong results: keep it only if asked to
  unfit,
};

// How many times as fast as the CPU a card is.
struct CardSpeed
{
  std::string gpu; // empty if the CPU stood in for it
  double matrix_product = 0;
  double convolution = 0;
  std::optional<uint64_t> free_bytes = {}; // with PyTorch and its libraries started
};

struct VerifyRequest
{
  Interpreter python;
  Machine wanted;            // the cards that this PyTorch is meant for
  Machine here;              // this computer
  Strings companions = {};   // that must be installed; all that are installed are checked
  Strings switched_off = {}; // layers known to have no code for the cards, so not to be run
  Strings required = {};     // layers that must have code, besides those that always must
  bool thorough = false;     // also compare every operator
  bool on_cpu = false;       // the CPU stands in for the card, which tries only the checks
};

struct Verification
{
  std::string torch; // as it reports itself, if it can be imported
  std::string cuda;
  Path folder;
  std::vector<Check> checks;
  std::string why_not_on_gpu; // empty if checks ran on a GPU
  std::vector<CardSpeed> speeds;
  bool has_missed_card = false; // a card that it is meant for is here, and nothing ran on it
  Strings cards_without_code;   // on which the checks stopped for that reason

  // `passed` only if kernels ran on a GPU.
  Status status() const;

  Fitness fitness() const;

  // Whether a card computed something else than the CPU. If oldflame relabelled or lowered the
  // code, no other release treated that way deserves trust, and a build is next.
  bool has_wrong_results() const;

  // The start-up hook's switches that would get around failures. With them, verify again.
  Strings mending_switches() const;

  // Each failure on lines of its own, every one of which starts with a line break and an indent.
  std::string failure_lines() const;

  // The first failed check that makes it unfit and that no other release would pass, or null.
  const Check* machine_fault() const;

  // The cards on which checks ran.
  Strings cards() const;

  // The layers of the checks that failed.
  Strings failed_layers() const;
};

// docs/verify.md lists the checks. They run with the environment's start-up hook, and change
// nothing in it. This fails only on Ctrl-C, or if Python cannot be run.
Result<Verification>
verify(const Catalog& catalog, const VerifyRequest& request, Progress& progress);

} // namespace oldflame

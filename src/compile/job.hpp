#pragma once

#include "compile/order.hpp"
#include "machine/python.hpp"
#include "machine/toolchain.hpp"
#include "store/supply.hpp"

namespace oldflame {

struct HostCompiler
{
  Version version;
  Path path; // g++; on Windows the script that sets MSVC up, or empty if it is set up already
};

// What was found of an order's toolchain. A part that was not is unset; find_problems() says so.
struct FoundParts
{
  Toolchain installed;
  std::optional<Installation> cuda;
  std::optional<Installation> cudnn; // by the folder of its headers
  std::optional<HostCompiler> compiler;
  std::optional<Interpreter> python;
  std::optional<Path> launcher; // sccache or ccache
  std::map<Part, Path> folders; // where parts are, or will be
  std::vector<Supply> missing;  // yet to be put into the store, in order
};

// An order with its toolchain.
struct BuildJob : BuildOrder
{
  FoundParts parts;

  bool will_fetch(Part part) const;

  // It is there, or will be.
  bool uses(Part part) const;

  // For a part that only some builds need.
  bool needs(Part part) const;

  // Whether a row of data counts, which may be only for builds that use the part `with`.
  bool fits(const Scope& scope, std::optional<Part> with) const;

  // The host compilers that the release and the toolkit, down to its update, both take.
  VersionSpec compilers() const;

  // What is known to be lost or at risk.
  Reasons caveats() const;
};

struct TorchRelease
{
  Version torch;
  Version cuda;
};

// The best of some ranked builds. Of one release's toolkits it takes one that is
// installed, and it prefers a release for which there is a Python.
BuildJob choose_job(const Catalog& catalog,
                    const BuildRules& rules,
                    const Machine& machine,
                    const std::vector<Candidate>& candidates,
                    const Request& request,
                    const std::optional<Interpreter>& python,
                    BuildOptions options);

// A job for the extensions of `options` alone, beside the PyTorch of that release and CUDA that
// `python` has or will have. It takes that CUDA, or an installed one of the same major version.
// Refused if that cannot compile for the cards.
Result<BuildJob> choose_extension_job(const Catalog& catalog,
                                      const BuildRules& rules,
                                      const Machine& machine,
                                      const TorchRelease& torch,
                                      const Interpreter& python,
                                      BuildOptions options);

// That of the PyTorch which this Python would import. Nothing if it has none, or one without CUDA.
std::optional<TorchRelease> installed_release(const Interpreter& python);

} // namespace oldflame

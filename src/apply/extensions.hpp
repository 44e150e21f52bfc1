#pragma once

#include "apply/extension_maker.hpp"

namespace oldflame {

// The packages of one repair that are compiled against PyTorch, and so must be made for the one
// that is chosen and for the card: those that are named or needed, and installed ones that would
// not fit.
class Extensions
{
public:
  // Resolves all that is asked for, with these in place of the extensions.
  using Trial = std::function<Result<std::vector<ResolvedPackage>>(std::vector<Substitute>)>;

  Extensions(const Catalog& catalog,
             const InstallPlan& plan,
             const Repair& repair,
             Progress& progress);

  // Finds them, fetches and inspects their ready wheels, and works out what compiling the others
  // takes. It changes nothing but the cache. Refused if one that is needed cannot be had; one that
  // is merely installed gets a note instead. Fails as `trial` does, which it always calls.
  Result<> look_up(const Interpreter& python, const Pip& pip, const Trial& trial);

  // What was found, for the user to agree to.
  Strings steps() const;
  uint64_t download_bytes() const;
  uint64_t disk_bytes() const;

  // Asks about NVIDIA's terms, if a part must be fetched that has them.
  Result<> accept_terms(const AcceptsLicence& licence);

  // Whether some still have no wheel.
  bool must_compile() const;

  // Compiles those against the PyTorch that `python` now has, and keeps them in the cache.
  Result<> compile(const Interpreter& python, const AcceptsLicence& licence);

  std::vector<Substitute> substitutes() const;
  Strings notes() const;

private:
  Result<> consider_lines();
  Result<> consider_address(const std::string& line, bool is_certain);
  Result<> consider_installed(const InstalledPackage& package, const Paths& libraries);
  Result<bool> consider_name(const std::string& name, const std::string& version, bool is_certain);
  Result<bool> consider_culprit(const Error& error);
  Result<> leave_as_it_is(const std::string& name, const Error& error);
  ExtensionWish wish_for(const std::string& name) const;
  bool is_settled(const std::string& name) const;

  const Catalog& m_catalog;
  const InstallPlan& m_plan;
  const Repair& m_repair;
  Progress& m_progress;
  Strings m_lines; // all that is asked for
  Interpreter m_python;
  TorchRelease m_release;
  std::optional<ExtensionMaker> m_maker; // unset where there is no PyTorch for CUDA
  std::vector<Extension> m_extensions;
  Strings m_looked_at;
  bool m_has_accepted = false;
  Strings m_notes;
};

} // namespace oldflame

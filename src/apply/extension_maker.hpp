#pragma once

#include "apply/extension_places.hpp"
#include "apply/package_choice.hpp"
#include "base/temporary_folder.hpp"
#include "inspect/verdict.hpp"

namespace oldflame {

// One extension, with its wheel or with the source to make that from.
struct Extension
{
  Substitute package;
  Strings steps = {};
  std::string note = {};    // why it is not the newest version
  bool is_optional = false; // it is installed, and nothing asks for it
  ExtensionSource source = {};
  std::vector<SourceLink> older = {}; // earlier releases of its source
  std::vector<Supply> toolchain = {}; // that must be fetched to compile it
  uint64_t download_bytes = 0;
  uint64_t disk_bytes = 0;
};

// A package from an index, which may be an extension.
struct ExtensionWish
{
  std::string name;
  std::vector<Requirement> bounds = {};
  bool is_certain = false; // it is one, whatever its source looks like
};

// Gets wheels for one PyTorch, one Python and the plan's cards.
class ExtensionMaker
{
public:
  // Throws ThrownError if a table cannot be read.
  ExtensionMaker(const Catalog& catalog,
                 const InstallPlan& plan,
                 const Repair& repair,
                 const TorchRelease& release,
                 const Interpreter& python,
                 const Pip& pip,
                 Progress& progress);

  const ExtensionRules& rules() const;

  // Whether the libraries have code for the cards, or get it as the repair goes on.
  Result<Verdict> verdict_of(const Paths& libraries) const;

  // Whether the package is worth a closer look. Several threads may ask at once.
  bool may_be_extension(const ExtensionWish& wish) const;

  // The first of these that there is: a wheel in the cache, a ready one that has code for the cards
  // or can be given it, the source. Nothing for a package that is no extension. Refused if it
  // cannot be had.
  Result<std::optional<Extension>> from_index(const ExtensionWish& wish);

  // Refused if it cannot be compiled here.
  Result<Extension> from_source(ExtensionSource source) const;

  // Gives the extension its wheel.
  Result<> compile(Extension& extension, const Interpreter& python, const AcceptsLicence& licence);

private:
  Result<BuildJob> job_for(const ExtensionSource& source, const Interpreter& python) const;
  bool serves(const ExtensionWish& wish, const std::string& version) const;
  Result<std::optional<Extension>> take_ready(const ExtensionWish& wish);
  Result<std::optional<Extension>> take_source(const ExtensionWish& wish);
  Result<Path> fit_to_card(const Path& wheel, bool must_have_code) const;
  std::string newer_card_advice(const Extension& extension, const Error& error);
  Strings hashes_of(const std::string& name) const;
  Path cache_of(const std::string& name) const;
  Result<Path> scratch_folder();

  const Catalog& m_catalog;
  const InstallPlan& m_plan;
  const Repair& m_repair;
  TorchRelease m_release;
  Interpreter m_python;
  Progress& m_progress;
  BuildRules m_rules;
  ExtensionPlaces m_places;
  Arch m_card; // the oldest
  std::vector<TemporaryFolder> m_scratch;
};

} // namespace oldflame

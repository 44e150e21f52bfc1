#pragma once

#include "catalog/load.hpp"

// The typed view of data/extensions.toml, whose comments describe each list.

namespace oldflame {

struct KnownExtension
{
  std::string name;
  VersionSpec versions;
  std::string page;
  Strings variables; // NAME=VALUE
  std::string address;
};

struct CardNeed
{
  std::string package;
  VersionSpec versions;
  Arch min_arch;
};

struct CardFeature
{
  std::string word;
  Arch min_arch;
};

struct ExtensionRules
{
  std::vector<KnownExtension> packages;
  std::vector<CardNeed> needs;
  std::vector<CardFeature> features;

  // By a name in normal form. Null if it is not listed, or that version is no extension.
  const KnownExtension* find(std::string_view name, std::string_view version = "") const;

  // The compute capability that this version needs, if that is more than `card`.
  std::optional<Arch> unmet_need(std::string_view name, std::string_view version, Arch card) const;
};

// Throws ThrownError.
ExtensionRules read_extension_rules(const DataFiles& files = current_data);

} // namespace oldflame

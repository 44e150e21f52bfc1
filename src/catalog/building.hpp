#pragma once

#include "catalog/downloads.hpp"
#include "catalog/extensions.hpp"

// The typed view of data/building.toml, whose comments describe each list.

namespace oldflame {

struct ScopedText
{
  Scope scope;
  std::string text;
};

struct CompilerRule
{
  Scope scope;
  VersionSpec gcc;
  VersionSpec msvc;
};

struct GlibcClash
{
  Scope scope;
  VersionSpec glibc;
};

struct FetchableGcc
{
  Version version;
  Version glibcxx;
};

struct StudioEdition
{
  Version toolset;
  std::string name;
};

struct ToolsetComponent
{
  Version toolset;
  Version visual_studio;
  std::string component;
};

// Python's arguments, in which "{}" stands for the folder of the wheel.
struct FrontEnd
{
  Scope scope;
  Strings wheel;
  Strings develop;
};

struct PartNeed
{
  Scope scope;
  Part part;
  std::optional<Part> beside;
  std::string package;
};

struct CompilerCache
{
  Scope scope;
  std::string name;
  VersionSpec version;
  bool farms;
};

struct BuildSetting
{
  Scope scope;
  std::string feature;
  std::optional<Part> beside;
  Strings packages;
  Strings variables; // NAME=VALUE
};

struct CompanionRule
{
  Scope scope;
  std::string package;
  std::optional<Part> beside;
  std::string tag;
  Strings variables;
  Strings programs;
  Strings hides;
  std::string note;
};

// A line of CMake's output that says what it found.
struct CmakeFinding
{
  enum class Says
  {
    absent,
    version,
    path
  };

  Part part;
  Says says;
  std::string pattern;
  Strings unless_set;
};

struct BuildCost
{
  Scope scope;
  uint64_t minutes; // of one processor
  uint64_t minutes_per_card;
  uint64_t source_bytes;
  uint64_t tree_bytes;
};

struct SourceFix
{
  Scope scope;
  std::string id;
  bool forced_only;
  std::string file;
  std::string find;
  std::string replace;
  std::string why;
};

struct BuildRules
{
  std::map<std::string, std::string> repositories; // by package
  std::vector<ScopedText> tags;
  std::vector<CompilerRule> compilers;
  std::vector<GlibcClash> glibc_clashes;
  std::vector<FetchableGcc> gccs; // newest first
  std::vector<StudioEdition> studios;
  std::vector<ToolsetComponent> toolsets;
  std::vector<FrontEnd> front_ends; // the last fits every build
  std::vector<PartNeed> needs;
  std::vector<CompilerCache> caches;
  std::vector<BuildSetting> settings;
  std::vector<CompanionRule> companions;
  std::vector<Scope> retries;
  std::vector<CmakeFinding> findings;
  std::vector<BuildCost> costs; // the last fits every build
  std::vector<SourceFix> fixes;
  std::vector<ScopedText> risks;
  Downloads downloads;
  ExtensionRules extensions;

  // The versions of GCC, or on Windows of MSVC's toolset, that both toolkit and release take.
  VersionSpec compilers_for(const BuildKey& key) const;

  const FrontEnd& front_end_for(const BuildKey& key) const;
  const BuildCost& cost_of(const BuildKey& key) const;

  // The names that --enable takes.
  Strings features() const;
};

Result<BuildRules> load_build_rules(const DataFiles& files = current_data);

// The tag to clone, such as "v1.9.1". Throws if the table is malformed.
std::string source_tag(const BuildKey& key, const DataFiles& files = current_data);

} // namespace oldflame

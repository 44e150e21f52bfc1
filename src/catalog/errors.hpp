#pragma once

#include "catalog/load.hpp"

// The typed view of data/errors*.toml, which docs/catalog.md describes, and of data/features.toml.

namespace oldflame {

// Sentences with {names} to fill in, and the commands and remedies that may go with them. Of the
// commands, the first whose names are all known is used.
struct Phrase
{
  Strings sentences = {};
  Strings commands = {};
  Strings remedies = {}; // "install numpy<2", "adapt compile"; any one of them cures
};

using Phrases = std::map<std::string, Phrase, std::less<>>;

struct ErrorRule
{
  std::string cause;
  std::string problem; // the cause that `doctor` must have found too, if any
  Strings patterns;
  Strings raised_in; // globs, for the last frame of a traceback, whatever its message
  Strings raises;    // the exceptions that count there
  Strings mentions;  // patterns, for the text of an error in any words
  Strings also;
  Strings unless;
  VersionSpec card;
  VersionSpec not_card;
  std::optional<Os> os;
  Strings when; // conditions on facts, all of which must hold
  bool is_symptom = false;
  Phrase summary = {};
  Phrase fix = {};
};

// An application, or a library with device code, as it shows in a log.
struct Program
{
  std::string id;
  std::string title;
  Strings marks;       // patterns
  Strings folders;     // globs: a library's modules, or the folder that an application comes in
  std::string package; // of a library, as pip knows it
  std::string library; // of an application: the one that does its work, unless PyTorch does
  bool uses_torch = false;
  Phrases advice = {}; // in place of the general phrases of these names
};

struct ErrorRules
{
  std::vector<std::pair<std::string, Strings>> facts; // names, and patterns with a group
  Phrases phrases;
  std::vector<Program> libraries;
  std::vector<Program> applications;
  std::vector<ErrorRule> rules;
};

Result<ErrorRules> load_error_rules(const DataFiles& files = current_data);

// Something that older cards cannot do.
struct Feature
{
  std::string name;
  VersionSpec cards; // the compute capabilities that lack it
  std::string instead;
};

Result<std::vector<Feature>> load_features(const DataFiles& files = current_data);

} // namespace oldflame

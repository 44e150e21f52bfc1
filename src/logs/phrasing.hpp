#pragma once

#include "catalog/errors.hpp"

// Filling in the sentences of data/errors*.toml. docs/catalog.md has their syntax.

namespace oldflame {

// What to do, and the command to paste for it, if there is one.
struct Advice
{
  std::string text = {};
  std::string command = {};
  Strings remedies = {}; // as the rules write them
};

// What is known, by the names that the sentences use. What is unknown is absent.
class Facts
{
public:
  // A sentence that prints the fact gets its command and remedies too.
  void set(const std::string& name, Advice advice);
  void set(const std::string& name, std::string text = "yes");
  void forget(const std::string& name);

  // Null if it is unknown.
  const Advice* find(std::string_view name) const;

  // Empty if it is unknown.
  std::string text(std::string_view name) const;

  // "name", "name=text" or, for a version, "name<7.5" and the like. "!" in front turns it round.
  bool holds(std::string_view condition) const;

private:
  std::map<std::string, Advice, std::less<>> m_known;
};

// The sentences that apply, as one paragraph. A name that is no fact is looked for in each of
// `phrases` in turn.
Advice
fill_in(const Phrase& phrase, const Facts& facts, const std::vector<const Phrases*>& phrases);

} // namespace oldflame

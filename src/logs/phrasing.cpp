#include "logs/phrasing.hpp"

namespace oldflame {
namespace {

class Phraser
{
public:
  Phraser(const Facts& facts, const std::vector<const Phrases*>& phrases)
    : m_facts(facts), m_phrases(phrases)
  {
  }

  Advice
  paragraph(const Phrase& phrase)
  {
    Advice whole;
    for (const std::string& pattern : phrase.remedies) {
      if (const auto filled = sentence(pattern)) {
        whole.remedies.push_back(filled->text);
      }
    }
    for (const std::string& pattern : phrase.sentences) {
      if (const auto filled = sentence(pattern)) {
        whole.text += whole.text.empty() || filled->text.empty() ? "" : " ";
        add(*filled, whole);
      }
    }
    for (const std::string& pattern : phrase.commands) {
      if (const auto filled = sentence(pattern); filled && whole.command.empty()) {
        whole.command = filled->text;
      }
    }
    return whole;
  }

private:
  static void
  add(const Advice& part, Advice& whole)
  {
    whole.text += part.text;
    whole.command = whole.command.empty() ? part.command : whole.command;
    append(whole.remedies, part.remedies);
  }

  // Nothing if the sentence does not apply.
  std::optional<Advice>
  sentence(std::string_view pattern)
  {
    Advice filled;
    for (size_t open = pattern.find('{'); open != std::string_view::npos;
         open = pattern.find('{')) {
      const size_t close = std::min(pattern.find('}', open), pattern.size() - 1);
      const std::string_view name = pattern.substr(open + 1, close - open - 1);
      filled.text += pattern.substr(0, open);
      pattern.remove_prefix(close + 1);
      if (name.starts_with('?') || name.starts_with('!')) {
        if (m_facts.holds(name.substr(1)) != name.starts_with('?')) {
          return std::nullopt;
        }
        continue;
      }
      const auto value = value_of(name);
      if (!value) {
        return std::nullopt;
      }
      add(*value, filled);
    }
    filled.text = std::string(trim(filled.text.append(pattern)));
    return filled;
  }

  // The first of the phrases of that name that has anything to say. One that names itself goes on
  // to the next, more general one.
  std::optional<Advice>
  value_of(std::string_view name)
  {
    if (const Advice* fact = m_facts.find(name)) {
      return *fact;
    }
    for (const Phrases* phrases : m_phrases) {
      const auto found = phrases->find(name);
      if (found == phrases->end() || has(m_open, &found->second)) {
        continue;
      }
      m_open.push_back(&found->second);
      Advice filled = paragraph(found->second);
      m_open.pop_back();
      if (!filled.text.empty() || !filled.remedies.empty()) {
        return filled;
      }
    }
    return std::nullopt;
  }

  const Facts& m_facts;
  const std::vector<const Phrases*>& m_phrases;
  std::vector<const Phrase*> m_open; // those being filled in
};

} // namespace

void
Facts::set(const std::string& name, Advice advice)
{
  m_known[name] = std::move(advice);
}

void
Facts::set(const std::string& name, std::string text)
{
  set(name, Advice{std::move(text)});
}

void
Facts::forget(const std::string& name)
{
  m_known.erase(name);
}

const Advice*
Facts::find(std::string_view name) const
{
  const auto found = m_known.find(name);
  return found == m_known.end() ? nullptr : &found->second;
}

std::string
Facts::text(std::string_view name) const
{
  const Advice* found = find(name);
  return found == nullptr ? "" : found->text;
}

bool
Facts::holds(std::string_view condition) const
{
  if (condition.starts_with('!')) {
    return !holds(condition.substr(1));
  }
  const size_t sign = std::min(condition.find_first_of("<=>"), condition.size());
  const Advice* fact = find(condition.substr(0, sign));
  const std::string_view test = condition.substr(sign);
  if (fact == nullptr || test.empty()) {
    return fact != nullptr;
  }
  if (test.starts_with('=')) {
    return fact->text == test.substr(1);
  }
  const auto version = Version::parse_prefix(fact->text);
  return version && or_throw(VersionSpec::parse(test)).allows(*version);
}

Advice
fill_in(const Phrase& phrase, const Facts& facts, const std::vector<const Phrases*>& phrases)
{
  return Phraser(facts, phrases).paragraph(phrase);
}

} // namespace oldflame

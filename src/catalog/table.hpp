#pragma once

#include "catalog/catalog.hpp"
#include "catalog/data_files.hpp"

#include <functional>

namespace oldflame {

// A table of a data file, with typed access to its fields. A missing or malformed field throws a
// ThrownError that names the file and line. In the built-in data so does a field that nobody asks
// for, which is how a misspelt name is caught; in a user's overlay that is only noted.
//
// A file's top level may say, of its list LIST:
//
//   defaults.LIST = { ... }   fields for the rows of this file that leave them out
//   keys.LIST = "torch os"    the fields by which an overlay's row replaces a built-in one;
//                             without it, `id` or else `name`
//   added_last = "LIST ..."   an overlay's other rows follow the built-in ones, and do not lead
class Row
{
public:
  using Visit = std::function<void(Row&)>;

  // Parses a TOML file and passes its top level to `visit`. What the overlay has there hides what
  // the built-in file has.
  static void read(std::string_view file_name, const DataFile& file, const Visit& visit);

  // Visits each table in the list of that name, as the overlay amends it.
  void each(std::string_view key, const Visit& visit);

  bool has_field(std::string_view key) const;

  std::string text(std::string_view key);
  uint32_t number(std::string_view key);
  Version version(std::string_view key);
  Arch arch(std::string_view key);
  Os os();
  Provenance provenance();

  // "first-last", or one value.
  Range<Version> version_range(std::string_view key);
  Range<Arch> arch_range(std::string_view key);

  // Separated by spaces.
  std::vector<Version> versions(std::string_view key);

  // Minor versions and ranges of them: "2.7 3.5-3.7".
  Pythons pythons();

  // These may be absent, and are then empty, false or without limit.
  std::string optional_text(std::string_view key);
  std::optional<Version> optional_version(std::string_view key);
  std::optional<Os> optional_os();
  bool flag(std::string_view key);
  VersionSpec spec(std::string_view key);
  Strings words(std::string_view key);

  // The position in `ids` of the field's value.
  size_t choice(std::string_view key, std::initializer_list<std::string_view> ids);

  Version to_version(std::string_view text) const;
  Arch to_arch(std::string_view text) const;

  [[noreturn]] void reject(std::string_view problem) const;

  // For a row that refers to something that no table has. It returns, so that the caller can pass
  // over the row, only if the row is built in and a user's folder may have taken that thing away.
  void reject_dangling(std::string_view problem);

  // For a second row about `subject`. It returns only if a user's folder is in use, whose row then
  // came first and counts.
  void reject_repeated(std::string_view subject) const;

private:
  struct Impl;

  explicit Row(Impl& impl);

  static void visit_row(Impl impl, const Visit& visit);

  Impl& m_impl;
};

} // namespace oldflame

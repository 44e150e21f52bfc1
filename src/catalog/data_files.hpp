#pragma once

#include "base/error.hpp"
#include "base/path.hpp"
#include "base/text.hpp"

#include <functional>
#include <optional>

// Where the catalog's text comes from: the copy of data/ inside the program, and a folder of the
// user's that amends it. docs/catalog.md describes the folder.

namespace oldflame {

// The file in a user's folder that amends a built-in one.
struct Overlay
{
  std::string name; // as errors and notes show it
  std::string text;
  bool is_whole; // each of its lists stands in for the built-in one, and is not added to it
};

struct DataFile
{
  // NOLINTNEXTLINE(google-explicit-constructor): a text alone is a file that nothing amends.
  DataFile(std::string text) : built_in(std::move(text))
  {
  }

  std::string built_in;
  std::optional<Overlay> overlay;
  bool is_amended = false; // a user's folder is in use, even if it lacks this file
};

// A file of data/, by its name. Throws ThrownError.
using DataFiles = std::function<DataFile(std::string_view name)>;

// The copy of data/ that is inside the program.
std::string built_in_data(std::string_view name);

// That copy, amended by the files in `folder`. Throws ThrownError.
DataFiles data_amended_by(const Path& folder);

// The folder that OLDFLAME_DATA names, or else oldflame-data beside the program, if there is one.
std::optional<Path> data_folder();

// The built-in copy, amended by that folder.
DataFile current_data(std::string_view name);

// Records that something in a user's folder was passed over. Tables are loaded when they are first
// needed, deep inside a command, so the notes are gathered here for `main` to show.
void note_ignored_data(std::string_view file_name, std::string_view what);

// One sentence for each file with something that was passed over.
Strings ignored_data_notes();

} // namespace oldflame

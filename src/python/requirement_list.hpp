#pragma once

#include "python/requirements.hpp"

namespace oldflame {

// One thing that is asked for. A folder, a source archive or a repository may have no `name`.
struct Listed : Requirement
{
  bool is_editable = false;

  // What pip or uv takes for one requirement. A relative path is looked for in each of `folders`.
  static Result<Listed> read(std::string_view text, bool is_editable, const Paths& folders);

  // A line of a RequirementList.
  static Listed parse(std::string_view line);

  // The one spelling that pip and uv both take, in whatever folder they run.
  std::string line() const;

  // Its name, or else its address.
  const std::string& key() const;
};

// What an application asks for, from the command line and from its files, with included files in
// place. It means what the files mean to the installers that they were written for.
struct RequirementList
{
  Strings requirements = {}; // each is a Listed::line()
  Strings constraints = {};
  Strings overrides = {}; // uv's: they stand in for whatever asks for that package
  Strings options = {};   // "--extra-index-url URL" and the like: one to a line, by its long name

  // By Listed::key().
  std::map<std::string, Strings> hashes = {};        // "--hash=sha256:..."
  std::map<std::string, Strings> build_options = {}; // "--config-settings=..."

  bool requires_hashes = false; // nothing may be installed that has none

  // The addresses among `requirements` of projects that are wanted only for what they need.
  Strings uninstalled_projects = {};

  // The extras that were asked of the packages which take() took out.
  std::map<std::string, Strings> taken_extras = {};

  // What a pyproject.toml says that only uv can be told.
  std::string uv_settings = {};  // a [tool.uv] table
  Strings from_named_index = {}; // the packages that it ties to an index
  bool has_ranked_index = false; // it has an index that hides the same names in others

  // A requirement, a path or a URL, as one would give it to pip.
  Result<> add(std::string_view text);

  // A requirements file, a pyproject.toml, a setup.py or a setup.cfg. It reads on past a line that
  // it cannot take, and then fails with the first such line.
  Result<> add_file(const Path& file, bool as_constraints = false);

  // The same, passing over files that are included by a web address.
  Result<> add_file_offline(const Path& file);

  // Takes out what it says of these packages, and returns that. Their hashes stay.
  std::vector<Requirement> take(const Strings& names, const Markers& markers);

  // The packages that `requirements` name.
  Strings names(const Markers& markers) const;

  // Without the lines that are for other systems, whose files need not even exist.
  RequirementList narrowed_to(const Markers& markers) const;
};

// Whether that is one of the folders of PyTorch's index, or of a mirror, that hold the builds for
// one CUDA. Which CUDA is taken is for the card to decide, whatever a list says.
bool is_pytorch_index(std::string_view url);

} // namespace oldflame

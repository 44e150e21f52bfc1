#pragma once

#include "archive/zip.hpp"
#include "base/sha256.hpp"
#include "base/system.hpp"

// Wheel names and the files in a wheel's .dist-info folder.

namespace oldflame {

struct WheelName
{
  std::string package;
  std::string version;
  std::string build; // usually empty; of two wheels that are otherwise equal, pip takes the higher
  std::string tags;  // "cp311-cp311-manylinux1_x86_64"

  // It takes the spellings that downloading gives a name, and file_name() is then the proper one.
  static std::optional<WheelName> parse(std::string_view file_name);
  std::string file_name() const;

  // 3.11 for "cp311"; nothing for a wheel that is not for one version.
  std::optional<Version> python() const;

  // Nothing for a wheel that suits any system.
  std::optional<Os> os() const;
};

// The same by a file's name; nothing, too, if that is not a wheel's.
std::optional<Os> os_of_wheel(const Path& file);

// The form in which package names are compared: "typing-extensions" for "Typing_Extensions".
std::string normal_name(std::string_view package);

// "torch-2.0.1.dist-info/". Throws ThrownError unless there is exactly one, with a RECORD.
std::string dist_info_of(const ZipArchive& wheel);

// Whether a member of a wheel is a file that goes into site-packages as it is: one outside the
// .dist-info and .data folders.
bool is_payload(std::string_view member);

// A field of a wheel's METADATA, which ends at the first empty line. `name` is in lower case.
std::string metadata_field(std::string_view metadata, std::string_view name);

struct RecordRow
{
  std::string path;
  std::string hash;
  std::string size;

  static RecordRow of(std::string path, const Digest& digest, uint64_t size);
};

std::vector<RecordRow> parse_record(std::string_view text);
std::vector<RecordRow> read_record(ZipArchive& wheel); // throws ThrownError
std::string format_record(const std::vector<RecordRow>& rows);

// The text of a WHEEL file with its Build field set.
std::string with_build_tag(std::string_view wheel_file, std::string_view tag);

} // namespace oldflame

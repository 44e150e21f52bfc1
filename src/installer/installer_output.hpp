#pragma once

#include "base/progress.hpp"
#include "base/text.hpp"

#include <map>

// What pip and uv print: how far their downloads have come, and why they failed.

namespace oldflame {

enum class InstallerFault
{
  conflict, // no versions meet the requirements
  cut,      // a download broke off, so another try may do
  network,
  disk,
  other
};

struct InstallerFailure
{
  InstallerFault fault;
  std::string reason;    // the installer's own words, without its advice and its retries
  bool is_build = false; // uv ran a package's own build, and that failed
};

InstallerFailure read_failure(std::string_view printed);

// Turns their lines about downloads into progress.
class DownloadWatcher
{
public:
  explicit DownloadWatcher(Progress& progress);

  void take(std::string_view output);

private:
  void take_line(std::string_view line);

  Progress& m_progress;
  uint64_t m_announced = 0;
  uint64_t m_done = 0;
  std::map<std::string, uint64_t> m_under_way;
  std::string m_line;
};

} // namespace oldflame

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace oldflame {

// Follows the output of a build's front end, CMake and Ninja.
class BuildWatcher
{
public:
  // Takes the next line, trimmed.
  void read(std::string_view line);

  // Ninja's last count. Both are 0 until it starts.
  uint64_t done = 0;
  uint64_t total = 0;

  bool cuda_file_failed = false; // Ninja gave up on a .cu file
  std::string first_error;       // the line that the other errors follow from

private:
  void note_error(std::string_view line);

  int m_lines_to_quote = 0;
};

// The work in the first `steps` of PyTorch's build. Small third-party files come first and the CUDA
// kernels late, so the time spent grows about with the square of the steps. A build that goes on
// from an earlier one counts only the steps that were left, and those are taken to be alike.
uint64_t work_in_steps(uint64_t steps, bool is_whole_pytorch);

} // namespace oldflame

#include "compile/watcher.hpp"

#include "logs/log_scan.hpp"

namespace oldflame {

void
BuildWatcher::read(std::string_view line)
{
  constexpr size_t k_longest_line = 2000;
  line = line.substr(0, k_longest_line);
  const auto words = tokens(line, " \t[]/");
  if (line.starts_with('[') && words.size() >= 2 && parse_number(words[0])
      && parse_number(words[1])) {
    done = *parse_number(words[0]);
    total = *parse_number(words[1]);
    return;
  }
  if (line.starts_with("FAILED:") && contains(line, ".cu.o")) {
    cuda_file_failed = true;
  }
  note_error(line);
}

void
BuildWatcher::note_error(std::string_view line)
{
  if (line.starts_with("Call Stack") || line.starts_with("--")) {
    m_lines_to_quote = 0;
  }
  if (m_lines_to_quote > 0 && !line.empty()) {
    --m_lines_to_quote;
    first_error.append(" ").append(line);
  } else if (first_error.empty() && is_real_error(line)) {
    first_error = line;
    if (line.starts_with("CMake Error") && line.ends_with(':')) {
      m_lines_to_quote = 3; // its message follows
    }
  }
}

uint64_t
work_in_steps(uint64_t steps, bool is_whole_pytorch)
{
  return is_whole_pytorch ? steps * steps : steps;
}

} // namespace oldflame

#pragma once

#include <string>
#include <string_view>

namespace oldflame {

// UTF-8 for text that is not, read as cmd.exe reads a batch file. Linux takes bytes as they are.
std::string from_console_code_page(std::string_view bytes);

} // namespace oldflame

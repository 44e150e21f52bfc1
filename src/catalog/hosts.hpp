#pragma once

#include "base/error.hpp"
#include "base/text.hpp"

namespace oldflame {

// The address, and then those at which data/hosts.toml knows the same file to be.
Result<Strings> with_twin_addresses(const std::string& address);

} // namespace oldflame

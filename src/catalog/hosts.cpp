#include "catalog/hosts.hpp"

#include "catalog/table.hpp"

namespace oldflame {

Result<Strings>
with_twin_addresses(const std::string& address)
{
  return catching([&] {
    Strings addresses = {address};
    Row::read("hosts.toml", current_data("hosts.toml"), [&](Row& file) {
      file.each("twins", [&](Row& row) {
        const std::string host = row.text("host");
        const std::string twin = row.text("twin");
        row.provenance();
        for (const auto& [from, to] : {std::pair(host, twin), {twin, host}}) {
          if (address.starts_with(from + "/")) {
            addresses.push_back(to + address.substr(from.size()));
          }
        }
      });
    });
    return addresses;
  });
}

} // namespace oldflame

#include "catalog/failures.hpp"

#include "catalog/table.hpp"

namespace oldflame {

Result<FailureTable>
load_failure_table(const DataFiles& files)
{
  return catching([&] {
    FailureTable table;
    Row::read("failures.toml", files("failures.toml"), [&](Row& file) {
      file.each("failures", [&](Row& row) {
        table.failures.push_back(
          {.cause = row.text("cause"),
           .is_about_machine = row.choice("blame", {"release", "machine"}) == 1,
           .layer = row.optional_text("layer"),
           .advice = row.optional_text("advice")});
      });
      file.each("optional", [&](Row& row) {
        table.optional.push_back({row.text("id"), row.text("loss"), row.optional_text("switch")});
      });
    });
    return table;
  });
}

} // namespace oldflame

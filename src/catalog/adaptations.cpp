#include "catalog/adaptations.hpp"

#include "base/embedded.hpp"
#include "catalog/table.hpp"

namespace oldflame {

bool
Adaptation::serves(const Version& release) const
{
  return torch.allows(release) && (!known || known->includes(release.series()));
}

Result<std::vector<Adaptation>>
load_adaptations(const DataFiles& files)
{
  return catching([&] {
    std::vector<Adaptation> rows;
    Row::read("adaptations.toml", files("adaptations.toml"), [&](Row& file) {
      file.each("adaptations", [&](Row& row) {
        row.provenance();
        Adaptation adaptation = {.name = row.text("name"),
                                 .effect = row.text("effect"),
                                 .cards = row.spec("cards"),
                                 .torch = row.spec("torch"),
                                 .known = {},
                                 .package = row.optional_text("package"),
                                 .is_on_request = row.flag("on_request")};
        if (row.has_field("known")) {
          adaptation.known = row.version_range("known");
        }
        if (embedded_file(fmt::format("src/hook/_oldflame_{}.py", adaptation.name)).empty()) {
          row.reject(fmt::format("oldflame has no adaptation named '{}'", adaptation.name));
        }
        rows.push_back(std::move(adaptation));
      });
    });
    return rows;
  });
}

} // namespace oldflame

#include "python/project_toml.hpp"
#include "python/uv_pins.hpp"

#include <gmock/gmock.h>

namespace oldflame::test {
namespace {

UvPins
torch_pins()
{
  return {.overrides = {"torch"}, .constraints = {"numpy<2"}, .wheels = {{"torch", "w/torch.whl"}}};
}

// The same settings in each layout that TOML has for them.
Strings
layouts_of_settings()
{
  return {
    R"([tool.uv]
constraint-dependencies = [ # mine
  "a<2",
]
[tool.uv.sources]
Torch = [
  { index = "gpu" },
]
lib = { path = "ünï" }
)",
    R"([tool.uv]
sources = { lib = { path = "ünï" }, Torch = { index = "gpu" } } # both
constraint-dependencies = ["a<2"]
)",
    R"([tool]
uv = { sources = { lib.path = 'ünï', Torch.index = "gpu" }, constraint-dependencies = [
  "a<2"] }
)",
    R"(tool.uv.sources.lib.path = "ünï"
tool.uv.sources.Torch.index = "gpu"
tool."uv".constraint-dependencies = ["a<2"]
[project]
description = """
[tool.uv]
"""
)",
    R"([[tool.uv.sources.Torch]]
index = "gpu"
  [ tool . "uv" ]  # spaced
  constraint-dependencies = ["a<2"]
[tool.uv.sources.lib]
path = "ünï"
)"};
}

TEST(UvPinning, EveryLayoutMeansTheSameAfterwards)
{
  const toml::table expected = or_throw(parse_project(R"(
override-dependencies = ["torch"]
constraint-dependencies = ["numpy<2", "a<2"]
sources = { lib = { path = "ünï" }, torch = { path = "w/torch.whl" } })"));
  for (const std::string& layout : layouts_of_settings()) {
    for (const std::string& text :
         {layout, "\xef\xbb\xbf" + replace_all(layout, "\n", "\r\n"), std::string(trim(layout))}) {
      const auto pinned = with_uv_pins(text, torch_pins());
      ASSERT_TRUE(pinned) << text;
      EXPECT_TRUE(*or_throw(parse_project(*pinned))["tool"]["uv"].as_table() == expected)
        << *pinned;
      EXPECT_EQ(with_uv_pins(*pinned, torch_pins()).value_or(""), *pinned);
      EXPECT_TRUE(or_throw(parse_project(without_uv_pins(*pinned)))
                  == or_throw(parse_project(text)))
        << *pinned;
      EXPECT_EQ(uv_pins_in(*pinned).wheels, torch_pins().wheels);
    }
  }
}

TEST(UvPinning, ASourceAddedSinceKeepsItsTable)
{
  const std::string pinned = or_throw(with_uv_pins("[project]\nname = 'a'\n", torch_pins()));
  EXPECT_EQ(without_uv_pins(pinned), "[project]\nname = 'a'\n");
  EXPECT_EQ(without_uv_pins(pinned + "lib = { path = 'lib' }\n"),
            "[project]\nname = 'a'\n[tool.uv.sources]\nlib = { path = 'lib' }\n");
}

TEST(UvPinning, ThoseOfEarlierReleasesAreRead)
{
  const std::string released = R"([project]
[tool.uv] # oldflame
override-dependencies = [ # oldflame
  "torch @ file:///${PROJECT_ROOT}/w/torch.whl", # oldflame
] # oldflame
constraint-dependencies = [ # oldflame
  "numpy<2", # oldflame
] # oldflame
)";
  EXPECT_EQ(or_throw(with_uv_pins(released, uv_pins_in(released))),
            or_throw(with_uv_pins("[project]\n", torch_pins())));
}

} // namespace
} // namespace oldflame::test

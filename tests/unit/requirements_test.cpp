#include "base/files.hpp"
#include "base/url.hpp"
#include "installer/origins.hpp"
#include "installer/pip_guard.hpp"
#include "python/requirement_list.hpp"
#include "support/binaries.hpp"

#include <gmock/gmock.h>

namespace oldflame::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Lists : public testing::Test
{
protected:
  void
  put(std::string_view file, std::string_view text = "")
  {
    ASSERT_TRUE(write_file(m_root / file, text));
  }

  std::string
  url(std::string_view file) const
  {
    return file_url(absolute_path(m_root / file));
  }

  RequirementList
  read(std::string_view text, std::string_view file = "list.txt")
  {
    put(file, text);
    RequirementList list;
    const auto outcome = list.add_file(m_root / file);
    m_fault = outcome ? "" : outcome.error().message;
    return list;
  }

  ScratchFolder m_root;
  std::string m_fault;
};

TEST_F(Lists, EveryFormOfARequirementGetsOneSpelling)
{
  put("my wheels/Mine-1.0-py3-none-any.whl");
  put("lib/setup.py");
  put("old.zip");
  const std::string wheel = url("my wheels/Mine-1.0-py3-none-any.whl");
  const std::vector<std::pair<std::string, std::string>> forms = {
    {"Foo_Bar [ a, b ] ( >= 1 , <2 )", "foo-bar[a,b]>=1,<2"},
    {"lib", "lib"},
    {"foo;os_name=='a -b'", "foo ; os_name=='a -b'"},
    {"foo==1 --index-url https://example.invalid/whl/cu118", "foo==1"},
    {"./my wheels/Mine-1.0-py3-none-any.whl[x]; os_name == 'nt'",
     "mine[x] @ " + wheel + " ; os_name == 'nt'"},
    {"file:my%20wheels/Mine-1.0-py3-none-any.whl", "mine @ " + wheel},
    {"other @ ./lib", "other @ " + url("lib")},
    {"./lib", url("lib")},
    {"./lib[x]", to_text(m_root / "lib") + "[x]"},
    {"old.zip", url("old.zip")},
    {"-e lib[x]", "-e " + url("lib") + "[x]"},
    {"--editable=\"./lib\"", "-e " + url("lib")},
    {"--edit lib ; os_name == \"nt\"", "-e " + url("lib") + " ; os_name == \"nt\""},
    {"https://example.invalid/a;b/torch-2.1.0%2Bcu121-cp311-cp311-win_amd64.whl",
     "torch @ https://example.invalid/a;b/torch-2.1.0%2Bcu121-cp311-cp311-win_amd64.whl"},
    {"git+https://example.invalid/a.git@v1#egg=A[x]&subdirectory=s",
     "a[x] @ git+https://example.invalid/a.git@v1#egg=A&subdirectory=s"},
    {"-e git+ssh://git@example.invalid/a.git#egg=a[x]",
     "-e git+ssh://git@example.invalid/a.git#egg=a[x]"}};
  for (const auto& [typed, spelt] : forms) {
    const RequirementList list = read(typed);
    EXPECT_THAT(list.requirements, ElementsAre(spelt)) << typed << m_fault;
    EXPECT_THAT(list.options, IsEmpty());
    EXPECT_EQ(Listed::parse(spelt).line(), spelt);
  }
}

TEST_F(Lists, OptionsAreOneToALine)
{
  put("wheels/x");
  const RequirementList list =
    read("--prefer-binary -f wheels --pre\n-f gone\n"
         "-i https://a.invalid/simple\n--index=https://b.invalid/simple\n"
         "-ihttps://c.invalid/whl/cu121\n--require-hashes");
  EXPECT_THAT(list.options,
              ElementsAre("--prefer-binary",
                          "--find-links " + url("wheels"),
                          "--pre",
                          "--index-url https://b.invalid/simple",
                          "--extra-index-url https://c.invalid/whl/cu121"));
  EXPECT_TRUE(list.requires_hashes);
}

TEST_F(Lists, HashesInEverySpelling)
{
  put("a-1-py3-none-any.whl");
  put("b.tar.gz");
  RequirementList list = read("torch==2 --hash sha256:AA \\\n\t--hash='sha256:bb'\n"
                              "./a-1-py3-none-any.whl\t--hash=sha256:cc\nb.tar.gz --has=sha512:dd");
  list.take({"torch"}, {});
  EXPECT_THAT(list.hashes["torch"], ElementsAre("--hash=sha256:aa", "--hash=sha256:bb"));
  EXPECT_THAT(list.hashes["a"], ElementsAre("--hash=sha256:cc"));
  EXPECT_THAT(list.hashes[url("b.tar.gz")], ElementsAre("--hash=sha512:dd"));
}

TEST_F(Lists, AnOddLineHidesNoOther)
{
  for (const char* odd : {"what is this",
                          "./gone",
                          "--frobnicate",
                          "-r gone.txt",
                          "-r list.txt",
                          "-f",
                          "x --hash=no"}) {
    const auto pins = read(fmt::format("{}\ntorch==2.1.2\n", odd)).take({"torch"}, {});
    EXPECT_THAT(m_fault, HasSubstr("list.txt: line 1: ")) << odd;
    ASSERT_EQ(pins.size(), 1U) << odd;
    EXPECT_EQ(pins[0].specifier, "==2.1.2");
  }
}

TEST_F(Lists, AFileForAnotherSystemNeedNotExist)
{
  const RequirementList list = read("./gone-1-py3-none-win_amd64.whl; os_name == 'nt'\nhere");
  EXPECT_EQ(m_fault, "");
  EXPECT_THAT(list.narrowed_to({{"os_name", "posix"}}).requirements, ElementsAre("here"));
}

TEST_F(Lists, PoetrysDependencies)
{
  const RequirementList list = read(R"(
[tool.poetry.dependencies]
python = "^3.8"
a = "^1.2.3"
b = "^0.0.3"
c = "~1.2.3"
d = "*"
e = "1.2.*"
f = { version = ">= 1, < 2 || ^3", extras = ["x"], python = "^3.9", platform = "linux" }
g = { version = "1", optional = true }
h = { git = "git@example.invalid:me/h.git", tag = "v1" }
i = [{ version = "1", python = "<3.8.2" }, { version = "~2", markers = "os_name == 'nt'" }]
j = { version = "1", source = "own" }
[tool.poetry.group.dev.dependencies]
pytest = "*"
[[tool.poetry.source]]
name = "own"
url = "https://example.invalid/simple"
priority = "explicit"
)",
                                    "pyproject.toml");
  EXPECT_EQ(m_fault, "");
  EXPECT_THAT(list.requirements,
              ElementsAre("a>=1.2.3,<2",
                          "b>=0.0.3,<0.0.4",
                          "c>=1.2.3,<1.3",
                          "d",
                          "e==1.2.*",
                          "f[x]>=3,<4 ; (python_version >= '3.9' and python_version < '4') and "
                          "(sys_platform == 'linux')",
                          "h @ git+ssh://git@example.invalid/me/h.git@v1",
                          "i==1 ; python_full_version < '3.8.2'",
                          "i>=2,<3 ; os_name == 'nt'",
                          "j==1"));
  EXPECT_THAT(list.from_named_index, ElementsAre("j"));
  EXPECT_FALSE(list.has_ranked_index);
}

TEST_F(Lists, UvsSourcesAndTheWorkspaceAround)
{
  put("pyproject.toml", R"(
[tool.uv]
workspace.members = ["parts/*"]
override-dependencies = ["torch==2.1.2"]
constraint-dependencies = ["numpy<2"]
sources = { Near_By = { path = "vendor/near" }, member = { workspace = true }, torch = { index = "gpu" } }
index = [{ name = "gpu", url = "https://example.invalid/whl/cu128" }]
)");
  put("parts/one/pyproject.toml", "[project]\nname = 'Member'");
  RequirementList list = read(R"(
[project]
name = "app"
dependencies = ["torch>=2.4", "near-by[x]>=1", "member", "app[more]"]
optional-dependencies = { more = ["far"], dev = ["pytest"] }
[tool.uv.sources]
far = [{ git = "https://example.invalid/far", rev = "1a", subdirectory = "py", marker = "os_name == 'nt'" }]
)",
                              "parts/app/pyproject.toml");
  EXPECT_EQ(m_fault, "");
  const auto pins = list.take({"torch"}, {});
  ASSERT_EQ(pins.size(), 1U);
  EXPECT_EQ(pins[0].specifier, "==2.1.2");
  EXPECT_THAT(
    list.requirements,
    ElementsAre("near-by[x] @ " + url("vendor/near"),
                "-e " + url("parts/one"),
                "far @ git+https://example.invalid/far@1a#subdirectory=py ; os_name == 'nt'",
                "far"));
  EXPECT_THAT(list.constraints, ElementsAre("numpy<2"));
  EXPECT_THAT(list.from_named_index, IsEmpty());
  EXPECT_FALSE(list.has_ranked_index);
}

TEST_F(Lists, DependenciesThatAreNotInTheFile)
{
  const std::string dynamic = "[project]\nname = 'app'\ndynamic = ['dependencies']\n";
  put("needs.txt", "tqdm # for bars\n");
  EXPECT_THAT(
    read(dynamic + "[tool.setuptools.dynamic]\ndependencies.file = 'needs.txt'", "pyproject.toml")
      .requirements,
    ElementsAre("tqdm"));
  EXPECT_THAT(read(dynamic, "pyproject.toml").uninstalled_projects, testing::SizeIs(1));
  read("[tool.ruff]\n", "pyproject.toml");
  EXPECT_THAT(m_fault, HasSubstr("it lists no packages"));
}

TEST(Origins, AReportedAddressGetsItsLoginBack)
{
  const std::vector<Listed> known = {
    Listed::parse("git+https://me:pw@example.invalid/a.git@main#subdirectory=one"),
    Listed::parse("git+https://me:other@example.invalid/a.git@main")};
  const std::string reported = "git+https://me:****@example.invalid/a.git@1a2b";
  const Listed* behind = requirement_behind("a", reported, known);
  ASSERT_EQ(behind, &known[1]);
  EXPECT_EQ(exactly("a", reported, *behind).line(),
            "a @ git+https://me:other@example.invalid/a.git@1a2b");
  EXPECT_EQ(requirement_behind("b", "https://example.invalid/b.zip", known), nullptr);
}

TEST(Secrets, TokensInAQueryAreHidden)
{
  EXPECT_EQ(
    without_passwords("https://me:pw@h/a.whl?private_token=s3&x=1&X-Amz-Signature=s4#sha256=0"),
    "https://me:****@h/a.whl?private_token=****&x=1&X-Amz-Signature=****#sha256=0");
}

TEST(PipSettings, TheLineOfEarlierReleasesIsTakenOut)
{
  const std::string own = "    file:///my%20env/oldflame-constraints.txt\n";
  for (const auto& [saved, rest] : std::vector<std::pair<std::string, std::string>>{
         {"[install]\nconstraint =\n" + own, "[install]\n"},
         {"[install]\nconstraint = a.txt\n" + own + "pre = 1\n",
          "[install]\nconstraint = a.txt\npre = 1\n"},
         {"[install]\nconstraint =\n" + own + "    a.txt\n",
          "[install]\nconstraint =\n    a.txt\n"},
         {"[install]\nconstraint =\n" + own + "    timeout = 9\n",
          "[install]\n    timeout = 9\n"}}) {
    EXPECT_EQ(without_constraint_setting(saved), rest);
  }
  const std::string by_hand = "[install]\nconstraint = /env/oldflame-constraints.txt\n";
  EXPECT_EQ(without_constraint_setting(by_hand), by_hand);
}

} // namespace
} // namespace oldflame::test

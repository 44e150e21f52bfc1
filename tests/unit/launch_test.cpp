#include "apply/launch_changes.hpp"
#include "base/process.hpp"
#include "journal/journal.hpp"
#include "machine/launch_state.hpp"
#include "machine/python.hpp"
#include "support/binaries.hpp"

#include <gmock/gmock.h>

#include <random>

namespace oldflame::test {
namespace {

class Launchers : public testing::Test
{
protected:
  void
  put(const std::string& file, std::string_view text = "")
  {
    ASSERT_TRUE(write_file(m_root / file, text));
  }

  void
  put_venv(const std::string& folder)
  {
    put(folder + "/pyvenv.cfg");
    put(folder + "/bin/" + to_text(executable_name("python")));
  }

  void
  put_webui()
  {
    put("w/launch.py");
    put("w/webui.py");
    put_venv("w/venv");
    put_venv("my envs/sd");
  }

  void
  put_portable()
  {
    put("p/ComfyUI/main.py");
    put("p/ComfyUI/comfy/sd.py");
    put("p/python_embeded/" + to_text(executable_name("python")));
  }

  // The environment of the application in "w" when `script` has that text, or the error.
  std::string
  environment_with(const std::string& script, std::string_view text)
  {
    put("w/" + script, text);
    const auto found = find_applications(m_root / "w");
    if (!found) {
      return found.error().message;
    }
    return to_portable_text(found->at(0).environment.lexically_relative(m_root / ""));
  }

  Application
  at(std::string_view folder)
  {
    return or_throw(find_applications(m_root / folder)).at(0);
  }

  LaunchChanges
  plan(std::string_view folder, const std::vector<SetLaunch>& settings)
  {
    return or_throw(plan_launch_changes(at(folder), at(folder).environment, settings));
  }

  // The script as it would be after the settings.
  std::string
  edited(const std::string& script, std::string_view text, const std::vector<SetLaunch>& settings)
  {
    put(script, text);
    const LaunchChanges changes = plan(script.substr(0, 1), settings);
    EXPECT_THAT(changes.by_hand, testing::IsEmpty());
    const auto found = changes.edited.find(absolute_path(m_root / script));
    return found == changes.edited.end() ? "unchanged" : found->second.saved();
  }

  ScratchFolder m_root;
};

TEST_F(Launchers, ShellSettingsMeanWhatTheyMeanToBash)
{
  put_webui();
  put("w/more.sh", "venv_dir='../my envs/sd'\n");
  for (const char* text : {
         R"(venv_dir="../my envs/sd"  # it's "moved")",
         R"(export venv_dir=../my\ envs/sd; other=1)",
         "base='../my envs'\n  venv_dir=\"${base}/sd\"\n#venv_dir=venv",
         "base='../my envs'\nvenv_dir=$base\nvenv_dir+=/sd",
         R"(venv_dir="${OLDFLAME_NO_SUCH:-../my envs}/sd")",
         R"(: "${venv_dir:=../my envs/sd}")",
         R"(venv_dir="$PWD/../my envs/sd")",
         R"x(venv_dir="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/my envs/sd")x",
         "venv_dir=\"`pwd`/../my envs/\\\nsd\"",
         ("if [ -d nowhere ]; then\n venv_dir=a\nelif [[ -f webui.py ]]\nthen . ./more.sh\n"
          "else venv_dir=b; fi"),
         "[ -z \"$venv_dir\" ] && source more.sh || venv_dir=\"../my envs/sd\"",
         "[ -d nowhere ] || venv_dir='../my envs/sd'",
         "export COMMANDLINE_ARGS=\"--a\nvenv_dir=x\"\nvenv_dir='../my envs/sd'",
         "venv_dir='../my envs/sd'\ncat >/dev/null <<END\nvenv_dir=it's\nEND\nVENV_DIR=x",
         "now=$(date)\nfor a in 1; do b=$a; done\nf() { c=1; }\nvenv_dir='../my envs/sd'",
         "case a in a) b=1;; *) b=2;; esac\nvenv_dir='../my envs/sd'\nreturn\nvenv_dir=x",
       }) {
    EXPECT_EQ(environment_with("webui-user.sh", text), "my envs/sd") << text;
    if (host_os() != Os::windows) {
      const Command bash = {.program = find_programs("bash").at(0),
                            .arguments = {"-c", R"(. ./webui-user.sh; cd "$venv_dir" && pwd -P)"},
                            .folder = m_root / "w"};
      EXPECT_EQ(or_throw(run(bash)).out, to_text(real_path(m_root / "my envs/sd")) + "\n") << text;
    }
  }
  EXPECT_EQ(environment_with("webui-user.sh", "venv_dir=x\nunset venv_dir"), "w/venv");
  EXPECT_EQ(environment_with("webui-user.sh", "venv_dir=-\npython_cmd='../my envs/sd/bin/python'"),
            "my envs/sd");
}

TEST_F(Launchers, BatchSettingsAreFollowedWithTheirVariables)
{
  put_webui();
  put("w/more.bat", "set VENV_DIR=..\\my envs\\sd\r\n");
  for (const char* text : {
         ("@echo off\nset VENV_DIR=\n@REM set A=x\nset A1111_HOME=../my envs\n"
          "set VENV_DIR=%A1111_HOME%/sd\nset COMMANDLINE_ARGS=%COMMANDLINE_ARGS% ^\n --a\n"
          "call webui.bat\nset VENV_DIR=late"),
         R"(SET "venv_dir=%~dp0..\my envs\sd" & rem moved & set VENV_DIR=x)",
         "set VENV_DIR=\"%CD%\\..\\my envs\\sd\"  \n:: set VENV_DIR=x",
         R"(if not defined VENV_DIR (set "VENV_DIR=%~dp0%..\my envs\sd"))",
         "if exist nowhere (\n set VENV_DIR=a\n) else (\n call more.bat\n)",
         "if /i \"a\"==\"A\" if not exist webui.py (set VENV_DIR=a) else call more >nul 2>&1",
         "goto mine\nset VENV_DIR=a\n:mine\ncall :sub\ncall webui\n:sub\ncall more.bat\nexit /b",
         ("setlocal EnableDelayedExpansion\nif exist webui.py (\nset B=..\\my envs\n"
          "set VENV_DIR=!B!%B%\\sd\n)"),
         "git pull\nif errorlevel 1 exit /b\nset /p X=Ready?\nset VENV_DIR=..\\my^ envs\\sd",
         "set VENV_DIR=-\nset PYTHON=\"..\\my envs\\sd\\bin\\python.exe\"",
       }) {
    EXPECT_EQ(environment_with("webui-user.bat", replace_all(text, "\n", "\r\n")), "my envs/sd")
      << text;
  }
  put("w/webui-user.bat", "set VENV_DIR=venv\r\ncall webui.bat\r\n");
  EXPECT_EQ(environment_with("webui.settings.bat", "call more.bat"), "my envs/sd");
}

TEST_F(Launchers, WhatCannotBeToldIsAnErrorThatNamesTheLine)
{
  put_webui();
  for (const auto& [script, text] : std::vector<std::pair<std::string, std::string>>{
         {"webui-user.sh", "\nbase=$(cat place)\nvenv_dir=$base/venv"},
         {"webui-user.sh", "if nvidia-smi; then\nvenv_dir=venv\nfi"},
         {"webui-user.sh", "\nvenv_dir=\"venv\n"},
         {"webui-user.sh", "\nvenv_dir=${PWD//w/x}"},
         {"webui-user.sh", "\nvenv_dir=gone"},
         {"webui-user.sh", "\n. ./webui-user.sh"},
         {"webui-user.bat", "\nset /p VENV_DIR=Which?"},
         {"webui-user.bat", "\nfor /f %%a in ('type place') do set VENV_DIR=%%a"},
         {"webui-user.bat", "if %errorlevel%==1 goto b\nset VENV_DIR=venv\n:b"},
         {"webui-user.bat", "\nset VENV_DIR=venv :: no comment to cmd.exe"}}) {
    const std::string where = fmt::format("line 2 of {}", absolute_path(m_root / "w" / script));
    EXPECT_THAT(environment_with(script, text), testing::HasSubstr(where)) << text;
    EXPECT_EQ(at("w/venv").program, "Stable Diffusion WebUI") << text;
    ASSERT_TRUE(remove_entry(m_root / "w" / script));
  }
}

TEST_F(Launchers, NoScriptHangsOrCrashesItsReader)
{
  const auto pieces =
    split("if ,then ,else ,fi,(,),{ ,},\",',`,$,${a,$(,%,%a%,!,^,\\,\n,\n,;,&,|,<<,>"
          ",set a=,a=,goto a,:a,call :a,for ,do , ,[ ,function ,exist ,python main.py",
          ',');
  std::mt19937 random(1); // NOLINT: the same cases each time
  for (int round = 0; round < 600; ++round) {
    const Path script = m_root / (round % 2 == 0 ? "a.sh" : "a.bat");
    std::string text;
    for (int count = 0; count < 24; ++count) {
      text += pieces[random() % pieces.size()];
    }
    if (round < 2) {
      ASSERT_TRUE(write_file(script, ""));
    }
    ScriptText lines;
    for (const auto line : split(text, '\n')) {
      lines.lines.emplace_back(line);
    }
    const auto read = catching([&] {
      follow_scripts({script}, {m_root / "main.py"}, {{script, lines}});
    });
    EXPECT_TRUE(read || contains(read.error().message, "line ")) << text;
  }
}

TEST_F(Launchers, APortablePythonGetsItsLaunchersFlags)
{
  put_portable();
  put_venv("plain");
  const auto first_argument = [&](std::string_view folder) {
    return python_command(at(folder).python, {"-c"}).arguments.front();
  };
  EXPECT_EQ(first_argument("p"), "-s");
  EXPECT_EQ(first_argument("plain"), "-c");
  put("p/run.bat", R"(python_embeded\python.exe ComfyUI\main.py)");
  EXPECT_EQ(first_argument("p"), "-c");
  put("p/run.bat", R"(python_embeded\python.exe -X utf8=1 -I ComfyUI\main.py)");
  EXPECT_EQ(first_argument("p"), "-s");
  EXPECT_TRUE(python_command(at("p").python, {}).environment.contains("PYTHONPATH"));
  put("p/run.bat", R"("%~dp0..\plain\bin\python.exe" ComfyUI\main.py)");
  EXPECT_EQ(at("p").environment, absolute_path(m_root / "plain"));
}

TEST_F(Launchers, AFlagGoesIntoEachStartAndTheRestStaysByteForByte)
{
  put_portable();
  const std::string start = R"(.\python_embeded\python.exe -s ComfyUI\main.py)";
  const std::vector<SetLaunch> flag = {{"--disable-cuda-malloc"}};
  put("p/run_cpu.bat", start + " --cpu");
  EXPECT_EQ(
    edited("p/run.bat", "rem \x8f\xe0 " + start + "\r\n" + start + " --a >log\r\npause", flag),
    "rem \x8f\xe0 " + start + "\r\n" + start + " --disable-cuda-malloc --a >log\r\npause");
  EXPECT_EQ(plan("p", flag).edited.size(), 1U);
  EXPECT_THAT(plan("p", flag).proposal,
              testing::ElementsAre(fmt::format("Add --disable-cuda-malloc to line 2 of {}.",
                                               absolute_path(m_root / "p/run.bat"))));
  EXPECT_EQ(edited("p/run.bat", "\xef\xbb\xbf" + start + " ^\n --cuda-malloc --b\n", flag),
            "\xef\xbb\xbf" + start + " --disable-cuda-malloc ^\n --b\n");
  EXPECT_EQ(edited("p/run.bat", "set F=--disable-cuda-malloc\n" + start + " %F%", flag),
            "unchanged");
  const auto wide = [](const std::string& text) {
    return ScriptText{Encoding::utf16_little, "\xff\xfe", {text}}.saved();
  };
  EXPECT_EQ(edited("p/run.bat", wide(start + "\r\n"), flag),
            wide(start + " --disable-cuda-malloc\r\n"));
}

TEST_F(Launchers, SettingsGetALineOfTheirOwn)
{
  put_webui();
  const std::vector<SetLaunch> flags = {{"--precision", "full"}, {"--xformers", "-"}};
  EXPECT_EQ(edited("w/webui-user.bat",
                   "set COMMANDLINE_ARGS=--xformers --precision half --api\r\ncall webui.bat",
                   flags),
            "set COMMANDLINE_ARGS=--api\r\n"
            "set COMMANDLINE_ARGS=%COMMANDLINE_ARGS% --precision full\r\ncall webui.bat");
  EXPECT_EQ(edited("w/webui.settings.bat", "set COMMANDLINE_ARGS=", {{"--no-half"}}),
            "set COMMANDLINE_ARGS=\r\nset COMMANDLINE_ARGS=%COMMANDLINE_ARGS% --no-half\r\n");
  ASSERT_TRUE(remove_entry(m_root / "w/webui-user.bat"));
  ASSERT_TRUE(remove_entry(m_root / "w/webui.settings.bat"));
  EXPECT_EQ(edited("w/webui-user.sh", "export COMMANDLINE_ARGS='--xformers' # mine", flags),
            "export COMMANDLINE_ARGS='' # mine\n"
            "export COMMANDLINE_ARGS=\"$COMMANDLINE_ARGS --precision full\"\n");
}

TEST_F(Launchers, AVariableIsLeftToTheHookUnlessAScriptIsInTheWay)
{
  put_webui();
  EXPECT_EQ(edited("w/webui-user.sh", "export B=0\n", {{"A", "1"}}), "unchanged");
  EXPECT_EQ(plan("w", {{"A", "1"}}).hook_variables.at("A"), "1");
  EXPECT_EQ(edited("w/webui-user.sh", "export A=0\n", {{"A", "1"}}), "export A=0\nexport A=1\n");
  EXPECT_EQ(edited("w/webui-user.sh", "", {{"PYTHONUTF8", "1"}}), "export PYTHONUTF8=1\n");
  EXPECT_THAT(plan("my envs/sd", {{"A", "1"}}).by_hand, testing::IsEmpty());
  EXPECT_EQ(plan("my envs/sd", {{"LD_PRELOAD", "a"}}).by_hand.size(), 1U);
  EXPECT_EQ(plan("w", {{"--name", "a&b"}}).by_hand.size(), 1U);
}

TEST_F(Launchers, WhereNoFileHasTheFlagsTheUserIsToldWhere)
{
  put("i/standalone-env/a");
  put("i/ComfyUI/main.py");
  put("i/ComfyUI/comfy/a");
  put("i/ComfyUI/start.bat", "python main.py");
  put_venv("i/ComfyUI/.venv");
  const LaunchChanges changes = plan("i", {{"--lowvram"}});
  EXPECT_THAT(changes.edited, testing::IsEmpty());
  EXPECT_THAT(changes.by_hand.at(0).text, testing::HasSubstr("Add --lowvram in Comfy Desktop"));
  EXPECT_FALSE(read_launch_state(at("i"), {}).is_known);
}

TEST_F(Launchers, AnEditIsUndoneWithTheRepair)
{
  put_portable();
  const std::string text = R"(python_embeded\python.exe -s ComfyUI\main.py)";
  put("p/run.bat", text);
  const auto holds = [&] { return read_launch_state(at("p"), {}).holds("--lowvram", ""); };
  const LaunchChanges changes = plan("p", {{"--lowvram"}});
  Progress silent;
  LockedEnvironment environment = or_throw(LockedEnvironment::lock(at("p").environment, silent));
  Transaction transaction(environment, ChangeKind::retarget, {});
  EXPECT_FALSE(holds());
  or_throw(apply_launch_changes(changes, environment, transaction));
  or_throw(transaction.commit());
  EXPECT_TRUE(holds());
  EXPECT_FALSE(apply_launch_changes(changes, environment, transaction)); // the plan is out of date
  or_throw(undo_replacements(environment));
  EXPECT_EQ(or_throw(read_file(m_root / "p/run.bat")), text);
}

} // namespace
} // namespace oldflame::test

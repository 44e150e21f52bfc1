#include "compile/script.hpp"

#include "base/quoting.hpp"
#include "compile/compiler.hpp"
#include "compile/packages.hpp"

namespace oldflame {
namespace {

bool
is_ascii(std::string_view text)
{
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

// In a batch file, between quotation marks and with delayed expansion off, only % is special.
std::string
for_batch(std::string_view text)
{
  return replace_all(text, "%", "%%");
}

// PowerShell also ends such a string at a typographic quotation mark.
std::string
for_powershell(std::string_view text)
{
  std::string quoted(text);
  for (const std::string mark : {"'", "\u2018", "\u2019", "\u201a", "\u201b"}) {
    quoted = replace_all(quoted, mark, fmt::format("{0}{0}", mark));
  }
  return "'" + quoted + "'";
}

std::string
assignment(const Variable& variable, Shell shell, Os os)
{
  const std::string& name = variable.name;
  const char separator = os == Os::windows ? ';' : ':';
  switch (shell) {
  case Shell::cmd:
    return fmt::format("set \"{}={}{}\"",
                       name,
                       for_batch(variable.value),
                       variable.prepends ? fmt::format(";%{}%", name) : "");
  case Shell::powershell:
    return fmt::format("$env:{} = {}{}",
                       name,
                       for_powershell(variable.value),
                       variable.prepends ? fmt::format(" + '{}' + $env:{}", separator, name) : "");
  case Shell::sh:
    break;
  }
  return fmt::format("export {}={}{}",
                     name,
                     shell_command(Os::gnu_linux, {variable.value}),
                     variable.prepends ? fmt::format("\"${{{0}:+{1}${0}}}\"", name, separator)
                                       : "");
}

Strings
entering_msvc(const HostCompiler& compiler, Shell shell)
{
  const std::string arguments = join(vcvars_arguments(compiler), " ");
  if (shell == Shell::cmd) {
    return {fmt::format("call \"{}\" {}",
                        for_batch(for_batch(to_text(compiler.path))),
                        arguments)}; // `call` expands twice
  }
  return {
    fmt::format("$env:OLDFLAME_VCVARS = '\"' + {} + '\"'", for_powershell(to_text(compiler.path))),
    fmt::format("cmd /d /c 'call %OLDFLAME_VCVARS% {} >nul && set' | ForEach-Object {{", arguments),
    "  if ($_ -match '^([^=]+)=(.*)') { [Environment]::SetEnvironmentVariable($Matches[1], "
    "$Matches[2]) }",
    "}"};
}

// No text of the user's goes into these, since a line break in it would end the comment.
Strings
remarks(const BuildJob& job)
{
  const Os os = job.machine.os;
  Strings pip = {"python", "-m", "pip", "install"};
  append(pip, build_packages(job));
  Strings lines = {fmt::format("The environment to build {}, for compute capability {}.",
                               job.route.candidate.title(),
                               job.arch_list())};
  if (!job.parts.compiler) {
    lines.push_back(fmt::format("{} {}.",
                                os == Os::windows
                                  ? "First run vcvarsall.bat x64 -vcvars_ver=N, for a toolset"
                                  : "Set CC, CXX and CUDAHOSTCXX to a GCC",
                                job.compilers().text()));
  }
  if (job.is_here() && !job.parts.missing.empty()) {
    lines.emplace_back("Some parts are not here yet. Run oldflame build --fetch-only with the same "
                       "options, then print this again.");
  } else if (!job.parts.cuda) {
    lines.emplace_back(
      "The toolkit was not looked for or not found, so its folder here is an assumption.");
  }
  lines.push_back(fmt::format("With Python {}, in a recursive clone of tag {}:",
                              describe(job.route.candidate.pythons),
                              job.source().tag));
  for (const SourceFix* fix : job.fixes()) {
    lines.push_back(fmt::format("  Edit {}. {}", fix->file, fix->why));
    for (const auto& [verb, text] : {std::pair("Replace", &fix->find), {"with", &fix->replace}}) {
      lines.push_back(fmt::format("    {}", verb));
      for (const auto line : split(*text, '\n')) {
        lines.push_back(fmt::format("      {}", line));
      }
    }
  }
  lines.push_back("  " + shell_command(os, pip));
  lines.push_back("  python " + join(packages_of(job).front().arguments_for("dist"), " "));
  return lines;
}

} // namespace

Result<std::string>
environment_script(const BuildJob& job, Shell shell)
{
  Strings body;
  if (job.machine.os == Os::windows && job.parts.compiler && !job.parts.compiler->path.empty()
      && shell != Shell::sh) {
    body = entering_msvc(*job.parts.compiler, shell);
  }
  const std::string remark_mark = shell == Shell::cmd ? "rem " : "# ";
  for (const Variable& variable : build_variables(job)) {
    if (variable.shown_value() != variable.value) {
      body.push_back(
        fmt::format("{}Set {} yourself: its value holds a secret, so it is not printed.",
                    remark_mark,
                    variable.name));
      continue;
    }
    if (shell == Shell::cmd && variable.value.find_first_of("\"\r\n") != std::string::npos) {
      return bad_input(
        "a batch file cannot hold the quotation mark or line break in the value of {}",
        variable.name);
    }
    body.push_back(assignment(variable, shell, job.machine.os));
  }
  const bool needs_utf8 = !is_ascii(join(body, ""));
  Strings lines;
  if (shell == Shell::cmd) {
    lines = {"@echo off"};
    if (needs_utf8) {
      lines.emplace_back("chcp 65001 >nul");
    }
  }
  for (const std::string& remark : remarks(job)) {
    lines.push_back(remark_mark + remark);
  }
  append(lines, body);
  // Without the mark, Windows PowerShell reads a file in the ANSI code page.
  const std::string_view ending = shell == Shell::cmd ? "\r\n" : "\n";
  return (shell == Shell::powershell && needs_utf8 ? "\xef\xbb\xbf" : "") + join(lines, ending)
         + std::string(ending);
}

} // namespace oldflame

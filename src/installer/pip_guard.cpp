#include "installer/pip_guard.hpp"

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"
#include "base/url.hpp"
#include "python/requirements.hpp"

namespace oldflame {
namespace {

// Python runs a line of a .pth file that starts with "import". This one loads nothing unless the
// command has the word "install", which a Python before 3.8 cannot tell yet. It leaves no bytecode.
constexpr auto k_guard_pth = R"(# Makes `pip install` keep to {file} in this environment. Format 1.
# To run pip without it, set {variable}=0. To be rid of it, delete this file.
import os, sys; "install" in getattr(sys, "argv", ["install"]) and os.environ.get("{variable}") != "0" and exec(")"
                             R"(before = sys.dont_write_bytecode\n)"
                             R"(sys.dont_write_bytecode = True\n)"
                             R"(try: import _oldflame_pip\n)"
                             R"(except Exception: pass\n)"
                             R"(sys.dont_write_bytecode = before", {{"sys": sys}}))"
                             "\n";

// The address is on a line of its own, which continues "constraint =" and whatever that names.
std::vector<std::string_view>
find_constraint_setting(std::string_view settings)
{
  static const Pattern k_setting(
    R"((?m)^(constraint *= *\r?\n)?[ \t]+(file:\S*/oldflame-constraints\.txt)\r?(?:\n|\z)([ \t]+\S.*)?)");
  return k_setting.find(settings);
}

bool
is_indented_setting(std::string_view line)
{
  static const Pattern k_key(R"(^\s+[\w-]+\s*(?:=|:\s))");
  return k_key.is_in(line);
}

} // namespace

std::map<std::string, std::string>
pip_guard_files()
{
  return {{"oldflame-pip.pth",
           fmt::format(fmt::runtime(k_guard_pth),
                       fmt::arg("file", k_constraints_name),
                       fmt::arg("variable", k_guard_variable))},
          {"_oldflame_pip.py", std::string(embedded_file("src/installer/_oldflame_pip.py"))}};
}

std::string
without_reason(std::string_view line)
{
  return std::string(trim(line.substr(0, line.find(" #"))));
}

Result<Strings>
standing_constraints(const Interpreter& python)
{
  const Path file = python.prefix / k_constraints_name;
  TRY_ASSIGN(const std::string text, exists_at(file) ? read_file(file) : "");
  const auto installed = installed_packages(python.prefix, python.site_packages);
  Strings standing;
  for (const auto line : lines(text)) {
    const auto held = Requirement::parse(without_reason(line));
    const InstalledPackage* package = held ? find_package(installed, held->name) : nullptr;
    if (package != nullptr && !held->allows(package->version)) {
      if (held->name == "torch") {
        return Strings();
      }
    } else if (held && !held->url.empty()) { // a kept wheel, which has moved with the environment
      const Path wheel = path_of_file_url(held->url).value_or("");
      const Path kept = python.prefix / wheel.parent_path().filename() / wheel.filename();
      standing.push_back(is_file(kept) ? held->name + " @ " + file_url(kept) : std::string(line));
    } else if (held) {
      standing.emplace_back(line);
    }
  }
  return standing;
}

Path
pip_settings_file(const Path& prefix)
{
  return prefix / (host_os() == Os::windows ? "pip.ini" : "pip.conf");
}

std::string
without_constraint_setting(std::string_view settings)
{
  const auto found = find_constraint_setting(settings);
  if (found.empty()) {
    return std::string(settings);
  }
  // A key that is left with no value would still hide the user's constraints in other files.
  const bool names_more = !found[3].empty() && !is_indented_setting(found[3]);
  return std::string(settings).replace(static_cast<size_t>(found[0].data() - settings.data()),
                                       found[0].size() - found[3].size(),
                                       names_more ? found[1] : "");
}

bool
has_broken_pip_setting(const Path& prefix)
{
  const std::string settings = read_file(pip_settings_file(prefix)).value_or("");
  const auto found = find_constraint_setting(settings);
  return !found.empty()
         && (is_indented_setting(found[3])
             || !is_file(path_of_file_url(std::string(found[2])).value_or("")));
}

} // namespace oldflame

#include "installer/installer_settings.hpp"

#include "base/embedded.hpp"
#include "base/json.hpp"
#include "base/system.hpp"

namespace oldflame {
namespace {

constexpr std::array k_place_settings = {"index-url", "extra-index-url", "find-links", "no-index"};
constexpr std::array k_connection_settings = {"proxy",
                                              "cert",
                                              "client-cert",
                                              "trusted-host",
                                              "timeout",
                                              "default-timeout",
                                              "retries",
                                              "keyring-provider",
                                              "use-feature"};

// uv's own variables that could change what is installed.
constexpr std::array k_withheld_from_uv = {"UV_CONSTRAINT",
                                           "UV_OVERRIDE",
                                           "UV_EXCLUDE",
                                           "UV_TORCH_BACKEND",
                                           "UV_REQUIRE_HASHES",
                                           "UV_NO_CACHE",
                                           "UV_COMPILE_BYTECODE"};

// pip's name for a setting, and the variable that gives uv the same.
constexpr std::array<std::pair<const char*, const char*>, 8> k_uv_equivalents = {
  {{"proxy", "HTTPS_PROXY"},
   {"proxy", "HTTP_PROXY"},
   {"cert", "SSL_CERT_FILE"},
   {"client-cert", "SSL_CLIENT_CERT"},
   {"trusted-host", "UV_INSECURE_HOST"},
   {"retries", "UV_HTTP_RETRIES"},
   {"timeout", "UV_HTTP_TIMEOUT"},
   {"default-timeout", "UV_HTTP_TIMEOUT"}}};

} // namespace

Result<InstallerSettings>
InstallerSettings::read(const Interpreter& python)
{
  const std::string script(embedded_file("src/installer/installer_settings.py"));
  TRY_ASSIGN(const std::string answer,
             run_checked(python_command(python.executable, {"-B", "-c", script}),
                         "pip's settings could not be read: Python"));
  const auto printed = lines(answer);
  return read_json(printed.empty() ? "" : printed.back(), [](const Json& json) {
    InstallerSettings settings;
    json.at("in_files").get_to(settings.m_in_files);
    json.at("in_variables").get_to(settings.m_in_variables);
    json.at("variables").get_to(settings.m_variables);
    return settings;
  });
}

std::string
InstallerSettings::value(const std::string& name) const
{
  for (const auto* values : {&m_in_variables, &m_in_files}) {
    if (const auto found = values->find(name); found != values->end() && !found->second.empty()) {
      return std::string(trim(found->second));
    }
  }
  return "";
}

Strings
InstallerSettings::list(const std::string& name) const
{
  const std::string text = value(name);
  const auto words = tokens(text);
  return {words.begin(), words.end()};
}

bool
InstallerSettings::is_on(const std::string& name) const
{
  return has(std::array{"1", "true", "yes", "on", "y", "t"}, to_lower(value(name)));
}

std::string
InstallerSettings::index() const
{
  std::string named = value("index-url");
  for (const char* variable : {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}) {
    if (named.empty()) {
      named = environment_variable(variable);
    }
  }
  return named;
}

Strings
InstallerSettings::constraint_files() const
{
  const std::string named = value("constraint") + " " + environment_variable("UV_CONSTRAINT");
  Strings files;
  for (const auto file : tokens(named)) {
    if (!file.ends_with(k_constraints_name)) {
      add_once(files, std::string(file));
    }
  }
  return files;
}

Variables
InstallerSettings::for_pip(bool with_places) const
{
  Variables variables;
  for (const std::string& name : m_variables) {
    variables[name] = "";
  }
  const auto pass_on = [&](const std::string& name) {
    variables["PIP_" + to_upper(replace_all(name, "-", "_"))] = value(name);
  };
  std::ranges::for_each(k_connection_settings, pass_on);
  if (value("retries") == "0") { // pip names a fault of the connection only when it tries again
    variables["PIP_RETRIES"] = "1";
  }
  if (with_places) {
    std::ranges::for_each(k_place_settings, pass_on);
    variables["PIP_INDEX_URL"] = index();
  }
  variables["PIP_CONFIG_FILE"] = host_os() == Os::windows ? "nul" : "/dev/null";
  variables[k_guard_variable] = "0";
  variables["PIP_NO_INPUT"] = "1";
  variables["PIP_DISABLE_PIP_VERSION_CHECK"] = "1";
  return variables;
}

Variables
InstallerSettings::for_uv() const
{
  Variables variables = connection_for_uv();
  if (!is_variable_set("UV_INDEX_STRATEGY")) { // to look through all indexes, as pip does
    variables["UV_INDEX_STRATEGY"] = "unsafe-best-match";
  }
  for (const char* name : k_withheld_from_uv) {
    variables[name] = "";
  }
  if (!value("extra-index-url").empty()) {
    variables["UV_EXTRA_INDEX_URL"] = join(list("extra-index-url"), " ");
  }
  if (!index().empty()) {
    variables["UV_DEFAULT_INDEX"] = index();
  }
  return variables;
}

Variables
InstallerSettings::connection_for_uv() const
{
  Variables variables = {{"UV_NATIVE_TLS", "1"}}; // the system's certificates, as pip has
  for (const auto& [setting, variable] : k_uv_equivalents) {
    if (!value(setting).empty()) {
      variables[variable] = replace_all(value(setting), "\n", " ");
    }
  }
  if (const auto timeout = variables.find("UV_HTTP_TIMEOUT"); timeout != variables.end()) {
    timeout->second.erase(std::min(timeout->second.find('.'), timeout->second.size()));
  }
  return variables;
}

} // namespace oldflame

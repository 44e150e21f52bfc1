#include "python/requirements_file.hpp"

#include "base/download.hpp"
#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"
#include "python/project_file.hpp"

#include <array>
#include <set>

namespace oldflame {
namespace {

constexpr uint64_t k_longest_requirements_file = uint64_t{4} << 20;
constexpr size_t k_deepest_inclusion = 50;

struct FileOption
{
  enum class Use
  {
    include,
    editable,
    place,
    passed_on,
    require_hashes,
    hash,
    build
  };

  std::string_view name;
  std::string_view alias;
  bool takes_value;
  Use use;
};

constexpr auto k_file_options = [] {
  using enum FileOption::Use;
  return std::to_array<FileOption>({{"--requirement", "-r", true, include},
                                    {"--constraint", "-c", true, include},
                                    {"--editable", "-e", true, editable},
                                    {"--index-url", "-i", true, place},
                                    {"--extra-index-url", "", true, place},
                                    {"--find-links", "-f", true, place},
                                    {"--no-index", "", false, passed_on},
                                    {"--no-binary", "", true, passed_on},
                                    {"--only-binary", "", true, passed_on},
                                    {"--prefer-binary", "", false, passed_on},
                                    {"--pre", "", false, passed_on},
                                    {"--all-releases", "", true, passed_on},
                                    {"--only-final", "", true, passed_on},
                                    {"--trusted-host", "", true, passed_on},
                                    {"--use-feature", "", true, passed_on},
                                    {"--require-hashes", "", false, require_hashes},
                                    {"--hash", "", true, hash},
                                    {"--config-settings", "-C", true, build},
                                    {"--global-option", "", true, build},
                                    {"--install-option", "", true, build}});
}();

// pip takes any beginning of a name that only one option has.
Result<const FileOption*>
file_option(std::string_view name)
{
  std::vector<const FileOption*> begun;
  for (const FileOption& option : k_file_options) {
    if (name == option.name || name == option.alias) {
      return &option;
    }
    if (option.name.starts_with(name)) {
      begun.push_back(&option);
    }
  }
  if (begun.size() != 1) {
    return bad_input("{} is no option that a list of packages can have", name.substr(0, 200));
  }
  return begun.front();
}

// A line: a requirement, or none, and then options.
struct Statement
{
  std::string requirement;
  std::vector<std::pair<const FileOption*, std::string>> options;
};

std::string
unquoted(std::string_view value)
{
  const bool is_quoted =
    value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0];
  return is_quoted ? std::string(value.substr(1, value.size() - 2))
                   : replace_all(value, "\\ ", " ");
}

// A value goes on up to the next option, because uv takes a path with spaces as it is.
Result<Statement>
split_statement(std::string_view line)
{
  static const Pattern k_word(R"(^\s*((?:"[^"]*"|'[^']*'|\S)+))");
  static const Pattern k_option(R"(^(--[\w-]+|-[A-Za-z])=?(.*))");
  Statement statement;
  for (auto word = k_word.find(line); !word.empty(); word = k_word.find(line)) {
    line.remove_prefix(word[0].size());
    auto& options = statement.options;
    const bool is_awaited =
      !options.empty() && options.back().first->takes_value && options.back().second.empty();
    if (const auto option = k_option.find(word[1]); !option.empty() && !is_awaited) {
      TRY_ASSIGN(const FileOption* known, file_option(option[1]));
      options.emplace_back(known, option[2]);
    } else {
      (options.empty() ? statement.requirement : options.back().second) += word[0];
    }
  }
  for (auto& [option, value] : statement.options) {
    value = trim(value);
    if (option->takes_value == value.empty()) {
      return bad_input("{} takes {} value", option->name, value.empty() ? "a" : "no");
    }
  }
  return statement;
}

// One that is not set stays as it is written, as in pip. PROJECT_ROOT is uv's.
std::string
with_variables(std::string_view line)
{
  static const Pattern k_variable(R"(\$\{([A-Z\d_]+)\})");
  std::string expanded;
  for (auto match = k_variable.find(line); !match.empty(); match = k_variable.find(line)) {
    std::string value = environment_variable(std::string(match[1]));
    if (value.empty() && match[1] == "PROJECT_ROOT") {
      value = to_portable_text(current_directory());
    }
    const auto start = static_cast<size_t>(match[0].data() - line.data());
    expanded.append(line.substr(0, start)).append(value.empty() ? match[0] : value);
    line.remove_prefix(start + match[0].size());
  }
  return replace_all(expanded.append(line), "file:////", "file:///");
}

class RequirementsReader
{
public:
  RequirementsReader(RequirementList& list, bool is_offline)
    : m_list(list), m_is_offline(is_offline)
  {
  }

  Result<>
  read(const std::string& place, bool as_constraints)
  {
    const bool is_remote = is_web_address(place);
    const Path file = path_of_file_url(place).value_or(to_path(place));
    const std::string identity = is_remote ? place : to_text(real_path(absolute_path(file)));
    if (has(m_open, identity) || m_open.size() > k_deepest_inclusion) {
      return bad_input("{} includes itself", place);
    }
    if ((is_remote && m_is_offline) || !m_read.emplace(identity, as_constraints).second) {
      return {};
    }
    TRY_ASSIGN(const std::string saved,
               is_remote ? fetch_page(place) : read_file(file, k_longest_requirements_file));
    if (is_remote && saved.empty()) {
      return bad_input("there is no list of packages at {}", place);
    }
    m_open.push_back(identity);
    const auto taken = decode_text(saved).and_then([&](const std::string& text) {
      if (!is_remote && is_project_file(file)) {
        return read_project(absolute_path(file), text, m_list);
      }
      return read_lines({is_remote ? place : "", file.parent_path(), as_constraints}, text);
    });
    m_open.pop_back();
    if (!taken) {
      return with_context(place, taken.error());
    }
    return {};
  }

private:
  struct Origin
  {
    std::string address; // of a file on the web
    Path folder;         // of any other
    bool is_constraints;
  };

  Result<>
  read_lines(const Origin& origin, const std::string& text)
  {
    static const Pattern k_comment(R"((?:^|\s)#)");
    // No-break spaces come with what is pasted from a web page.
    const std::string plain =
      replace_all(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"), "\xc2\xa0", " ") + "\n";
    Result<> first_fault;
    std::string whole;
    size_t number = 0;
    for (std::string_view line : split(plain, '\n')) {
      ++number;
      if (const auto comment = k_comment.find(line); !comment.empty()) {
        line = line.substr(0, static_cast<size_t>(comment[0].data() - line.data()));
      }
      if (trim(line).ends_with('\\')) {
        whole += line.substr(0, line.rfind('\\'));
        continue;
      }
      whole += line;
      const auto taken = read_line(origin, with_variables(std::exchange(whole, "")));
      if (!taken && first_fault) {
        first_fault = with_context(fmt::format("line {}", number), taken.error());
      }
    }
    return first_fault;
  }

  Result<>
  read_line(const Origin& origin, const std::string& line)
  {
    TRY_ASSIGN(Statement statement, split_statement(line));
    bool is_editable = false;
    for (const auto& [option, value] : statement.options) {
      if (option->use == FileOption::Use::editable && statement.requirement.empty()) {
        statement.requirement = unquoted(value);
        is_editable = true;
      }
    }
    if (!statement.requirement.empty()) {
      return add_requirement(origin, statement, is_editable);
    }
    for (const auto& [option, value] : statement.options) {
      TRY(add_option(origin, *option, unquoted(value)));
    }
    return {};
  }

  // pip looks for a path in the current folder, which for an application's own list is the list's.
  // It passes over the options on such a line that are not about the requirement.
  Result<>
  add_requirement(const Origin& origin, const Statement& statement, bool is_editable)
  {
    static const Pattern k_hash(R"(^sha(?:256|384|512):[\da-fA-F]+$)");
    TRY_ASSIGN(
      const Listed listed,
      Listed::read(trim(statement.requirement), is_editable, {current_directory(), origin.folder}));
    (origin.is_constraints ? m_list.constraints : m_list.requirements).push_back(listed.line());
    for (const auto& [option, value] : statement.options) {
      if (option->use == FileOption::Use::build) {
        m_list.build_options[listed.key()].push_back(fmt::format("{}={}", option->name, value));
      } else if (option->use == FileOption::Use::hash) {
        if (!k_hash.is_in(unquoted(value))) {
          return bad_input("'{}' is not a hash like sha256:0a1b...", value.substr(0, 200));
        }
        m_list.hashes[listed.key()].push_back("--hash=" + to_lower(unquoted(value)));
      }
    }
    return {};
  }

  Result<>
  add_option(const Origin& origin, const FileOption& option, const std::string& value)
  {
    using enum FileOption::Use;
    if (option.use == include) {
      TRY_ASSIGN(const std::string included, place_from(origin, value));
      return read(included, origin.is_constraints || option.alias == "-c");
    }
    if (option.use == place) {
      add_place_option(option.name, value, {origin.folder, current_directory()}, m_list);
    } else if (option.use == passed_on) {
      m_list.options.emplace_back(trim(fmt::format("{} {}", option.name, value)));
    } else if (option.use == require_hashes) {
      m_list.requires_hashes = true;
    }
    return {};
  }

  static Result<std::string>
  place_from(const Origin& origin, const std::string& value)
  {
    if (contains(value, "://")) {
      return value;
    }
    if (!origin.address.empty()) {
      return resolve_url(origin.address, value);
    }
    return to_text(origin.folder / user_path(value));
  }

  RequirementList& m_list;
  bool m_is_offline;
  Strings m_open;
  std::set<std::pair<std::string, bool>> m_read;
};

} // namespace

Result<>
read_requirements(const std::string& place, ReadingRequirements how, RequirementList& list)
{
  return RequirementsReader(list, how.is_offline).read(place, how.as_constraints);
}

void
add_place_option(std::string_view name,
                 std::string_view place,
                 const Paths& folders,
                 RequirementList& list)
{
  std::string address = is_web_address(place) ? std::string(place) : "";
  for (const Path& folder : folders) {
    const Path path = folder / path_of_file_url(std::string(place)).value_or(user_path(place));
    if (address.empty() && exists_at(path)) {
      address = file_url(absolute_path(path));
    }
  }
  if (address.empty()) {
    return;
  }
  if (name == "--index-url" && is_pytorch_index(address)) {
    name = "--extra-index-url"; // it may lack the libraries of the CUDA that the card needs
  } else if (name == "--index-url") {
    std::erase_if(list.options, [&](const std::string& line) { return line.starts_with(name); });
  }
  add_once(list.options, fmt::format("{} {}", name, address));
}

} // namespace oldflame

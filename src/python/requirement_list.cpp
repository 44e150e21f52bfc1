#include "python/requirement_list.hpp"

#include "base/encoding.hpp"
#include "base/pattern.hpp"
#include "base/system.hpp"
#include "base/url.hpp"
#include "python/project_file.hpp"

namespace oldflame {
namespace {

constexpr uint64_t k_longest_requirements_file = uint64_t{4} << 20;
constexpr int k_deepest_inclusion = 20;

// pip and uv run in another folder, so a path is given to them as a URL.
std::string
with_absolute_path(std::string_view text, const Path& base)
{
  static const Pattern k_extras(R"(^(.*?)(\[[\w, .-]*\])?$)");
  const auto parts = k_extras.find(text);
  const bool is_path = !contains(text, "://") && !Requirement::parse(text) && !parts.empty();
  const Path path = is_path ? absolute_path(base / user_path(parts[1])) : Path();
  if (!is_path || !exists_at(path)) {
    return std::string(text);
  }
  return file_url(path) + std::string(parts[2]);
}

Result<std::string>
checked_requirement(std::string_view text)
{
  const std::string line = with_absolute_path(trim(text), current_directory());
  if (contains(line, "\n") || line.starts_with('-')
      || (!Requirement::parse(line) && !contains(line, "://"))) {
    return bad_input(
      "'{}' is neither a package, like demucs or \"demucs>=4\", nor a file that exists",
      text.substr(0, 200));
  }
  return line;
}

// pip's manual describes the format under "Requirements File Format".
class RequirementsReader
{
public:
  explicit RequirementsReader(RequirementList& list) : m_list(list)
  {
  }

  Result<>
  read(const Path& file, bool as_constraints)
  {
    if (++m_depth > k_deepest_inclusion) {
      return bad_input("{} includes itself", file);
    }
    TRY_ASSIGN(const std::string saved, read_file(file, k_longest_requirements_file));
    auto read_whole = decode_text(saved).and_then(
      [&](const std::string& text) { return read_text(file, text, as_constraints); });
    --m_depth;
    if (!read_whole) {
      return with_context(to_text(file), read_whole.error());
    }
    return {};
  }

private:
  Result<>
  read_text(const Path& file, const std::string& text, bool as_constraints)
  {
    if (file.filename() == k_project_file) {
      TRY_ASSIGN(const Strings dependencies, project_dependencies(text));
      append(m_list.requirements, dependencies);
      return {};
    }
    static const Pattern k_comment(R"((?:^|\s)#)");
    const std::string unix_text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
    std::string whole;
    size_t number = 0;
    for (std::string_view line : split(unix_text, '\n')) {
      ++number;
      if (const auto comment = k_comment.find(line); !comment.empty()) {
        line = line.substr(0, static_cast<size_t>(comment[0].data() - line.data()));
      }
      whole += replace_all(line, "\xc2\xa0", " "); // as pasted from a web page
      if (trim(whole).ends_with('\\')) {
        whole.erase(whole.rfind('\\'));
        continue;
      }
      const std::string statement(trim(std::exchange(whole, "")));
      if (const auto taken = read_line(file, statement, as_constraints); !taken) {
        return with_context(fmt::format("line {}", number), taken.error());
      }
    }
    return read_line(file, std::string(trim(whole)), as_constraints);
  }

  Result<>
  read_line(const Path& file, const std::string& line, bool as_constraints)
  {
    static const Pattern k_option(R"(^(--[\w-]+|-\w)[\s=]*(.*))");
    if (line.empty()) {
      return {};
    }
    if (const auto option = k_option.find(line); !option.empty()) {
      return read_option(file, option[1], option[2], as_constraints);
    }
    // Hashes are kept apart, because pip would ask for those of PyTorch too.
    const size_t own_options = std::min(line.find(" --"), line.size());
    TRY_ASSIGN(std::string requirement, checked_requirement(line.substr(0, own_options)));
    for (const auto word : tokens(std::string_view(line).substr(own_options))) {
      if (const auto named = Requirement::parse(requirement);
          named && word.starts_with("--hash=")) {
        m_list.hashes[named->name].emplace_back(word);
      }
    }
    if (as_constraints) {
      m_list.constraints.push_back(std::move(requirement));
    } else {
      m_list.requirements.push_back(std::move(requirement));
    }
    return {};
  }

  Result<>
  read_option(const Path& file, std::string_view name, std::string_view text, bool as_constraints)
  {
    const Path beside = file.parent_path() / to_path(replace_all(text, "\"", ""));
    const bool is_constraint = name == "-c" || name == "--constraint";
    if ((is_constraint || name == "-r" || name == "--requirement") && !contains(text, "://")) {
      return read(beside, as_constraints || is_constraint);
    }
    if (name == "-e" || name == "--editable") {
      m_list.requirements.push_back("-e " + with_absolute_path(text, current_directory()));
    } else if ((name == "-f" || name == "--find-links") && is_folder(beside)) {
      m_list.options.push_back("--find-links " + file_url(absolute_path(beside)));
    } else if (name != "--require-hashes") {
      m_list.options.emplace_back(trim(fmt::format("{} {}", name, text)));
    }
    return {};
  }

  RequirementList& m_list;
  int m_depth = 0;
};

} // namespace

Result<>
RequirementList::add(std::string_view text)
{
  if (text.ends_with(".txt") && is_file(user_path(text))) {
    return bad_input("{0} is a list of packages, so put -r before it: -r {0}", text);
  }
  TRY_ASSIGN(std::string requirement, checked_requirement(text));
  requirements.push_back(std::move(requirement));
  return {};
}

Result<>
RequirementList::add_file(const Path& file, bool as_constraints)
{
  return RequirementsReader(*this).read(file, as_constraints);
}

std::vector<Requirement>
RequirementList::take(const Strings& names, const Markers& markers)
{
  std::vector<Requirement> taken;
  for (Strings* list : {&requirements, &constraints}) {
    std::erase_if(*list, [&](const std::string& line) {
      const auto requirement = Requirement::parse(line);
      if (!requirement || !has(names, requirement->name)) {
        return false;
      }
      if (requirement->applies(markers) != false) {
        taken.push_back(*requirement);
      }
      return true;
    });
  }
  return taken;
}

Strings
RequirementList::names(const Markers& markers) const
{
  Strings found;
  for (const std::string& line : requirements) {
    const auto requirement = Requirement::parse(line);
    if (requirement && requirement->applies(markers) != false) {
      add_once(found, requirement->name);
    }
  }
  return found;
}

} // namespace oldflame

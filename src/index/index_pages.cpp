#include "index/index_pages.hpp"

#include "base/embedded.hpp"
#include "base/quoting.hpp"
#include "base/url.hpp"

#include <set>

namespace oldflame {
namespace {

constexpr std::string_view k_generator = R"(<meta name="generator" content="oldflame">)";

using Pages = std::map<Path, std::string>;

std::string
escaped(std::string_view text)
{
  std::string html = replace_all(printable(text), "&", "&amp;");
  for (const auto& [plain, entity] :
       {std::pair("<", "&lt;"), {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}, {"{", "&#123;"}}) {
    html = replace_all(html, plain, entity);
  }
  return html;
}

std::string
simple_page(std::string_view title, std::string_view links)
{
  return fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n{}\n"
                     "<meta name=\"pypi:repository-version\" content=\"1.0\">\n<title>{}</title>\n"
                     "</head>\n<body>\n{}</body>\n</html>\n",
                     k_generator,
                     escaped(title),
                     links);
}

std::string
file_link(const IndexedWheel& wheel)
{
  std::string python;
  if (!wheel.requires_python.empty()) {
    python = fmt::format(" data-requires-python=\"{}\"", escaped(wheel.requires_python));
  }
  if (!wheel.url.empty()) { // its metadata would have to lie beside it
    return fmt::format("<a href=\"{}#sha256={}\"{}>{}</a><br>\n",
                       escaped(wheel.url),
                       wheel.sha256,
                       python,
                       escaped(base_name(wheel.path)));
  }
  // PEP 714 renamed PEP 658's attribute, and older installers know only the first name.
  return fmt::format("<a href=\"../../{0}#sha256={1}\" data-core-metadata=\"sha256={2}\" "
                     "data-dist-info-metadata=\"sha256={2}\"{3}>{4}</a><br>\n",
                     encode_url_path(wheel.path),
                     wheel.sha256,
                     escaped(wheel.metadata_sha256),
                     python,
                     escaped(base_name(wheel.path)));
}

std::string
folder_of(Arch card)
{
  return Code{.arch = card}.name();
}

void
add_simple_index(Arch card, const std::vector<IndexedWheel>& wheels, Pages& pages)
{
  std::map<std::string, std::string> links;
  for (const IndexedWheel& wheel : wheels) {
    if (wheel.serves(card)) {
      links[normal_name(wheel.name.package)] += file_link(wheel);
    }
  }
  std::string projects;
  for (const auto& [project, files] : links) {
    pages[Path(folder_of(card)) / to_path(project) / "index.html"] = simple_page(project, files);
    projects +=
      fmt::format("<a href=\"{}/\">{}</a><br>\n", encode_url_path(project), escaped(project));
  }
  pages[Path(folder_of(card)) / "index.html"] = simple_page(folder_of(card), projects);
}

std::string
facts_of(const Catalog& catalog, const IndexedWheel& wheel)
{
  Strings facts = {wheel.os ? std::string(os_title(*wheel.os)) : "any system"};
  if (const auto python = wheel.name.python()) {
    facts.push_back("Python " + python->text());
  }
  if (const Toolkit* toolkit = wheel.cuda && wheel.os ? catalog.toolkit(*wheel.cuda) : nullptr) {
    facts.push_back(fmt::format(
      "driver {} or newer",
      std::max(toolkit->min_driver(*wheel.os), wheel.compiler_driver.value_or(Version()))));
  }
  if (wheel.glibc) {
    facts.push_back(fmt::format("glibc {} or newer", *wheel.glibc));
  }
  if (wheel.glibcxx) {
    facts.push_back(fmt::format("a C++ library (libstdc++) with GLIBCXX_{}", *wheel.glibcxx));
  }
  facts.push_back(human_size(wheel.size));
  std::string text = join(facts, ", ") + ".";
  const Json card = wheel.verified.is_object() ? wheel.verified.value("gpu", Json()) : Json();
  if (card.is_string()) {
    text += fmt::format(" Its maker verified it on a {}.", card.get<std::string>());
  } else {
    text += " Not verified on a card.";
  }
  if (!wheel.lacks.empty()) {
    text += fmt::format(" It lacks {}.", join_prose(wheel.lacks, "and"));
  }
  return text;
}

// The page's script fills in an address that was not given.
std::string
address_html(const std::string& address)
{
  if (address.empty()) {
    return "<span class=\"here\">ADDRESS-OF-THIS-PAGE</span>";
  }
  return fmt::format("<span class=\"given\">{}</span>", escaped(address));
}

// Two commands, because pip looks in every index at once and may prefer PyPI's wheel of the same
// version, or keep the one that is installed.
std::string
install_commands(const IndexedWheel& wheel, Arch card, const std::string& address)
{
  const std::string pin = fmt::format("{}=={}", wheel.name.package, wheel.name.version);
  const Os os = wheel.os.value_or(Os::gnu_linux);
  return fmt::format(
    "<pre>{} --find-links {}/{}/{}/index.html</pre>\n<p>Then{}, for the packages that it "
    "needs:</p>\n<pre>{}</pre>\n",
    escaped(
      shell_command(os, {"pip", "install", pin, "--force-reinstall", "--no-deps", "--no-index"})),
    address_html(address),
    folder_of(card),
    encode_url_path(normal_name(wheel.name.package)),
    wheel.is_pytorch() ? "" : ", once a PyTorch for this card is installed",
    escaped(shell_command(os, {"pip", "install", pin})));
}

std::string
card_section(const Catalog& catalog,
             Arch card,
             const std::string& address,
             const std::vector<IndexedWheel>& wheels)
{
  std::string html =
    fmt::format("<section data-cc=\"{0}\">\n<h2>{1} cards of compute capability {0}</h2>\n",
                card,
                escaped(catalog.family(card)));
  for (const IndexedWheel& wheel : wheels) {
    if (!wheel.code.empty() && wheel.serves(card)) {
      html += fmt::format("<article>\n<h3><a href=\"{}\">{}</a></h3>\n<p>{}</p>\n{}</article>\n",
                          wheel.url.empty() ? encode_url_path(wheel.path) : escaped(wheel.url),
                          escaped(base_name(wheel.path)),
                          escaped(facts_of(catalog, wheel)),
                          install_commands(wheel, card, address));
    }
  }
  return html + "</section>\n";
}

std::string
front_page(const Catalog& catalog,
           const std::vector<Arch>& cards,
           const std::string& address,
           const std::vector<IndexedWheel>& wheels)
{
  std::map<std::string, std::set<Arch>> names;
  for (const GpuModel& model : catalog.gpus) {
    if (model.stray) {
      continue;
    }
    for (const std::string& name : model.names) {
      names[name].insert(model.arch);
    }
  }
  std::string options;
  for (const auto& [name, archs] : names) {
    options +=
      fmt::format("<option value=\"{}\" data-cc=\"{}\">\n", escaped(name), fmt::join(archs, " "));
  }
  std::string sections =
    cards.empty() ? "<p>There is no wheel with code for a card here yet.</p>\n" : "";
  for (const Arch card : cards) {
    sections += card_section(catalog, card, address, wheels);
  }
  std::string page = replace_all(embedded_file("src/index/index_front.html"), "{options}", options);
  page = replace_all(page, "{sections}", sections);
  return replace_all(page, "{address}", address_html(address));
}

bool
is_own_page(const Path& file)
{
  return contains(read_file(file).value_or(""), k_generator);
}

Result<>
remove_untrue_pages(const Path& folder, const Pages& pages)
{
  for (const Path& top : list_folders(folder)) {
    if (!to_text(top.filename()).starts_with("sm_")) {
      continue;
    }
    Paths places = list_folders(top);
    places.push_back(top);
    for (const Path& place : places) {
      const Path page = place / "index.html";
      if (!pages.contains(page.lexically_relative(folder)) && is_own_page(page)) {
        TRY(remove_entry(page));
        best_effort(remove_entry(place)); // if that leaves it empty
      }
    }
  }
  return {};
}

} // namespace

Result<>
require_own_front_page(const Path& folder)
{
  if (is_file(folder / "index.html") && !is_own_page(folder / "index.html")) {
    TRY(check_interrupt());
    return bad_input("{} is not oldflame's, and would be replaced. Move it, or give the wheels a "
                     "folder of their own.",
                     folder / "index.html");
  }
  return {};
}

Result<std::vector<Arch>>
write_index_pages(const Catalog& catalog,
                  const Path& folder,
                  const std::string& address,
                  const std::vector<IndexedWheel>& wheels)
{
  std::set<Arch> known;
  for (const GpuModel& model : catalog.gpus) {
    known.insert(model.arch);
  }
  std::vector<Arch> cards;
  Pages pages;
  for (const Arch card : known) {
    if (std::ranges::any_of(wheels,
                            [&](const auto& w) { return !w.code.empty() && w.serves(card); })) {
      cards.push_back(card);
      add_simple_index(card, wheels, pages);
    }
  }
  pages["index.html"] = front_page(catalog, cards, address, wheels);
  for (const auto& [path, html] : pages) {
    TRY(require_own_front_page((folder / path).parent_path()));
    if (read_file(folder / path) != html) {
      TRY(write_file(folder / path, html));
    }
  }
  TRY(remove_untrue_pages(folder, pages));
  return cards;
}

} // namespace oldflame

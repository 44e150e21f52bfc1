#include "catalog/table.hpp"

#include "base/toml.hpp"

namespace oldflame {

// One file's text, parsed: the built-in one or the overlay.
struct DataLayer
{
  std::string_view name;
  toml::table root;
  const Overlay* overlay; // null for the built-in file
  bool is_amended;
  std::vector<const toml::node*> used_defaults = {};

  const toml::table*
  defaults_of(std::string_view list) const
  {
    return root["defaults"][list].as_table();
  }
};

namespace {

// A row of a list, and where it is from.
struct ListedRow
{
  DataLayer* layer;
  const toml::table* table;
  const toml::table* defaults;

  toml::node_view<const toml::node>
  field(std::string_view key) const
  {
    return defaults == nullptr || table->contains(key) ? (*table)[key] : (*defaults)[key];
  }
};

toml::table
parse_layer(std::string_view name, std::string_view text)
{
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    malformed("{}:{}: {}", name, error.source().begin.line, error.description());
  }
}

std::vector<ListedRow>
rows_of(DataLayer& layer, const toml::table& parent, std::string_view list)
{
  const toml::array* array = parent[list].as_array();
  if (array == nullptr || !(array->empty() || array->is_array_of_tables())) {
    const toml::node* wrong = parent.contains(list) ? parent.get(list) : &parent;
    malformed("{}:{}: '{}' must be a list of tables", layer.name, wrong->source().begin.line, list);
  }
  std::vector<ListedRow> rows;
  for (const toml::node& element : *array) {
    rows.push_back({&layer, element.as_table(), layer.defaults_of(list)});
  }
  return rows;
}

// Strict for the built-in data, and a note for an overlay. A built-in field may go unused because
// an overlay took away what it belongs to.
void
refuse_unused(const DataLayer& layer,
              const toml::table& table,
              const std::vector<const toml::node*>& used)
{
  for (const auto& [key, value] : table) {
    if (has(used, &value)) {
      continue;
    }
    if (layer.overlay != nullptr) {
      note_ignored_data(layer.name, fmt::format("'{}'", key.str()));
    } else if (!layer.is_amended) {
      malformed("{}:{}: '{}' is not a field of this table",
                layer.name,
                table.source().begin.line,
                key.str());
    }
  }
}

// The values of a row's key fields as one text, or empty if it has none of them.
std::string
identity_of(const ListedRow& row, const Strings& keys)
{
  if (keys.empty()) {
    return row.field("id").value_or(row.field("name").value_or(std::string()));
  }
  std::string identity;
  for (const std::string& key : keys) {
    const auto value = row.field(key);
    identity += value.is_string() ? value.value_or(std::string())
                                  : std::to_string(value.value_or(int64_t{0}));
    identity += '\n';
  }
  return identity;
}

// The words of a top-level setting, which the overlay may give anew.
Strings
setting_words(const DataLayer& overlay, const DataLayer& built_in, const std::string& path)
{
  const std::string text =
    overlay.root.at_path(path).value_or(built_in.root.at_path(path).value_or(std::string()));
  const auto words = tokens(text);
  return {words.begin(), words.end()};
}

// A place in an amended list: the overlay's rows for it, and the built-in row that they replace.
struct Slot
{
  std::vector<ListedRow> amending;
  std::optional<ListedRow> built_in;
};

std::vector<Slot>
amended_list(DataLayer& overlay, DataLayer& built_in, std::string_view list)
{
  const Strings keys = setting_words(overlay, built_in, fmt::format("keys.{}", list));
  std::vector<Slot> slots;
  std::map<std::string, size_t> places;
  for (const ListedRow& row : rows_of(built_in, built_in.root, list)) {
    places.emplace(identity_of(row, keys), slots.size());
    slots.push_back({{}, row});
  }
  places.erase("");
  Slot added;
  for (const ListedRow& row : rows_of(overlay, overlay.root, list)) {
    const auto place = places.find(identity_of(row, keys));
    if (place == places.end() && row.field("remove").value_or(false)) {
      note_ignored_data(overlay.name, fmt::format("a removal from '{}' that fits no row", list));
    }
    Slot& slot = place == places.end() ? added : slots[place->second];
    slot.amending.push_back(row);
  }
  // In most lists the first row that fits counts.
  const bool is_last = has(setting_words(overlay, built_in, "added_last"), list);
  slots.insert(is_last ? slots.end() : slots.begin(), std::move(added));
  return slots;
}

} // namespace

struct Row::Impl
{
  DataLayer& layer;
  const toml::table& table;
  const toml::table* defaults = nullptr;
  DataLayer* beneath = nullptr; // at the top level of an overlay, the built-in file
  std::vector<const toml::node*> used = {};
  bool is_passed_over = false;

  const toml::node*
  find(std::string_view key) const
  {
    const toml::table* fallback = beneath != nullptr ? &beneath->root : defaults;
    const toml::node* own = table.get(key);
    return own != nullptr || fallback == nullptr ? own : fallback->get(key);
  }

  const toml::node*
  take(std::string_view key)
  {
    used.push_back(table.get(key));
    if (defaults != nullptr) {
      add_once(layer.used_defaults, defaults->get(key));
    }
    return used.back() != nullptr ? used.back() : find(key);
  }
};

Row::Row(Impl& impl) : m_impl(impl)
{
}

void
Row::visit_row(Impl impl, const Visit& visit)
{
  Row row(impl);
  if (impl.layer.overlay != nullptr) {
    impl.take("since"); // folders made for 0.2 may have it
    if (row.flag("remove")) {
      return;
    }
  }
  visit(row);
  if (!impl.is_passed_over) {
    refuse_unused(impl.layer, impl.table, impl.used);
  }
}

void
Row::read(std::string_view file_name, const DataFile& file, const Visit& visit)
{
  DataLayer built_in = {file_name, parse_layer(file_name, file.built_in), nullptr, file.is_amended};
  std::optional<DataLayer> overlay;
  if (file.overlay) {
    const Overlay& given = *file.overlay;
    overlay = DataLayer{given.name, parse_layer(given.name, given.text), &given, true};
  }
  DataLayer& top = overlay ? *overlay : built_in;
  Impl impl = {.layer = top, .table = top.root, .beneath = overlay ? &built_in : nullptr};
  for (const char* setting : {"defaults", "keys", "added_last"}) {
    impl.take(setting);
  }
  Row row(impl);
  visit(row);
  refuse_unused(top, top.root, impl.used);
  if (const toml::table* lists = top.root["defaults"].as_table();
      lists != nullptr && !file.is_amended) {
    for (const auto& [list, defaults] : *lists) {
      if (!defaults.is_table()) {
        row.reject(fmt::format("the defaults of '{}' must be a table", list.str()));
      }
      refuse_unused(top, *defaults.as_table(), top.used_defaults);
    }
  }
}

void
Row::reject(std::string_view problem) const
{
  malformed("{}:{}: {}", m_impl.layer.name, m_impl.table.source().begin.line, problem);
}

void
Row::reject_dangling(std::string_view problem)
{
  if (m_impl.layer.overlay != nullptr || !m_impl.layer.is_amended) {
    reject(problem);
  }
  m_impl.is_passed_over = true;
}

void
Row::reject_repeated(std::string_view subject) const
{
  if (!m_impl.layer.is_amended) {
    reject(fmt::format("{} has a row already", subject));
  }
}

void
Row::each(std::string_view key, const Visit& visit)
{
  m_impl.take(key);
  const auto visit_all = [&](const std::vector<ListedRow>& rows) {
    for (const ListedRow& row : rows) {
      visit_row({*row.layer, *row.table, row.defaults}, visit);
    }
  };
  DataLayer* beneath = m_impl.beneath;
  if (beneath != nullptr && !m_impl.table.contains(key)) {
    visit_all(rows_of(*beneath, beneath->root, key));
  } else if (beneath == nullptr || m_impl.layer.overlay->is_whole) {
    visit_all(rows_of(m_impl.layer, m_impl.table, key));
  } else {
    for (const Slot& slot : amended_list(m_impl.layer, *beneath, key)) {
      visit_all(slot.amending);
      if (slot.amending.empty() && slot.built_in) {
        visit_all({*slot.built_in});
      }
    }
  }
}

bool
Row::has_field(std::string_view key) const
{
  return m_impl.find(key) != nullptr;
}

std::string
Row::text(std::string_view key)
{
  const toml::node* node = m_impl.take(key);
  if (node == nullptr || !node->is_string() || node->as_string()->get().empty()) {
    reject(fmt::format("'{}' must be given, as text", key));
  }
  return node->as_string()->get();
}

uint32_t
Row::number(std::string_view key)
{
  const toml::node* node = m_impl.take(key);
  const auto value = node != nullptr && node->is_integer() ? node->value<uint32_t>() : std::nullopt;
  if (!value || *value == 0) {
    reject(fmt::format("'{}' must be given, as a positive number", key));
  }
  return *value;
}

bool
Row::flag(std::string_view key)
{
  const toml::node* node = m_impl.take(key);
  if (node != nullptr && !node->is_boolean()) {
    reject(fmt::format("'{}' must be true or false", key));
  }
  return node != nullptr && node->as_boolean()->get();
}

Version
Row::to_version(std::string_view text) const
{
  const auto parsed = Version::parse(text);
  if (!parsed) {
    reject(fmt::format("'{}' is not a version", text));
  }
  return *parsed;
}

Arch
Row::to_arch(std::string_view text) const
{
  const auto parsed = Arch::parse(text);
  if (!parsed) {
    reject(fmt::format("'{}' is not a compute capability", text));
  }
  return *parsed;
}

Version
Row::version(std::string_view key)
{
  return to_version(text(key));
}

Arch
Row::arch(std::string_view key)
{
  return to_arch(text(key));
}

size_t
Row::choice(std::string_view key, std::initializer_list<std::string_view> ids)
{
  const std::string value = text(key);
  const auto* found = std::ranges::find(ids, value);
  if (found == ids.end()) {
    reject(fmt::format(
      "'{}' must be {}, not '{}'", key, join_prose(Strings(ids.begin(), ids.end()), "or"), value));
  }
  return static_cast<size_t>(found - ids.begin());
}

Os
Row::os()
{
  return static_cast<Os>(choice("os", {"linux", "windows"}));
}

Provenance
Row::provenance()
{
  return {
    static_cast<Evidence>(choice("evidence", {"measured", "documented", "reported", "inferred"})),
    text("source")};
}

Range<Version>
Row::version_range(std::string_view key)
{
  const std::string value = text(key);
  const auto ends = split(value, '-');
  Range<Version> range = {to_version(ends.front()), to_version(ends.back())};
  if (ends.size() > 2 || range.first > range.last) {
    reject(fmt::format("'{}' is not an ascending range", value));
  }
  return range;
}

Range<Arch>
Row::arch_range(std::string_view key)
{
  const auto range = version_range(key);
  return {to_arch(range.first.text()), to_arch(range.last.text())};
}

std::vector<Version>
Row::versions(std::string_view key)
{
  std::vector<Version> values;
  const std::string value = text(key);
  for (const auto word : tokens(value)) {
    values.push_back(to_version(word));
  }
  return values;
}

Pythons
Row::pythons()
{
  Pythons values;
  const std::string value = text("python");
  for (const auto word : tokens(value)) {
    const Version first = to_version(split(word, '-').front());
    const Version last = to_version(split(word, '-').back());
    if (first.part(0) != last.part(0) || first > last || last.part(1) > 99) {
      reject(fmt::format("'{}' is not a range of Pythons", word));
    }
    for (uint32_t minor = first.part(1); minor <= last.part(1); ++minor) {
      values.emplace_back(first.part(0), minor);
    }
  }
  return values;
}

std::string
Row::optional_text(std::string_view key)
{
  return has_field(key) ? text(key) : "";
}

std::optional<Version>
Row::optional_version(std::string_view key)
{
  return has_field(key) ? std::optional(version(key)) : std::nullopt;
}

std::optional<Os>
Row::optional_os()
{
  return has_field("os") ? std::optional(os()) : std::nullopt;
}

VersionSpec
Row::spec(std::string_view key)
{
  auto parsed = has_field(key) ? VersionSpec::parse(text(key)) : VersionSpec();
  if (!parsed) {
    reject(parsed.error().message);
  }
  return std::move(*parsed);
}

Strings
Row::words(std::string_view key)
{
  const std::string value = optional_text(key);
  const auto found = tokens(value);
  return {found.begin(), found.end()};
}

} // namespace oldflame

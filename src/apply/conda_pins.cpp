#include "apply/conda_pins.hpp"

#include "python/requirements.hpp"
#include "python/wheel.hpp"

namespace oldflame {
namespace {

Path
pinned_file_in(const Path& root)
{
  return root / "conda-meta" / "pinned";
}

// micromamba takes no comments in the file of pins, so oldflame's own are listed beside it.
Path
own_pins_file_in(const Path& root)
{
  return root / "conda-meta" / "pinned-by-oldflame";
}

// The file's text with `added` in place of `dropped`.
Result<std::string>
with_other_pins(const Path& file, const Strings& dropped, const Strings& added)
{
  TRY_ASSIGN(const std::string text, exists_at(file) ? read_file(file) : "");
  Strings kept;
  Strings to_drop = dropped; // once each, since the user may have the same line
  for (const auto line : lines(text)) {
    if (const auto own = std::ranges::find(to_drop, trim(line)); own != to_drop.end()) {
      to_drop.erase(own);
    } else {
      kept.emplace_back(line);
    }
  }
  append(kept, added);
  return kept.empty() ? "" : join(kept, "\n") + "\n";
}

Result<>
replace_own_pins(const Path& root, const Strings& pins, Transaction& transaction)
{
  const Strings earlier = own_conda_pins(root);
  if (pins == earlier) {
    return {};
  }
  TRY_ASSIGN(const std::string all, with_other_pins(pinned_file_in(root), earlier, pins));
  std::vector<FileChange> changes;
  for (const auto& [file, text] : {std::pair(pinned_file_in(root), all),
                                   std::pair(own_pins_file_in(root), join(pins, "\n") + "\n")}) {
    const Path staged = transaction.staging_folder() / file.filename();
    TRY(write_file(staged, text));
    if (exists_at(file)) {
      TRY(copy_permissions(file, staged));
    }
    changes.push_back({.path = file, .staged = staged});
  }
  return transaction.apply(changes);
}

// "pytorch 2.5.1 cuda118_py311h1_303", from its record's name.
std::string
exact_pin(const InstalledPackage& package)
{
  std::string pin = to_text(package.record.stem());
  pin[pin.rfind('-')] = ' ';
  pin[pin.rfind('-')] = ' ';
  return pin;
}

} // namespace

Result<>
write_conda_pins(const Catalog& catalog,
                 const Recipe* recipe,
                 const Strings& limits,
                 const Interpreter& python,
                 Transaction& transaction)
{
  Strings exact;
  Strings pins;
  if (recipe == nullptr) {
    pins = own_conda_pins(python.prefix);
  } else {
    exact = catalog.packages.pytorch;
    append(exact, catalog.packages.companions);
    const auto* source = recipe->from<CondaSource>();
    for (const std::string& spec : source != nullptr ? source->specs : Strings()) {
      exact.push_back(normal_name(spec.substr(0, spec.find_first_of(" <>=!"))));
    }
  }
  for (const InstalledPackage& package : installed_packages(python.prefix, python.site_packages)) {
    if (!package.from_conda) {
      continue;
    }
    const std::string pin = exact_pin(package);
    if (has(exact, package.name)) {
      add_once(pins, pin);
    }
    for (const std::string& line : limits) {
      const auto limit = Requirement::parse(line);
      // A pin that the installed version breaks would stop every conda command.
      if (limit && limit->name == package.name && !limit->specifier.empty()
          && !contains(limit->specifier, "+") && limit->allows(package.version)) {
        add_once(pins, pin.substr(0, pin.find(' ') + 1) + limit->specifier);
      }
    }
  }
  return replace_own_pins(python.prefix, pins, transaction);
}

Result<>
lift_conda_pins(const Interpreter& python, Transaction& transaction)
{
  return replace_own_pins(python.prefix, {}, transaction);
}

Strings
own_conda_pins(const Path& root)
{
  const std::string text = read_file(own_pins_file_in(root)).value_or("");
  const auto pins = lines(text);
  return {pins.begin(), pins.end()};
}

Result<bool>
remove_conda_pins(const Path& root, const Path& file, const Strings& undone)
{
  if (file != pinned_file_in(root)) {
    return false;
  }
  TRY_ASSIGN(const std::string text, with_other_pins(file, undone, own_conda_pins(root)));
  TRY(write_file(file, text));
  return true;
}

} // namespace oldflame

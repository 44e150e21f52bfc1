#include "apply/gpu_builds.hpp"

#include "apply/amended_wheel.hpp"
#include "apply/proposal.hpp"
#include "base/url.hpp"
#include "inspect/package_libraries.hpp"
#include "installer/simple_index.hpp"

namespace oldflame {
namespace {

bool
serves(const PackageSupport& support)
{
  return support.answer == PackageSupport::Answer::serves;
}

class BuildChooser
{
public:
  BuildChooser(const GpuRequest& request, PackageTable table, PackageOrder order)
    : m_request(request), m_table(std::move(table)), m_result{.order = std::move(order)}
  {
  }

  Result<GpuBuilds>
  choose()
  {
    set_aside_blamed();
    TRY_ASSIGN(m_result.changes, m_request.resolve(m_result.order));
    TRY(take_serving_builds());
    TRY(add_libraries());
    bound_absent_packages();
    for (const ResolvedPackage& change : m_result.changes) {
      const auto row =
        std::ranges::find(m_table.libraries, change.name, [](const NvidiaLibrary& library) {
          return library.requirement.substr(0, library.requirement.find_first_of("<>=!~"));
        });
      m_result.library_bytes += row == m_table.libraries.end() ? 0 : row->bytes;
    }
    return std::move(m_result);
  }

private:
  PackageQuery
  query_for(const std::string& name) const
  {
    PackageQuery query =
      package_query(m_request.catalog, m_request.machine, name, m_request.torch, m_request.cuda);
    if (m_request.cudnn) {
      query.cudnn = m_request.cudnn;
    }
    return query;
  }

  std::map<std::string, std::string>
  afterwards() const
  {
    return versions_after(m_request.installed, m_result.changes, m_result.order.change.removed);
  }

  bool
  is_untouched(const std::string& name, const std::string& version) const
  {
    const InstalledPackage* present = find_package(m_request.installed, name);
    return present != nullptr && present->version == version && !has(m_blamed, name);
  }

  // A bound on such a package would drag all that needs it back in time, before it is amended.
  void
  set_aside_blamed()
  {
    std::erase_if(m_result.order.change.wanted, [&](const std::string& line) {
      const auto wanted = Requirement::parse(line);
      if (!wanted || m_table.package(wanted->name) == nullptr
          || find_package(m_request.installed, wanted->name) == nullptr) {
        return false;
      }
      m_blamed.push_back(wanted->name);
      return true;
    });
  }

  void
  leave_unserved(const std::string& name, const std::string& why)
  {
    m_result.unserved.emplace_back(trim(fmt::format(
      "{} will not use the card. {} {}", name, why, m_table.package(name)->on_processor)));
  }

  // A fault of the network or the disk is no reason to do without the card.
  Result<bool>
  is_resolved(const PackageOrder& order, std::string& complaint)
  {
    auto changes = m_request.resolve(order);
    if (changes) {
      m_result.order = order;
      m_result.changes = std::move(*changes);
      return true;
    }
    TRY(check_interrupt());
    const InstallerFault fault = m_request.installer.last_fault();
    if (fault != InstallerFault::conflict && fault != InstallerFault::other) {
      return Unexpected(changes.error());
    }
    complaint = changes.error().message;
    return false;
  }

  bool
  must_change(const std::string& name,
              const std::string& version,
              const PackageSupport& present,
              const PackageSupport& best) const
  {
    if (present.answer == PackageSupport::Answer::none) {
      return true;
    }
    if (is_untouched(name, version) && !m_request.is_new_pytorch) {
      return false;
    }
    // Its makers give one version to their builds for every CUDA.
    if (!best.index.empty()) {
      return !is_untouched(name, version) && (has(m_blamed, name) || serves(present));
    }
    if (!serves(present)) {
      return has(m_blamed, name);
    }
    const auto cost = [](const PackageSupport& support) {
      return std::pair(support.unobtainable.size(), support.libraries.size());
    };
    return m_request.torch && best.package == name && cost(best) < cost(present);
  }

  Result<>
  take_serving_builds()
  {
    for (const auto& [name, version] : afterwards()) {
      if (m_table.package(name) == nullptr) {
        continue;
      }
      const PackageSupport present = release_may_serve(m_table, query_for(name), version);
      const PackageSupport best = versions_serving(m_table, query_for(name));
      if (!must_change(name, version, present, best)) {
        hold(name, version, best);
      } else if (serves(best)) {
        TRY(take(name, version, present, best));
      } else if (best.answer == PackageSupport::Answer::none) {
        leave_unserved(name, best.reason);
      }
    }
    return {};
  }

  void
  hold(const std::string& name, const std::string& version, const PackageSupport& best)
  {
    if (!serves(best) || best.includes_newest || best.package != name || !best.index.empty()) {
      return;
    }
    const bool is_among_them = Requirement::parse(best.requirement)->allows(version);
    m_result.limits.push_back(
      {.requirement = is_among_them ? best.requirement : name + "==" + version,
       .why = is_among_them ? best.reason : "",
       .holds_back = true});
  }

  Result<>
  take(const std::string& name,
       const std::string& version,
       const PackageSupport& present,
       const PackageSupport& best)
  {
    PackageOrder order = m_result.order;
    if (best.package != name) {
      order.change.removed.push_back(name);
    }
    Strings notes;
    const auto line = best.index.empty() ? best.requirement : makers_wheel(best, version);
    const auto amended = line.and_then([&](const std::string& wanted) {
      order.change.wanted.push_back(wanted);
      return amend_for(best, order, notes);
    });
    TRY(check_interrupt());
    std::string complaint = amended ? "" : amended.error().message;
    TRY_ASSIGN(const bool is_possible, amended ? is_resolved(order, complaint) : false);
    if (is_possible) {
      append(m_result.notes, notes);
      hold(best.package, best.newest, best);
      return {};
    }
    if (serves(present) && best.index.empty()) {
      return {};
    }
    const bool is_for_another_release =
      m_request.is_new_pytorch && m_table.package(name)->follows != Follows::nothing;
    if (is_for_another_release) {
      return refusal("no {} with code for the card fits PyTorch {}", name, *m_request.torch);
    }
    leave_unserved(name,
                   fmt::format("{} {} has the code, but cannot be had here: {}.",
                               present.reason,
                               best.requirement,
                               join(without_line_breaks(complaint), " ")));
    return {};
  }

  static Strings
  without_line_breaks(std::string_view text)
  {
    const auto words = tokens(text.substr(0, text.find_last_not_of(". \n") + 1));
    return {words.begin(), words.end()};
  }

  // The same version where they have it, and else the newest that is known to serve.
  Result<std::string>
  makers_wheel(const PackageSupport& best, const std::string& version) const
  {
    const std::string& index = m_request.makers_index.empty() ? best.index : m_request.makers_index;
    TRY_ASSIGN(auto links, wheels_in_index(index, best.package, m_request.python));
    auto link =
      std::ranges::find(links, version, [](const WheelLink& one) { return one.name.version; });
    const WheelLink* chosen = link == links.end() ? nullptr : &*link;
    if (chosen == nullptr) {
      const Requirement known = *Requirement::parse(best.requirement);
      std::erase_if(links, [&](const WheelLink& one) { return !known.allows(one.name.version); });
      chosen = newest_wheel(links);
    }
    if (chosen == nullptr) {
      return refusal("{} has no wheel of it for Python {}", index, m_request.python.version);
    }
    const bool is_remote = is_web_address(chosen->location);
    return fmt::format("{} @ {}{}",
                       best.package,
                       is_remote ? chosen->location
                                 : file_url(absolute_path(to_path(chosen->location))),
                       chosen->sha256.empty() ? "" : "#sha256=" + chosen->sha256);
  }

  // The releases that would refuse that build, or that build would refuse PyTorch, though they
  // work.
  Result<>
  amend_for(const PackageSupport& best, PackageOrder& order, Strings& notes) const
  {
    const auto versions = afterwards();
    for (const Amendment& row : m_table.amendments) {
      const bool takes_it =
        row.taken == best.package && row.taken_version == Version::parse_prefix(best.newest);
      const bool takes_pytorch = row.package == best.package && row.taken == "torch"
                                 && row.taken_version == m_request.torch
                                 && Requirement::parse(best.requirement)->allows(row.last.text());
      const auto present = versions.find(row.package);
      if ((!takes_it && !takes_pytorch) || present == versions.end()
          || Version::parse_prefix(present->second) < row.first
          || present->second.ends_with(k_amended_label)) {
        continue;
      }
      const std::string version =
        Version::parse_prefix(present->second) > row.last ? row.last.text() : present->second;
      const Path original = m_request.folder / to_path(row.package);
      TRY(m_request.installer.download(row.package + "==" + version, "", original));
      for (const DirectoryEntry& wheel : list_directory(original)) {
        TRY(write_amended_wheel(original / to_path(wheel.name), row, m_request.folder));
      }
      add_once(order.list.options, "--find-links " + file_url(m_request.folder));
      order.change.wanted.push_back(fmt::format("{}=={}{}", row.package, version, k_amended_label));
      notes.push_back(fmt::format("{} {} does not ask for {} {}, but works with it. Its list of "
                                  "requirements is amended, and its version ends in {}.",
                                  row.package,
                                  version,
                                  row.taken,
                                  row.taken_version,
                                  k_amended_label));
    }
    return {};
  }

  Result<>
  add_libraries()
  {
    for (const auto& [name, version] : afterwards()) {
      const PackageSupport support = release_may_serve(m_table, query_for(name), version);
      if (support.library_files.empty()) {
        continue;
      }
      m_result.library_files[m_table.package(name)->module] = support.library_files;
      // Someone who has NVIDIA's own installation needs no second copy.
      const bool stays = is_untouched(name, version) && !m_request.is_new_pytorch;
      if (stays && missing_library_file(m_request.python, support.library_files).empty()) {
        continue;
      }
      if (!support.unobtainable.empty()) {
        m_result.lacks_library = true;
        leave_unserved(name,
                       fmt::format("It needs {}, which pip cannot install for this card here.",
                                   join_prose(support.unobtainable, "and")));
        continue;
      }
      PackageOrder order = m_result.order;
      append(order.change.wanted, support.libraries);
      std::string complaint;
      TRY_ASSIGN(const bool is_possible,
                 support.libraries.empty() ? true : is_resolved(order, complaint));
      if (!is_possible) {
        leave_unserved(name,
                       fmt::format("It needs {}, which cannot be had here: {}.",
                                   join_prose(support.libraries, "and"),
                                   join(without_line_breaks(complaint), " ")));
      }
    }
    return {};
  }

  // So that a later `pip install` brings code for the card. There is no bound where pip could not
  // meet it alone: on a package that is made for one PyTorch, or whose users must be amended.
  void
  bound_absent_packages()
  {
    const auto versions = afterwards();
    for (const CudaPackage& package : m_table.packages) {
      PackageQuery query = query_for(package.name);
      if (package.follows == Follows::nothing) {
        query.cuda = query.cudnn = std::nullopt;
      }
      const PackageSupport best = versions_serving(m_table, query);
      const bool needs_amending = std::ranges::any_of(
        m_table.amendments, [&](const Amendment& row) { return row.taken == best.package; });
      if (!versions.contains(package.name) && package.follows != Follows::major
          && !needs_amending) {
        hold(package.name, best.newest, best);
      }
    }
  }

  const GpuRequest& m_request;
  PackageTable m_table;
  GpuBuilds m_result;
  Strings m_blamed; // installed packages whose files were found wanting
};

} // namespace

Result<GpuBuilds>
choose_gpu_builds(const GpuRequest& request, PackageOrder order)
{
  TRY_ASSIGN(PackageTable table, load_package_table());
  return BuildChooser(request, std::move(table), std::move(order)).choose();
}

Result<bool>
do_without_pytorch(const InstallRules& rules, const std::vector<ResolvedPackage>& packages)
{
  TRY_ASSIGN(const PackageTable table, load_package_table());
  bool has_engine = false;
  for (const ResolvedPackage& package : packages) {
    // Those with a probe use PyTorch where they find it, and do not ask for it.
    if (package.name == "torch" || rules.probes.contains(package.name)) {
      return false;
    }
    const CudaPackage* engine = table.package(package.name);
    has_engine = has_engine || (engine != nullptr && engine->follows == Follows::nothing);
  }
  return has_engine;
}

} // namespace oldflame

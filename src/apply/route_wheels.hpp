#pragma once

#include "apply/blame.hpp"
#include "installer/installer.hpp"
#include "installer/simple_index.hpp"
#include "repair/install_plan.hpp"
#include "rewrite/retarget.hpp"

namespace oldflame {

// The wheels of PyTorch and its companions for one recipe and one Python, on their way from the
// recipe's source, through its transforms, into the cache.
class RouteWheels
{
public:
  RouteWheels(const Catalog& catalog, const Recipe& recipe, const Interpreter& python);

  // A wheel whose package has hashes in the user's list has to have one of them, as it is fetched.
  void keep_to(std::map<std::string, Strings> hashes);

  // Looks for PyTorch's wheel and returns the bytes that are left to fetch, if they are known. It
  // fails only if the source answers, and does not have it.
  Result<std::optional<uint64_t>> look_up(const Pip& pip);

  // Gets them, unless the cache has them. Companions that are not to be installed are fetched too
  // where pip would not find the right ones later, but nothing depends on that.
  Result<> fetch(Installer& installer, FailureCause& cause, Progress& progress);

  // Only PyTorch's libraries go into `retargeting.unpacked`.
  Result<> transform(const Retargeting& retargeting, Progress& progress);

  // For a build to put its wheels into.
  const Path& folder() const;

  // As they are to be installed, by package.
  const std::map<std::string, Path>& wheels() const;

  // Reads them whole. An installer that fails on one may as well be at fault itself.
  bool is_damaged() const;

  // Frees the cache of a release that has failed.
  void drop();

private:
  // Nothing where only pip can tell. Fails if the source is known not to have it.
  Result<std::optional<WheelLink>> locate(const std::string& package, const Pip& pip);
  Result<std::vector<WheelLink>> official_links(const std::string& package, const Pip& pip) const;
  Result<> fetch_one(const std::string& package,
                     Installer& installer,
                     FailureCause& cause,
                     Progress& progress);
  Result<Path>
  obtain(const std::string& package, Installer& installer, FailureCause& cause, Progress& progress);
  Result<Path> have_pip_fetch(const std::string& package,
                              Installer& installer,
                              FailureCause& cause,
                              Progress& progress);
  Result<> check_hash(const std::string& package, const std::string& sha256) const;
  std::string official_index() const;
  std::optional<Path> cached(const std::string& package) const;
  const WheelLink* right_one(const std::vector<WheelLink>& links, const std::string& package) const;

  const Catalog& m_catalog;
  const Recipe& m_recipe;
  Interpreter m_python;
  Path m_folder;
  std::map<std::string, Path> m_wheels;
  std::map<std::string, std::optional<WheelLink>> m_located;
  std::map<std::string, Strings> m_hashes;
  std::optional<Error> m_unreadable_page;
};

} // namespace oldflame

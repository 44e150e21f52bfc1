#include "store/conda_client.hpp"

#include "base/files.hpp"
#include "installer/conda.hpp"

namespace oldflame {

std::optional<Supply>
missing_conda(const Downloads& downloads)
{
  auto supply = supply_from(downloads, downloads.find(Part::conda, host_os()));
  if (!supply || find_conda() || is_stored(supply->folder())) {
    return std::nullopt;
  }
  return supply;
}

Result<Path>
find_or_fetch_conda(const Downloads& downloads, Progress& progress)
{
  if (const auto own = find_conda()) {
    return *own;
  }
  const auto supply = supply_from(downloads, downloads.find(Part::conda, host_os()));
  if (!supply) {
    return failure("none of micromamba, mamba and conda was found");
  }
  const auto folder = store(downloads, *supply, progress);
  if (!folder) {
    return with_context("micromamba, which fetches from conda-forge", folder.error());
  }
  return *folder / executable_name(supply->info.title);
}

Result<Path>
find_or_fetch_conda(Progress& progress)
{
  TRY_ASSIGN(const Downloads downloads, catching([] { return read_downloads(current_data); }));
  return find_or_fetch_conda(downloads, progress);
}

Result<>
install_from_conda_forge(const Path& client, const Download& row, const Path& prefix)
{
  // micromamba lists what it creates in ~/.conda/environments.txt, and has no setting against
  // that. It lists nothing when it installs into an environment, and this file makes an empty one.
  TRY(make_directories(prefix / "conda-meta"));
  TRY(write_file(prefix / "conda-meta" / "history", ""));
  Command install = conda_forge_command(client, "install", prefix, row.conda);
  install.environment["CONDA_REGISTER_ENVS"] = "false"; // conda's own setting
  if (row.alone) {
    install.arguments.emplace_back("--no-deps");
  }
  // Without --quiet, with which micromamba keeps the reason for a failure to itself.
  TRY(run_checked(install, to_text(client.stem())));
  return {};
}

} // namespace oldflame

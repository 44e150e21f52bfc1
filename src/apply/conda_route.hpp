#pragma once

#include "apply/blame.hpp"
#include "journal/transaction.hpp"
#include "plan/recipe.hpp"

namespace oldflame {

// Has conda install a recipe whose source is conda-forge. Unlike pip and uv, it works in the
// environment itself.
class CondaRoute
{
public:
  CondaRoute(const Catalog& catalog, const Recipe& recipe, FailureCause& cause, Progress& progress);

  // Makes the locked folder a new environment with the packages in it.
  Result<Interpreter> create(LockedEnvironment& environment, const std::optional<Version>& python);

  Result<> install_into(const Interpreter& python, Transaction& transaction);

private:
  Result<std::string> run_conda(const Path& prefix, const Strings& arguments);
  Result<> remove_pip_copies(const Interpreter& python, Transaction& transaction) const;

  const Catalog& m_catalog;
  const Recipe& m_recipe;
  FailureCause& m_cause;
  Progress& m_progress;
};

} // namespace oldflame

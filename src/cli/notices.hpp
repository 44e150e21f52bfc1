#pragma once

#include "machine/python.hpp"
#include "plan/recipe.hpp"

// What the user has to know before an environment is changed. Each is whole lines, or empty.

namespace oldflame {

// Names the programs that run from those folders; see running_from.
std::string running_notice(const Paths& programs, const Path& libraries);

// Names the extensions whose code would be changed with PyTorch's, for a card of that architecture.
std::string extensions_notice(const Catalog& catalog, const Path& folder, Arch card);

// Both, for an environment and the recipe, if any, that is to be carried out in it.
std::string change_notices(const Catalog& catalog, const Interpreter& python, const Recipe* recipe);

} // namespace oldflame

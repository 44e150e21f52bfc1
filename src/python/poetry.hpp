#pragma once

#include "python/project_toml.hpp"

namespace oldflame {

// The project with what its [tool.poetry] says put into the standard table and uv's, where those
// say nothing. Poetry's manual has the forms under "Dependency specification" and "Repositories".
Result<toml::table> with_poetry_translated(toml::table project);

} // namespace oldflame

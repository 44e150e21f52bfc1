#pragma once

#include "machine/python.hpp"

namespace oldflame {

// All that `python -m venv` puts at the top of a new environment, on either system.
Strings venv_entries();

// Makes a venv with no packages in it, not even pip: some Pythons lack the means to add it, and the
// others take seconds.
Result<Interpreter> create_empty_venv(const Interpreter& base, const Path& folder);

// Makes one with the pip and setuptools that come with that Python, if any do.
Result<Interpreter> create_venv(const Interpreter& base, const Path& folder);

} // namespace oldflame

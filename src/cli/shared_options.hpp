#pragma once

#include "cli/command.hpp"
#include "examine/locate.hpp"
#include "plan/request.hpp"

// Options that several commands take.

namespace oldflame {

// `own`, then --gpu, --driver, --os, --python and --machine.
Options with_machine_options(Options own);
Description description_of(const Invocation& invocation);
Result<Described> read_machine(const Invocation& invocation);

// `own`, then --torch, --cuda, --route, --with and --force, then the machine's.
Options with_request_options(Options own);
Result<Request> read_request(const Invocation& invocation);

Option index_option();
Option torch_index_option();
Option extension_index_option();

// The catalog, with the wheels of the indexes that --index names.
Result<Catalog> with_indexes(Catalog catalog, const Strings& locations, Progress& progress);

// Where a command that changes nothing looks for the environment: `doctor`, `explain` or `verify`.
Whereabouts whereabouts_to_read(const Invocation& invocation,
                                const std::string& command,
                                const Machine& machine);

} // namespace oldflame

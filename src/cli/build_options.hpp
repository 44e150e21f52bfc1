#pragma once

#include "cli/command.hpp"
#include "compile/job.hpp"

// What `build` and `env` share.

namespace oldflame {

Option licence_option();
Option nvidia_packages_option();

// Shows NVIDIA's terms, and asks unless that option was given. --yes is no answer.
std::function<bool(const std::string&)> licence_question(const Invocation& invocation);

// `own`, then the options that shape a build, then those of a request.
Options with_build_options(Options own);

// The job that the options ask for. Where there is none, the answer that says why.
tl::expected<BuildJob, Answer> read_job(const Invocation& invocation, const BuildRules& rules);

// The machine, the route and the environment.
Json job_json(const Catalog& catalog, const BuildJob& job);

} // namespace oldflame

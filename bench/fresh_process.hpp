#pragma once

#include <filesystem>
#include <string>

#include "bench/json.hpp"

namespace squall::bench {

/// What `bench --in-this-process NAME` answers in a new process with the given kernel cache. Throws Error if it fails.
Json run_in_new_process(const std::string& name, Device device, const std::filesystem::path& cache);

/// How that process answers.
void print_answer(const Json& answer);

}  // namespace squall::bench

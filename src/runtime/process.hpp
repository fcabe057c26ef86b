#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace squall::runtime {

/// Runs a program, without a shell, to its end, with its output in `log`. False if it is known to have failed.
/// `settings`, each NAME=VALUE, override this process's environment.
bool run_process(std::vector<std::string> words, const std::filesystem::path& log,
                 std::vector<std::string> settings = {});

}  // namespace squall::runtime

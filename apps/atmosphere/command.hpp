#pragma once

#include <CLI/App.hpp>

namespace squall::atmosphere {

/// Adds `run`.
void add_command(CLI::App& app);

}  // namespace squall::atmosphere

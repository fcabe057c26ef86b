#pragma once

#include "bench/command.hpp"

namespace squall::bench {

/// Adds `trial`, which counts how often `compare` is right about this build beside a busy neighbour.
void add_trial(CLI::App& bench);

}  // namespace squall::bench

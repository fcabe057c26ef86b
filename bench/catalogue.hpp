// Squall's own cases, as a subcommand.
#pragma once

#include <optional>

#include "bench/command.hpp"
#include "peers.hpp"

namespace squall::bench {

/// Adds `bench`. With peers it has only the cases that they have too.
void add_command(CLI::App& app, const std::optional<Peers>& peers = {});

}  // namespace squall::bench

#pragma once

#include <span>

#include "graph/problem.hpp"

namespace squall::interpret {

/// Computes the outputs in the plainest way, one whole node after another. It is the executable form of the language,
/// and shares no scheduling or indexing with the compiled back ends.
/// `arguments` holds the value of each number and the host address of each array, and `outputs` the outputs' addresses.
void run(const graph::Problem& problem, std::span<const graph::Value> arguments, std::span<const graph::Value> outputs);

}  // namespace squall::interpret

#pragma once

#include <functional>
#include <vector>

#include "squall/column/block_matrix.hpp"

namespace squall::column {

/// Gives a field for some or all variables of a state, on at least their levels. A missing one is zero.
using Tendency = std::function<State(const State&)>;

/// The derivative of `tendency` at `state`, without the blocks `dropped`. Fields that the function captures are
/// constants. Throws TraceError, with the block's name, for a term that couples columns or is dense along `dim`.
BlockMatrix jacobian(const Tendency& tendency, const State& state, Dim dim, const std::vector<BlockName>& dropped = {});

/// Compares a matrix with central differences of `tendency` at `state`. For each row and column variable it gives one
/// number: the largest difference in that block, as a share of the block's largest entry. Use f64.
std::map<std::string, State> check_jacobian(const BlockMatrix& matrix, const Tendency& tendency, const State& state);

}  // namespace squall::column

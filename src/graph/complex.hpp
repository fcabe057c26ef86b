#pragma once

#include <vector>

#include "graph/op.hpp"
#include "squall/graph/field.hpp"

namespace squall::graph {

/// Writes an operation on complex fields of one dtype as real ones on their parts, so that no back end needs to know
/// complex numbers. Throws TraceError if it is not defined on them.
Field apply_to_complex(Op op, const std::vector<Field>& operands);

}  // namespace squall::graph

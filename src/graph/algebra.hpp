// Arithmetic for generated expressions, which leaves out what a literal 1 or -1 makes needless.
#pragma once

#include <optional>

#include "squall/graph/edges.hpp"

namespace squall::graph {

/// The value of a literal that has no dtype yet.
std::optional<double> literal_of(const Field& x);

Field negated(const Field& x);
Field times(const Field& a, const Field& b);
Field plus(const Field& a, const Field& b);

/// `x`, with `dtype` if it has none yet.
Field typed(const Field& x, DType dtype);

/// `x` shifted, also if it lacks the dimension.
inline Field shifted(const Field& x, Dim dim, std::int64_t offset) { return x.has(dim) ? x(dim + offset) : x; }

/// `x` at one symbolic index, also if it lacks the dimension or is extended to there.
Field at_level(const Field& x, Dim dim, const Field& level);

/// The own range of `x`.
FieldRange range_of(const Field& x, Dim dim);

}  // namespace squall::graph

#pragma once

#include "squall/graph/field.hpp"

namespace squall::graph {

/// `x` as a variable to differentiate by, which no other use of `x` is taken for.
Field independent(const Field& x);

}  // namespace squall::graph

// Generated programs of any size.
#pragma once

#include <vector>

#include "squall/squall.hpp"

namespace squall::bench {

/// A little over `nodes` operations on the fields: arithmetic and choices, with a stencil on a computed value now and
/// then.
std::vector<Field> large_program(std::vector<Field> fields, int nodes);

/// A chain of `depth` operations, each of which needs the one before.
Field deep_chain(Field x, int depth);

}  // namespace squall::bench

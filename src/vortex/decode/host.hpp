// Any node on the CPU, strings and nested types included.
#pragma once

#include "vortex/decode/data.hpp"

namespace squall::vortex {

/// The result does not point into the segment.
Data decode_on_host(const Node& node, Budget& budget);

/// The rows of a node of integers as i64, whatever its validity.
Buffer decode_integers(const Node& node, Budget& budget);
/// Nothing if no row can be null.
Buffer decode_validity(const Node& node, Budget& budget);

/// The rows of `values` that the codes name. `codes` holds integers of `code_type`.
Data look_up(const Data& values, const Data& codes, DType code_type, Budget& budget);

/// Throws unless the offsets ascend from 0 or more to `limit` or less.
void check_offsets(const Buffer& offsets, std::int64_t limit);

}  // namespace squall::vortex

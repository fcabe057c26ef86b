// Reductions, over the whole range of some dimensions or of all. Each dimension is reduced by a binary tree that is
// aligned to the indices, and several are reduced in the order of their names, so layout and schedule change no bit.
// The slots of a Connectivity come before other dimensions. They are reduced left to right, without absent neighbours.
#pragma once

#include "squall/graph/field.hpp"

namespace squall {

/// Adds in the dtype `accumulator`, which the result has too. Without one, bools and integers add in 64 bits, f16 in
/// f32, and other dtypes in their own.
Field sum(const Field& x);
Field sum(const Field& x, const Dims& dims);
Field sum(const Field& x, DType accumulator);
Field sum(const Field& x, const Dims& dims, DType accumulator);

Field prod(const Field& x);
Field prod(const Field& x, const Dims& dims);

// A NaN is passed on. An empty range is an error.
Field min(const Field& x);
Field min(const Field& x, const Dims& dims);
Field max(const Field& x);
Field max(const Field& x, const Dims& dims);

// Whether any value, or every value, is not zero.
Field any(const Field& x);
Field any(const Field& x, const Dims& dims);
Field all(const Field& x);
Field all(const Field& x, const Dims& dims);

}  // namespace squall

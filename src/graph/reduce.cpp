#include "squall/graph/reduce.hpp"

#include <fmt/format.h>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/edges.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/scan.hpp"

namespace squall {
namespace {

using graph::Op;
using graph::Tracer;

Field reduce_along(Op op, const Field& x, Dim dim) {
  Tracer& tracer = Tracer::current();
  const int number = tracer.find(x, dim, "reduce");
  if (number < 0)
    throw ArgumentError(fmt::format("a reduction along {} needs a field with that dimension", dim.name()));
  if (op == Op::multiply && graph::is_complex(x.dtype())) {
    // A tree combines one real value at a time, and a complex product mixes two. An extra level serves an empty range.
    const Field padded = pad(x, dim, 1)[dim.range(first(x, dim), last(x, dim) + 2)];
    return take(scan(dim, std::multiplies<>(), 1, padded), dim, max(first(x, dim), last(x, dim)));
  }
  std::vector operands{x};
  if (op != Op::minimum && op != Op::maximum)
    operands.push_back(cast(op == Op::multiply || op == Op::bit_and, x.dtype()));
  return tracer.add({.kind = graph::Kind::reduce, .dtype = x.dtype(), .op = op, .dim = number}, operands);
}

Field reduce(Op op, const Field& x, Dims dims, DType dtype) {
  Tracer::current().require_outside_loops(x, "reduce");
  std::ranges::sort(dims, {}, &Dim::name);
  if (const auto twice = std::ranges::adjacent_find(dims); twice != dims.end()) {
    throw ArgumentError(fmt::format("a reduction was given {} twice", twice->name()));
  }
  Field result = cast(x, dtype);
  for (const Dim dim : dims) result = reduce_along(op, result, dim);
  return result;
}

DType default_accumulator(DType dtype) {
  if (dtype >= DType::f16) return std::max(dtype, DType::f32);
  return core::is_unsigned(dtype) ? DType::u64 : DType::i64;
}

Field extremum(Op op, const Field& x, const Dims& dims) {
  const DType dtype = x.dtype();
  if (graph::is_complex(dtype)) {
    throw TraceError(fmt::format("min and max are not defined on {}. Use real, imag or abs.", name_of(dtype)));
  }
  // Back ends cannot order bools or f16, and both detours are exact.
  return cast(reduce(op, x, dims,
                     dtype == DType::boolean ? DType::i32
                     : dtype == DType::f16   ? DType::f32
                                             : dtype),
              dtype);
}

/// Reduces ones and zeros, since each back end holds bools in its own way.
Field truth(Op op, const Field& x, const Dims& dims) {
  return reduce(op, cast(x, DType::boolean), dims, DType::i32) != 0;
}

}  // namespace

Field sum(const Field& x) { return sum(x, x.dims()); }
Field sum(const Field& x, const Dims& dims) { return sum(x, dims, default_accumulator(x.dtype())); }
Field sum(const Field& x, DType accumulator) { return sum(x, x.dims(), accumulator); }

Field sum(const Field& x, const Dims& dims, DType accumulator) {
  if (accumulator == DType::boolean || accumulator == DType::f16) {
    throw TraceError(fmt::format("a sum cannot accumulate in {}", name_of(accumulator)));
  }
  return reduce(Op::add, x, dims, accumulator);
}

Field prod(const Field& x) { return prod(x, x.dims()); }
Field prod(const Field& x, const Dims& dims) { return reduce(Op::multiply, x, dims, default_accumulator(x.dtype())); }

Field min(const Field& x) { return min(x, x.dims()); }
Field min(const Field& x, const Dims& dims) { return extremum(Op::minimum, x, dims); }
Field max(const Field& x) { return max(x, x.dims()); }
Field max(const Field& x, const Dims& dims) { return extremum(Op::maximum, x, dims); }

Field any(const Field& x) { return any(x, x.dims()); }
Field any(const Field& x, const Dims& dims) { return truth(Op::bit_or, x, dims); }
Field all(const Field& x) { return all(x, x.dims()); }
Field all(const Field& x, const Dims& dims) { return truth(Op::bit_and, x, dims); }

}  // namespace squall

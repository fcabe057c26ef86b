#include "squall/graph/reduce.hpp"

#include <fmt/format.h>

#include <limits>

#include "graph/presence.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/edges.hpp"
#include "squall/graph/iterate.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/scan.hpp"

namespace squall {
namespace {

using graph::Op;
using graph::Tracer;

/// Kernels reduce one real value at a time, and a complex product mixes two. So each point walks the same tree by
/// itself, with the finished subtrees on a stack, newest first.
Field complex_product(const Field& x, Dim dim) {
  constexpr int stack_depth = 42;  // enough for 2^40 factors
  const Field end = last(x, dim) + 1, one = cast(1, x.dtype());
  const Field factors = pad(x, dim, 1)[dim.range(first(x, dim), end + 1)];  // never empty
  // The next index, the newest subtree's number on its level, the number of subtrees, and the stack.
  using State = std::tuple<Field, Field, Field, std::vector<Field>>;
  const auto step = [&](const State& state) {
    const auto& [index, number, count, stack] = state;
    const Field merges = (count > 1) & (((number & 1) != 0) | (index == end));
    std::vector<Field> next{where(merges, stack[1] * stack[0], take(factors, dim, index))};
    for (int n = 1; n < stack_depth; ++n)
      next.push_back(where(merges, stack[std::min(n + 1, stack_depth - 1)], stack[n - 1]));
    return State{index + !merges, where(merges, number >> 1, index), count + where(merges, -1, 1), next};
  };
  const auto is_done = [&](const State& state) { return (std::get<0>(state) == end) & (std::get<2>(state) <= 1); };
  constexpr int most = std::numeric_limits<int>::max();
  const State start{cast(first(x, dim), DType::i64), 0, 0, std::vector(stack_depth, one)};
  return std::get<3>(
             iterate([&](const State& state) { return iterate(step, state, is_done, most); }, start, is_done, most))
      .front();
}

Field reduce_along(Op op, const Field& x, Dim dim) {
  Tracer& tracer = Tracer::current();
  const int number = tracer.find(x, dim, "reduce");
  if (number < 0)
    throw ArgumentError(fmt::format("a reduction along {} needs a field with that dimension", dim.name()));
  if (op == Op::multiply && graph::is_complex(x.dtype())) return complex_product(x, dim);
  std::vector operands{x};
  if (op != Op::minimum && op != Op::maximum)
    operands.push_back(cast(op == Op::multiply || op == Op::bit_and, x.dtype()));
  return tracer.add({.kind = graph::Kind::reduce, .dtype = x.dtype(), .op = op, .dim = number}, operands);
}

Field reduce_slots(Op op, const Field& x, Dim slot, const std::optional<Field>& present) {
  Tracer& tracer = Tracer::current();
  const DType dtype = x.dtype();
  if (op == Op::multiply && graph::is_complex(dtype)) {
    const auto step = [&](const Field& product, const Field& factor) {
      return where(present.value_or(true), product * factor, product);
    };
    return take(scan(slot, step, cast(1, dtype), x), slot, last(x, slot));
  }
  std::vector operands{x, op == Op::minimum || op == Op::maximum
                              ? tracer.intern({.dtype = dtype, .value = graph::identity_of(op, dtype)})
                              : cast(op == Op::multiply || op == Op::bit_and, dtype)};
  if (present) operands.push_back(*present);
  return tracer.add({.kind = graph::Kind::reduce_slots, .dtype = dtype, .op = op, .dim = tracer.declare(slot)},
                    operands);
}

/// Reduces the slots among `dims`, and takes them out. A value counts only if it is present along all of them.
Field reduce_neighbours(Op op, Field x, Dims& dims) {
  std::vector<Dim> slots;
  std::optional<Field> present;
  for (const Dim dim : dims) {
    const std::optional<std::vector<Field>> masks = graph::find_presence(x, dim);
    if (!masks) continue;
    slots.push_back(dim);
    for (const Field& mask : *masks) present = present ? *present & mask : mask;
  }
  // In a chain, the neighbours along one slot may be absent for only some of those along another.
  for (const Dim other : slots.empty() ? std::vector<Dim>() : x.dims()) {
    if (std::ranges::count(dims, other) > 0 || !graph::may_be_slot(other)) continue;
    for (const Field& mask : graph::find_presence(x, other).value_or(std::vector<Field>())) {
      if (std::ranges::any_of(slots, [&](Dim slot) { return mask.has(slot); }))
        present = present ? *present & mask : mask;
    }
  }
  for (const Dim slot : slots) {
    x = reduce_slots(op, x, slot, present);
    if (present && present->has(slot))
      present = reduce_slots(Op::bit_or, cast(*present, DType::i32), slot, std::nullopt) != 0;
    std::erase(dims, slot);
  }
  return x;
}

Field reduce(Op op, const Field& x, Dims dims, DType dtype) {
  Tracer::current().require_outside_loops(x, "reduce");
  std::ranges::sort(dims, {}, &Dim::name);
  if (const auto twice = std::ranges::adjacent_find(dims); twice != dims.end()) {
    throw ArgumentError(fmt::format("a reduction was given {} twice", twice->name()));
  }
  Field result = reduce_neighbours(op, cast(x, dtype), dims);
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
  if (dtype == DType::boolean) return reduce(op, x, dims, DType::i32) > 0;
  return cast(reduce(op, x, dims, dtype == DType::f16 ? DType::f32 : dtype), dtype);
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

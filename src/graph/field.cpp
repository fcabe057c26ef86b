#include "squall/graph/field.hpp"

#include <fmt/format.h>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall {
namespace {

using graph::Kind;
using graph::Tracer;

/// Small enough that no chain of shifts in a graph of any size can overflow an index.
constexpr std::int64_t max_shift = std::int64_t{1} << 36;

Field range_end(const Field& field, Dim dim, graph::Value which) {
  Tracer& tracer = Tracer::current();
  tracer.require_outside_loops(field, "ask for the range of");
  const int number = tracer.find(field, dim, "ask for a range");
  if (number < 0)
    throw ArgumentError(fmt::format("first, last and size need a field with the dimension {}", dim.name()));
  return tracer.intern({.kind = Kind::range_end,
                        .dtype = DType::i64,
                        .weak = true,
                        .dim = number,
                        .value = which,
                        .operands = {tracer.id_of(tracer.part(field, 0))}});
}

Field with_hint(const Field& x, graph::Hint hint) {
  Tracer& tracer = Tracer::current();
  const auto [dtype, weak] = tracer.type_of(x);
  return tracer.add({.kind = Kind::hint, .dtype = dtype, .weak = weak, .value = static_cast<graph::Value>(hint)}, {x});
}

}  // namespace

Field::Field(const Array&) {
  throw TraceError(
      "an Array was used where a Field is needed. Maths is written inside a function given to jit, and a "
      "program cannot capture arrays: pass the array as an argument.");
}

DType Field::dtype() const { return Tracer::current().type_of(*this).dtype; }

std::vector<Dim> Field::dims() const {
  Tracer& tracer = Tracer::current();
  const graph::DimSet numbers = tracer.node_of(*this).dims;
  std::vector<Dim> dims;
  for (const int dim : numbers) dims.push_back(tracer.graph().dims[dim]);
  return dims;
}

bool Field::has(Dim dim) const { return std::ranges::count(dims(), dim) > 0; }

Field Field::operator()(Shift shift) const {
  Tracer& tracer = Tracer::current();
  tracer.require_outside_loops(*this, "shift");
  if (shift.offset > max_shift || shift.offset < -max_shift) {
    throw RangeError(fmt::format("the shift {} along {} is beyond 2^36", shift.offset, shift.dim.name()));
  }
  const int dim = tracer.find(*this, shift.dim, "shift");
  if (dim < 0 || shift.offset == 0) return *this;
  return tracer.add({.kind = Kind::shift, .dtype = dtype(), .dim = dim, .value = shift.offset}, {*this});
}

Field Field::operator[](const Range& range) const { return (*this)[FieldRange{range.dim, range.begin, range.end}]; }

Field Field::operator[](const FieldRange& range) const {
  Tracer& tracer = Tracer::current();
  tracer.require_outside_loops(*this, "restrict");
  const int dim = tracer.declare(range.dim);
  return tracer.add({.kind = Kind::restrict, .dtype = dtype(), .dim = dim, .dims = graph::DimSet::of(dim)},
                    {*this, tracer.require_symbolic_integer(range.begin, "a range"),
                     tracer.require_symbolic_integer(range.end, "a range")});
}

Field::operator bool() const {
  throw TraceError(
      "a Field was used as a bool, but it has no value while the program is traced. Use where(condition, "
      "a, b) in place of if and ?:, and & | in place of && ||.");
}

FieldRange Dim::range(const Field& begin, const Field& end) const { return {*this, begin, end}; }

Field first(const Field& field, Dim dim) { return range_end(field, dim, 0); }
Field last(const Field& field, Dim dim) { return range_end(field, dim, 1) - 1; }
Field size(const Field& field, Dim dim) { return range_end(field, dim, 1) - range_end(field, dim, 0); }

Field index(Dim dim) {
  Tracer& tracer = Tracer::current();
  const int number = tracer.declare(dim);
  return tracer.add({.kind = Kind::index, .dtype = DType::i64, .dim = number, .dims = graph::DimSet::of(number)});
}

Field rename(const Field& field, Dim from, Dim to) {
  Tracer& tracer = Tracer::current();
  tracer.require_outside_loops(field, "rename a dimension of");
  const int old_number = tracer.find(field, from, "rename");
  if (old_number < 0 || from == to) return field;
  if (field.has(to)) {
    throw ArgumentError(fmt::format("cannot rename {} to {}: the field has both already", from.name(), to.name()));
  }
  const int number = tracer.declare(to);
  return tracer.add({.kind = Kind::rename,
                     .dtype = field.dtype(),
                     .dim = number,
                     .dims = graph::DimSet::of(number),
                     .taken = {old_number}},
                    {field});
}

Field take(const Field& field, Dim dim, const Field& indices) { return take(field, Dims(dim), std::vector{indices}); }

Field take(const Field& field, const Dims& dims, const std::vector<Field>& indices) {
  Tracer& tracer = Tracer::current();
  tracer.require_outside_loops(field, "take from");
  if (dims.size() != indices.size()) {
    throw ArgumentError(fmt::format("take needs one field of indices for each dimension: {} in all, but got {}",
                                    dims.size(), indices.size()));
  }
  graph::Node node{.kind = Kind::take, .dtype = field.dtype()};
  std::vector<Field> operands{field};
  for (std::size_t n = 0; n < dims.size(); ++n) {
    const std::string_view name = dims[n].name();
    if (std::ranges::count(dims, dims[n]) > 1) throw ArgumentError(fmt::format("take was given {} twice", name));
    if (!graph::is_integer(indices[n].dtype())) {
      throw TraceError(
          fmt::format("take needs integers as indices along {}, but got {}. Round them, and cast them to i32 or i64.",
                      name, name_of(indices[n].dtype())));
    }
    const int number = tracer.find(field, dims[n], "take");
    if (number < 0) continue;
    node.taken.push_back(number);
    operands.push_back(tracer.to_index(indices[n]));
  }
  return node.taken.empty() ? field : tracer.add(node, operands);
}

Field store(const Field& x) {
  Tracer::current().require_outside_loops(x, "store");
  return with_hint(x, graph::Hint::store);
}

Field recompute(const Field& x) { return with_hint(x, graph::Hint::recompute); }

}  // namespace squall

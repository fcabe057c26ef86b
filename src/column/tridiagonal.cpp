#include "squall/column/tridiagonal.hpp"

#include <string>

#include "squall/core/error.hpp"
#include "squall/graph/edges.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/scan.hpp"

namespace squall::column {

Field solve_tridiagonal(const Field& lower, const Field& diagonal, const Field& upper, const Field& right, Dim dim) {
  const Field rows = (diagonal + right).has(dim) ? diagonal + right : lower + diagonal + upper + right;
  if (!rows.has(dim))
    throw ArgumentError("solve_tridiagonal needs an operand with the dimension " + std::string(dim.name()));
  const FieldRange levels = dim.range(first(rows, dim), last(rows, dim) + 1);
  // A zero of the solution's dtype, so that bands which are plain numbers do not widen it.
  const Field zero = cast(0, ((lower + upper + rows) / 1).dtype());
  const Field below = where(dim == levels.begin, zero, lower)[levels];
  const Field above = where(dim == levels.end - 1, zero, upper)[levels];

  using Pair = std::pair<Field, Field>;
  const auto eliminate = [](const Pair& previous, Field a, Field b, Field c, Field d) {
    const Field inverse = 1 / (b - a * previous.first);
    return Pair{c * inverse, (d - a * previous.second) * inverse};
  };
  const auto [factor, partial] = scan(dim, eliminate, Pair{zero, zero}, below, diagonal, above, right);
  return scan(
      downward(dim), [](Field next, Field c, Field d) { return d - c * next; }, zero, factor, partial);
}

}  // namespace squall::column

#include "squall/column/grid.hpp"

#include <fmt/format.h>

#include "graph/algebra.hpp"
#include "graph/assumptions.hpp"
#include "graph/op.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

using graph::range_of;
using graph::shifted;

void require_faces(std::string_view user, const Field& faces, Dim dim, int count) {
  if (graph::assume(size(faces, dim) >= count) != 0) return;
  throw RangeError(fmt::format("{} needs at least {} faces along {}, but got {}", user, count, dim.name(),
                               graph::peek(size(faces, dim))));
}

Field checked_faces(const Field& heights, Dim dim) {
  if (!heights.has(dim)) throw ArgumentError(fmt::format("a Grid needs heights with the dimension {}", dim.name()));
  require_faces("a Grid", heights, dim, 2);
  return (graph::is_real(heights.dtype()) ? heights : cast(heights, DType::f64))[range_of(heights, dim)];
}

/// `inner` on the faces that are at least `margin` from both ends, and `outer` on the others.
Field by_face(const Field& faces, Dim dim, const Field& inner, const Field& outer, int margin = 1) {
  const Region is_inner = (dim >= first(faces, dim) + margin) & (dim <= last(faces, dim) - margin);
  return where(is_inner, graph::typed(inner, faces.dtype()), outer)[range_of(faces, dim)];
}

Band divergence_of(const Grid& grid, bool is_open_below) {
  const Dim dim = grid.dim;
  const DType dtype = grid.faces.dtype();
  const Field lower = is_open_below ? Field(-1) : where(dim > first(grid.centres, dim), cast(-1, dtype), 0);
  const Field upper = where(dim < last(grid.centres, dim), cast(1, dtype), 0);
  return 1 / grid.thickness * Band(dim, grid.centres, grid.faces, {{0, lower}, {1, upper}});
}

}  // namespace

Grid::Grid(const Field& face_heights, Dim along)
    : dim(along),
      faces(checked_faces(face_heights, dim)),
      centres((faces + faces(dim + 1)) * 0.5),
      thickness(faces(dim + 1) - faces),
      face_thickness(by_face(faces, dim, centres - centres(dim - 1),
                             where(dim == first(faces, dim), thickness, thickness(dim - 1)))),
      to_faces(by_face(faces, dim, 0.5, 1) * Band(dim, faces, centres, {{-1, 1}, {0, 1}})),
      to_centres(0.5 * Band(dim, centres, faces, {{0, 1}, {1, 1}})),
      gradient(by_face(faces, dim, 1 / (centres - centres(dim - 1)), 0) *
               Band(dim, faces, centres, {{-1, -1}, {0, 1}})),
      divergence(divergence_of(*this, false)),
      open_divergence(divergence_of(*this, true)),
      from_above(dim, faces, centres, {{0, 1}}) {}

Band Grid::upwind(const Field& w) const {
  return by_face(faces, dim, 0.5, 0) * Band(dim, faces, centres, {{-1, w + abs(w)}, {0, w - abs(w)}});
}

Band Grid::upwind3(const Field& w) const {
  require_faces("upwind3", faces, dim, 4);
  const Field speed = abs(w);
  const auto entry = [&](int lowest, int of_w, int of_speed, int highest) {
    const Field beside_end = where(dim <= first(faces, dim) + 1, cast(lowest, faces.dtype()), highest) * w;
    return by_face(faces, dim, of_w * w + of_speed * speed, beside_end, 2);
  };
  return by_face(faces, dim, 1.0 / 12, 0) * Band(dim, faces, centres,
                                                 {{-2, entry(0, -1, -1, -2)},
                                                  {-1, entry(4, 7, 3, 10)},
                                                  {0, entry(10, 7, -3, 4)},
                                                  {1, entry(-2, -1, 1, 0)}});
}

Field Grid::van_leer(const Field& w, const Field& x, const Field& time_step) const {
  const Field below = shifted(x, dim, -1), above = shifted(x, dim, 1);
  const Field centred = (above - below) * 0.5;
  const Field room = min(x - min(min(below, x), above), max(max(below, x), above) - x);
  const Field slope = sign(centred) * min(abs(centred), 2 * room);
  const Field share = (1 - abs(w) * time_step / face_thickness) * 0.5;
  const Field limited = w * where(w >= 0, below + share * shifted(slope, dim, -1), x - share * slope);
  return by_face(faces, dim, limited, upwind(w)(x), 2);
}

}  // namespace squall::column

// Fills the halos of a channel in place. It is periodic along I, and has free-slip, insulating walls along J.
#pragma once

#include "grid.hpp"

namespace model {

/// Cells [0, nx) by [0, ny) of a C grid, with halos of any width and any other dimensions.
struct Channel {
  std::int64_t nx = 0, ny = 0;
  /// `u` is on the west faces. `v` is on the south faces, so its rows 0 and `ny` are the walls, which count as halo.
  Array u, v, scalar;
};

inline std::array<Array, 3> interiors(const Channel& c) {
  const Range x = I.range(0, c.nx), y = J.range(0, c.ny);
  return {c.u[x][y], c.v[x][J.range(1, c.ny)], c.scalar[x][y]};
}

/// The strips of `whole` to the south, north, west and east of `interior`. The first two include the corners.
inline std::array<Array, 4> strips(const Array& whole, const Array& interior) {
  const Range x = interior.range(I), y = interior.range(J), all_x = whole.range(I), all_y = whole.range(J);
  return {whole[J.range(all_y.begin, y.begin)], whole[J.range(y.end, all_y.end)],
          whole[y][I.range(all_x.begin, x.begin)], whole[y][I.range(x.end, all_x.end)]};
}

inline auto halos(const Channel& c) {
  const auto [u, v, scalar] = interiors(c);
  return std::array{strips(c.u, u), strips(c.v, v), strips(c.scalar, scalar)};
}

/// Extends the interiors by the edge rules, once for each strip. The rules compose, which gives the corners.
inline const auto extend = jit("extend", {"interiors"}, [](const std::array<Field, 3>& fields) {
  const auto [u, v, scalar] = fields;
  const auto around = [](Field between_walls) {
    const Field f = periodic(between_walls, I);
    return std::array{f, f, f, f};
  };
  const Field v_with_walls = pad(v, J, 0)[J.range(first(v, J) - 1, last(v, J) + 2)];
  // A wall lies between two rows of `u` and of the scalar, but on a row of `v`.
  return std::array{around(mirror(u, J, About::face)), around(mirror(v_with_walls, J, About::cell, Parity::odd)),
                    around(mirror(scalar, J, About::face))};
});

/// The outputs and the arguments are views that share no element, so no scratch memory is needed.
inline void fill_halos(const Channel& c) { extend.into(halos(c), interiors(c)); }

}  // namespace model

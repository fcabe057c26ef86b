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

/// Extends the interiors by the edge rules. The rules compose, which gives the corners.
inline const auto extend = jit("extend", {"interiors"}, [](const std::array<Field, 3>& fields) {
  const auto [u, v, scalar] = fields;
  const Field v_with_walls = pad(v, J, 0)[J.range(first(v, J) - 1, last(v, J) + 2)];
  // A wall lies between two rows of `u` and of the scalar, but on a row of `v`.
  return std::array{periodic(mirror(u, J, About::face), I),
                    periodic(mirror(v_with_walls, J, About::cell, Parity::odd), I),
                    periodic(mirror(scalar, J, About::face), I)};
});

/// The interiors are their own results, so only the halos are written, and no scratch memory is needed.
inline void fill_halos(const Channel& c) { extend.into({c.u, c.v, c.scalar}, interiors(c)); }

}  // namespace model

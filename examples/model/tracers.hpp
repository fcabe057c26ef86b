// Advection of any number of tracers in one call, in flux form on a doubly periodic grid.
#pragma once

#include "grid.hpp"

namespace model {

enum class Scheme {
  /// Constant in each cell: first order, and diffusive.
  upwind,
  /// Linear in each cell, with the harmonic mean of the one-sided slopes, and flat at extrema.
  van_leer,
};

/// What crosses each cell's lower face along `d` in one step, in units of a cell's content.
inline Field flux(Field q, Field courant, Dim d, Scheme scheme) {
  if (scheme == Scheme::upwind) return courant * where(courant > 0, q(d - 1), q);
  const Field below = q - q(d - 1), above = q(d + 1) - q;
  const Field slope = where(below * above > 0, 2 * below * above / (below + above), 0);
  const Field reach = (1 - abs(courant)) / 2;
  return courant * where(courant > 0, q(d - 1) + reach * slope(d - 1), q - reach * slope);
}

/// One forward step. `u` and `v` are Courant numbers on the west and south faces. The density is uniform, and fluxes
/// through corners are left out, so oblique flow is of first order in time. A flow without divergence makes no new
/// extrema if at most half of a cell leaves it in a step.
/// Each scheme, and each set of names, is compiled at its first call.
inline const auto advect = jit("advect", {"tracers", "u", "v", "scheme"},
                               [](std::map<std::string, Field> tracers, Field u, Field v, Scheme scheme) {
                                 for (auto& [name, tracer] : tracers) {
                                   const Field q = periodic(periodic(tracer, I), J);
                                   const Field fx = flux(q, periodic(u, I), I, scheme);
                                   const Field fy = flux(q, periodic(v, J), J, scheme);
                                   tracer -= (fx(I + 1) - fx) + (fy(J + 1) - fy);
                                 }
                                 return tracers;
                               });

}  // namespace model

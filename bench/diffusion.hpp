// Flux-limited diffusion, which is timed on one device and across ranks.
#pragma once

#include "workload.hpp"

namespace squall::bench {

inline Field laplacian(Field u) { return 4 * u - (u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1)); }

inline Field limited_flux(Field u, Dim d) {
  const Field lap = laplacian(u), flux = lap(d + 1) - lap;
  return where(flux * (u(d + 1) - u) > 0, 0, flux);
}

inline Field hdiff(Field u, Field c) {
  const Field fx = limited_flux(u, I), fy = limited_flux(u, J);
  return u - c * (fx - fx(I - 1) + fy - fy(J - 1));
}

}  // namespace squall::bench

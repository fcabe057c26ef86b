// The two stencils that time_loop.f90 calls.
#include <squall/foreign/registry.hpp>
#include <squall/squall.hpp>
using namespace squall;

namespace {

const Dim I{"i"}, J{"j"}, K{"k"};

Field laplacian(Field u) { return 4 * u - (u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1)); }

Field limited_flux(Field u, Dim d) {
  const Field lap = laplacian(u), flux = lap(d + 1) - lap;
  return where(flux * (u(d + 1) - u) > 0, 0, flux);
}

/// Horizontal diffusion of fourth order. It reads a halo of 2.
Field hdiff(Field u, Field c) {
  const Field fx = limited_flux(u, I), fy = limited_flux(u, J);
  return u - c * (fx - fx(I - 1) + fy - fy(J - 1));
}

/// The tendency with implicit vertical advection added. `w` is staggered along i, and `rate` is 1 / dt.
Field vadv(Field stage, Field u, Field forcing, Field tendency, Field w, Field rate) {
  const Field face = (w + w(I + 1)) / 8;
  const Field a = where(K == first(stage, K), 0, -face);
  const Field c = where(K == last(stage, K), 0, face(K + 1));
  const Field beside = clamp(stage, K);
  const Field d = rate * u + forcing + tendency - a * (beside(K - 1) - stage) - c * (beside(K + 1) - stage);
  return rate * (column::solve_tridiagonal(a, rate - a - c, c, d, K) - u);
}

}  // namespace

extern "C" void dynamics(foreign::Registry& programs) {
  programs.add("hdiff", {"u", "c"}, hdiff);
  programs.add("vadv", {"stage", "u", "forcing", "tendency", "w", "rate"}, vadv);
}

#include <squall/squall.hpp>
#ifdef WITH_IO
#include <squall/io/netcdf.hpp>
#endif
using namespace squall;

const Dim I{"i"}, J{"j"};

Field laplacian(Field u) { return 4 * u - (u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1)); }

Field limited_flux(Field u, Dim d) {
  const Field lap = laplacian(u), flux = lap(d + 1) - lap;
  return where(flux * (u(d + 1) - u) > 0, 0, flux);
}

int main() {
  const auto hdiff = jit([](Field u, Field c) {
    const Field fx = limited_flux(u, I), fy = limited_flux(u, J);
    return u - c * (fx - fx(I - 1) + fy - fy(J - 1));
  });
  const Array u = empty(DType::f64, {J.range(-2, 3), I.range(-2, 3)}, best_device());
  fill(u, 0);
  fill(u[J.range(0, 1)][I.range(0, 1)], 1);
  Array result = hdiff(u, 0.03125);
#ifdef WITH_IO
  io::write_netcdf("result.nc", {{"u", result}});
  result = io::read_netcdf("result.nc", "u").values;
#endif
  // With this sign of the Laplacian, 4 at the spike and -1 beside it, each flux is 5 times the slope, and is dropped.
  if (result.item<double>() != 1) return 1;
  // On i^4 the Laplacian falls outwards as the field rises, so the fluxes of -12 stay.
  jit([] { return pow(cast<double>(index(I)), 4); }).into(u);
  if (hdiff(u, 0.03125).item<double>() != 0.75) return 1;
  try {
    hdiff.into(u, u, 0.03125);
  } catch (const RangeError&) {
    return 0;
  }
  return 2;
}

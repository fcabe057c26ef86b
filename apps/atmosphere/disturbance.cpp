#include "disturbance.hpp"

#include "squall/graph/math.hpp"

namespace squall::atmosphere {
namespace {

/// The relative change of a product, from those of its factors.
Field of_product(const Field& a, const Field& b) { return a + b + a * b; }

}  // namespace

Disturbance::Disturbance(const State& state, const State& background, const column::Grid& grid) {
  const Field &rho = state.at("rho"), &energy = state.at("energy"), &u = state.at("u"), &w = state.at("w");
  const Field &wind = background.at("u"), &base_exner = background.at("exner");
  const Field whole_rho = background.at("rho") + rho, volume = 1 / whole_rho;
  kinetic = u * wind + 0.5 * (u * u + grid.to_centres(w * w));
  // The pressure of dry air is linear in its internal energy and its mass.
  const Field carried = 0.5 * wind * wind + gravity * grid.centres - c_pd * t_0;
  pressure = (r_d / c_vd) * (energy - rho * carried - whole_rho * kinetic);
  enthalpy = (energy + pressure - rho * background.at("enthalpy")) * volume;

  // These are relative changes, of the pressure and of powers of the Exner pressure.
  const Field squeeze = pressure * (1 / background.at("pressure"));
  const Field log_exner = kappa_d * log1p(squeeze), first = expm1(log_exner), inverse = -first / (1 + first);
  const Field third = of_product(of_product(first, first), first), sixth = of_product(third, third);
  exner = base_exner * first;
  theta = background.at("theta") * of_product(of_product(squeeze, inverse), -rho * volume);

  const Field exner_3 = base_exner * base_exner * base_exner, warming = reference_warming * exner_3 * exner_3;
  const Field excess_theta = theta - reference_aloft / base_exner * inverse - warming * sixth;
  const Field excess_geopotential =
      c_pd * (reference_aloft * log_exner + warming * base_exner / 7 * of_product(sixth, first));
  vertical_force = background.at("force") - grid.gradient(excess_geopotential) -
                   c_pd * (grid.to_faces(background.at("excess_theta") + excess_theta) * grid.gradient(exner) +
                           grid.to_faces(excess_theta) * grid.gradient(base_exner));
}

State profiles_of(const State& balanced, const column::Grid& grid) {
  const Air air(balanced, grid);
  return {{"rho", balanced.at("rho")},
          {"u", balanced.at("u")},
          {"pressure", air.pressure},
          {"enthalpy", air.enthalpy},
          {"exner", air.exner},
          {"theta", air.virtual_theta},
          {"excess_theta", air.excess_theta},
          {"force", implicit_tendency(balanced, grid, {}).at("w")}};
}

}  // namespace squall::atmosphere

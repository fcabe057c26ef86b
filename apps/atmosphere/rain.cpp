#include "rain.hpp"

namespace squall::atmosphere {

State step_rain(const State& state, const State& background, const Field& dt) {
  const column::Grid grid(background.at("faces"), Z);
  const Coefficients coefficients{.diffusivity = harmonic_mean(5 * exp(-grid.centres / 8000), grid),
                                  .fall_speeds = {{"liquid", 0.01}, {"ice", 0.01}, {"rain", 5.0}, {"snow", 1.0}}};
  const auto physics = [&](const State& at) {
    const State whole = add_background(at, background);
    State tendency = implicit_tendency(whole, grid, coefficients, Derivative::approximate);
    // As an unknown of the same solve, the ground gains just what the lowest level loses.
    tendency.emplace(fallen, take(falling_flux(whole, grid, coefficients.fall_speeds), Z, 0));
    return tendency;
  };
  column::Names aloft = scalars_of(state);
  aloft.emplace_back("w");
  const column::Newton newton{.solver = column::block_triangular(aloft, approximate_solver(state, coefficients)),
                              .dropped = dropped_blocks(state)};
  return column::imex_step([](const State&) { return State{}; }, physics, state, dt, Z, {.newton = newton});
}

}  // namespace squall::atmosphere

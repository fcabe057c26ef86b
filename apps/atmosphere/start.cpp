#include "start.hpp"

#include "disturbance.hpp"

namespace squall::atmosphere {
namespace {

using column::Grid;

Array face_heights(const Setup& setup) {
  std::vector<double> heights;
  for (std::int64_t face = 0; face <= setup.levels; ++face) {
    const double even = static_cast<double>(face) / static_cast<double>(setup.levels);
    heights.push_back(setup.problem.height * (setup.problem.is_stretched ? Stretching::height(even) : even));
  }
  return asarray(std::move(heights), {Z.range(0, setup.levels + 1)}).to(setup.device);
}

/// The whole state of air that does not rise.
State state_of(const Sounding& air, double wind, const Grid& grid) {
  Field gas_constant = r_d, internal = internal_energy(air.temperature);
  if (!air.shares.empty()) {
    const Field total = air.shares.at("water");
    const Field liquid = air.shares.at("liquid") + air.shares.at("rain");
    const Field ice = air.shares.at("ice") + air.shares.at("snow");
    const Humidity humidity{total, total - (liquid + ice), liquid, ice};
    gas_constant = (1 - total) * r_d + humidity.vapour * r_v;
    internal = internal_energy(air.temperature, humidity);
  }
  const Field rho = air.pressure / (gas_constant * air.temperature);
  State state{{"rho", rho},
              {"energy", rho * (internal + wind * wind / 2 + gravity * grid.centres)},
              {"u", wind + 0 * grid.centres},
              {"w", 0 * grid.faces}};
  for (const auto& [name, share] : air.shares) state.emplace(name, rho * share);
  return state;
}

/// The factor on the sounding's pressure that makes the model's own vertical force zero, truncation error and all.
Array pressure_factor(const Case& problem, const Array& heights) {
  // Newton's method squares the error, so after a change this small only rounding is left.
  constexpr double tolerance = 1e-10;
  const auto improve = jit("balance", [&](const State& correction, Field faces) {
    const Grid grid(faces, Z);
    const auto residual = [&](const State& at) {
      Sounding air = problem.sounding(grid.centres);
      air.pressure *= at.at("factor");
      const Field force = implicit_tendency(state_of(air, 0, grid), grid, {}).at("w");
      return State{{"factor", where(Z == 0, at.at("factor") - 1, force)}};
    };
    return column::newton(residual, correction, Z);
  });
  const Range levels = Z.range(0, heights.size() - 1);
  const Array ones = asarray(std::vector<double>(levels.size(), 1), {levels}).to(heights.device());
  const column::Converged found =
      column::converge([&](const Arrays& guess) { return improve(guess, heights); }, {{"factor", ones}}, tolerance);
  if (!found.met_tolerance) throw Error("no hydrostatic balance was found on these levels");
  return found.state.at("factor");
}

State background_of(const State& balanced, const Grid& grid) {
  State background = profiles_of(balanced, grid);
  const Field mass_flux = face_density(balanced.at("rho"), grid);
  background.insert({{"faces", grid.faces},
                     {"energy", balanced.at("energy")},
                     {"mass_flux", mass_flux},
                     {"energy_flux", mass_flux * grid.to_faces(background.at("enthalpy"))}});
  return background;
}

}  // namespace

Start make_start(const Setup& setup, const std::optional<distributed::Decomposition>& split) {
  const auto allocate = [&](const std::vector<Range>& ranges) {
    return split ? distributed::empty(setup.dtype, ranges, *split, setup.device)
                 : empty(setup.dtype, ranges, setup.device);
  };
  const Case& problem = setup.problem;
  const Array heights = face_heights(setup);
  const auto begin = jit("start", [&](Field factor, Field faces, Field columns) {
    const Grid grid(faces, Z);
    const Field x = (index(X)[X.range(0, size(columns, X))] + 0.5) * setup.dx;
    Sounding air = problem.sounding(grid.centres);
    air.pressure *= factor;
    State background = background_of(state_of(air, problem.wind, grid), grid);

    const Field exner = pow(air.pressure / p_0, kappa_d);
    if (problem.anomaly) air.temperature += exner * problem.anomaly(x, grid.centres, exner);
    State state = state_of(air, problem.wind, grid);
    for (const char* name : departures) state.at(name) -= background.at(name);
    if (problem.feature == Feature::precipitation) {
      state.erase("u");
      state.emplace(fallen, 0);
    }
    for (auto& [name, field] : background) field = cast(field, setup.dtype);
    for (auto& [name, field] : state) field = cast(field + 0 * x, setup.dtype);
    return std::pair{background, state};
  });
  const auto [background, state] =
      begin(pressure_factor(problem, heights), heights, allocate({X.range(0, setup.columns)}));

  // With x fastest in memory, neighbouring columns are solved side by side.
  Start start{background, {}};
  for (const auto& [name, values] : state) {
    std::vector<Range> ranges{values.range(X)};
    if (values.has(Z)) ranges.insert(ranges.begin(), values.range(Z));
    copy(start.state[name] = allocate(ranges), values);
  }
  return start;
}

}  // namespace squall::atmosphere

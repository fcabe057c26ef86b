// Divisions and logarithms take most of a GPU's time here, so each is done once and the rest multiplies.
#include "atmosphere/physics.hpp"

#include <numbers>

#include "squall/graph/derivative.hpp"
#include "squall/graph/math.hpp"

namespace squall::atmosphere {
namespace {

using column::Grid;

Field square(const Field& x) { return x * x; }

void add(State& sums, const std::string& name, const Field& term) {
  const auto [sum, is_first] = sums.emplace(name, term);
  if (!is_first) sum->second += term;
}

/// The mass of those condensates of a state that have a property.
Field mass_of(const State& state, bool (*counts)(const Condensate&)) {
  std::optional<Field> mass;
  for (const Condensate& species : condensates) {
    if (state.contains(species.name) && counts(species))
      mass = mass ? *mass + state.at(species.name) : state.at(species.name);
  }
  return mass.value_or(0);
}

Humidity humidity_of(const State& state, const Field& volume) {
  const Field liquid = max(mass_of(state, [](const Condensate& species) { return !species.is_ice; }) * volume, 0);
  const Field ice = max(mass_of(state, [](const Condensate& species) { return species.is_ice; }) * volume, 0);
  const Field total = max(state.at("water") * volume, liquid + ice);
  return {total, total - (liquid + ice), liquid, ice};
}

Field heat_capacity(const Humidity& q) { return (1 - q.total) * c_vd + q.vapour * c_vv + q.liquid * c_l + q.ice * c_i; }

Field energy_at_triple_point(const Humidity& q) { return q.vapour * e_v0 - q.ice * e_i0 - (1 - q.total) * (r_d * t_0); }

/// Per mass. It is also the enthalpy.
Field condensate_energy(const Condensate& species, const Field& temperature) {
  return species.is_ice ? c_i * (temperature - t_0) - e_i0 : c_l * (temperature - t_0);
}

/// The terms of the tendency. Each says what the approximate derivative leaves out of it.
class Terms {
 public:
  Terms(const State& state, const Grid& grid, Derivative derivative)
      : state_(state),
        grid_(grid),
        is_exact_(derivative == Derivative::exact),
        air_(state, grid),
        rho_hat_(face_density(state.at("rho"), grid)) {}

  void add_waves(State& tendency) const {
    const Field mass_flux = rho_hat_ * state_.at("w");
    // What is carried is held, since its derivatives are proportional to w. That keeps the scalars' blocks diagonal.
    const auto advection = [&](const Field& x) { return -grid_.divergence(mass_flux * grid_.to_faces(held(x))); };
    add(tendency, "rho", -grid_.divergence(mass_flux));
    add(tendency, "energy", advection(air_.enthalpy));
    if (state_.contains("water")) add(tendency, "water", advection(state_.at("water") * air_.volume));
    add(tendency, "w",
        -grid_.gradient(air_.excess_geopotential) -
            c_pd * grid_.to_faces(air_.excess_theta) * grid_.gradient(air_.exner));
  }

  void add_sedimentation(State& tendency, const Condensate& species, const Field& speed) const {
    const auto fall = [&](const Field& x) { return grid_.open_divergence(rho_hat_ * grid_.from_above(x)); };
    const Field falling = speed * air_.volume * state_.at(species.name);
    for (const char* name : {species.name, "water", "rho"}) add(tendency, name, fall(falling));
    const Field energy = condensate_energy(species, air_.temperature) + air_.geopotential + air_.horizontal_kinetic +
                         0.5 * square(grid_.to_centres(state_.at("w")) - speed);
    // The energy per mass is held, so what falls couples the energy to its own mass alone.
    add(tendency, "energy", fall(falling * held(energy)));
  }

  void add_diffusion(State& tendency, const Field& diffusivity) const {
    const Field mu = grid_.to_faces(state_.at("rho")) * diffusivity;
    const auto diffusion = [&](const Field& x) { return grid_.divergence(mu * grid_.gradient(x)); };
    for (const char* wind : winds) {
      if (state_.contains(wind)) add(tendency, wind, diffusion(state_.at(wind)) * air_.volume);
    }
    // Here the temperature follows the energy and the total water, but not the motion or the condensates.
    State thermal = state_;
    for (auto& [name, x] : thermal) x = name == "energy" || name == "water" ? x : held(x);
    add(tendency, "energy", diffusion(c_pd * (Air(thermal, grid_).temperature - t_0) + air_.geopotential));
    if (!state_.contains("water")) return;

    // Precipitation is held, so the blocks of the condensates are those of sedimentation alone.
    const Field suspended =
        state_.at("water") - held(mass_of(state_, [](const Condensate& species) { return !species.is_cloud; }));
    const Field water_flux = mu * grid_.gradient(suspended * air_.volume);
    const Field moistening = grid_.divergence(water_flux);
    for (const char* name : {"water", "rho"}) add(tendency, name, moistening);

    constexpr double least_mass = 1e-12;  // air without water has no shares
    const Field per_suspended = 1 / max(suspended, least_mass);
    const Field vapour_enthalpy = c_pv * (air_.temperature - t_0) + l_v;
    Field enthalpy = vapour_enthalpy;
    for (const Condensate& species : condensates) {
      if (!species.is_cloud || !state_.contains(species.name)) continue;
      const Field share = min(max(state_.at(species.name) * per_suspended, 0), 1);
      enthalpy += share * (condensate_energy(species, air_.temperature) - vapour_enthalpy);
      // A cloud's share of the moistening is held whole, so the condensates depend on no other variable.
      add(tendency, species.name, held(share * moistening));
    }
    // The enthalpy that the water carries is held.
    add(tendency, "energy", grid_.divergence(grid_.to_faces(held(enthalpy) + air_.geopotential) * water_flux));
  }

 private:
  Field held(const Field& x) const { return is_exact_ ? x : frozen(x); }

  const State& state_;
  const Grid& grid_;
  bool is_exact_;
  Air air_;
  Field rho_hat_;
};

/// Solves for the variables one after another.
column::Solver in_order(const column::Names& names) {
  column::Solver solver = column::banded_lu();
  for (auto name = names.rbegin() + 1; name != names.rend(); ++name)
    solver = column::block_triangular({*name}, column::banded_lu(), solver);
  return solver;
}

}  // namespace

Air::Air(const State& state, const Grid& grid) : volume(1 / state.at("rho")), geopotential(gravity * grid.centres) {
  std::optional<Field> speed_squared;
  for (const char* wind : winds) {
    if (state.contains(wind))
      speed_squared = speed_squared ? *speed_squared + square(state.at(wind)) : square(state.at(wind));
  }
  horizontal_kinetic = 0.5 * speed_squared.value_or(0);
  kinetic = horizontal_kinetic + 0.5 * grid.to_centres(square(state.at("w")));

  const Field total_energy = state.at("energy") * volume;
  const Field internal = total_energy - kinetic - geopotential;
  if (state.contains("water")) {
    const Humidity& q = humidity.emplace(humidity_of(state, volume));
    gas_constant = (1 - q.total) * r_d + q.vapour * r_v;
    temperature = t_0 + (internal - energy_at_triple_point(q)) * (1 / heat_capacity(q));
  } else {
    gas_constant = r_d;
    temperature = t_0 + (internal + r_d * t_0) * (1 / c_vd);
  }
  temperature = max(temperature, least_temperature);
  const Field work = gas_constant * temperature;
  pressure = state.at("rho") * work;
  enthalpy = total_energy + work;

  const Field log_exner = kappa_d * log(pressure * (1 / p_0));
  exner = exp(log_exner);
  const Field per_exner = 1 / exner, exner_7 = square(square(exner) * exner) * exner;
  const Field virtual_temperature = work * (1 / r_d);
  virtual_theta = virtual_temperature * per_exner;
  excess_theta = (virtual_temperature - (reference_aloft + reference_warming * exner_7)) * per_exner;
  excess_geopotential = geopotential + c_pd * (reference_aloft * log_exner + reference_warming / 7 * (exner_7 - 1));
}

Field internal_energy(const Field& temperature) { return c_vd * (temperature - t_0) - r_d * t_0; }

Field internal_energy(const Field& temperature, const Humidity& humidity) {
  return heat_capacity(humidity) * (temperature - t_0) + energy_at_triple_point(humidity);
}

Field face_density(const Field& rho, const Grid& grid) {
  return grid.to_faces(rho * grid.thickness) * (1 / grid.face_thickness);
}

Field harmonic_mean(const Field& diffusivity, const Grid& grid) {
  constexpr double least_diffusivity = 1e-12;
  return 1 / grid.to_faces(1 / max(diffusivity, least_diffusivity));
}

State implicit_tendency(const State& state, const Grid& grid, const Coefficients& coefficients, Derivative derivative) {
  const Terms terms(state, grid, derivative);
  State tendency;
  terms.add_waves(tendency);
  if (coefficients.sponge) add(tendency, "w", -*coefficients.sponge * state.at("w"));
  for (const Condensate& species : condensates) {
    if (coefficients.fall_speeds.contains(species.name))
      terms.add_sedimentation(tendency, species, coefficients.fall_speeds.at(species.name));
  }
  if (coefficients.diffusivity) terms.add_diffusion(tendency, *coefficients.diffusivity);
  return tendency;
}

Field falling_flux(const State& state, const Grid& grid, const State& fall_speeds) {
  Field falling = 0;
  for (const auto& [name, speed] : fall_speeds) falling += speed * state.at(name);
  return face_density(state.at("rho"), grid) * grid.from_above(falling / state.at("rho"));
}

std::vector<column::BlockName> dropped_blocks(const State& state) {
  std::vector<column::BlockName> dropped;
  // Density matters as the source of pressure and buoyancy, and little as a factor in fluxes.
  for (const auto& [name, x] : state) {
    if (name != "w") dropped.emplace_back(name, "rho");
  }
  // Diffusing water moves little mass.
  if (state.contains("water")) dropped.emplace_back("rho", "water");
  return dropped;
}

column::Names scalars_of(const State& state) {
  column::Names names;
  for (const Condensate& species : condensates) names.emplace_back(species.name);
  names.insert(names.end(), {"rho", "water", "energy"});
  std::erase_if(names, [&](const std::string& name) { return !state.contains(name); });
  return names;
}

column::Solver approximate_solver(const State& state, const Coefficients& coefficients, int iterations) {
  column::Names velocities(winds.begin(), winds.end());
  std::erase_if(velocities, [&](const std::string& name) { return !state.contains(name); });
  velocities.emplace_back("w");
  const column::Names scalars = scalars_of(state);
  if (!coefficients.diffusivity && coefficients.fall_speeds.empty())
    return column::arrowhead(scalars, in_order(velocities));
  return column::approximate_arrowhead(scalars, iterations, in_order(scalars), in_order(velocities));
}

column::BlockMatrix approximate_matrix(const State& state, const Grid& grid, const Coefficients& coefficients,
                                       const Field& tau) {
  const auto tendency = [&](const State& at) {
    return implicit_tendency(at, grid, coefficients, Derivative::approximate);
  };
  return tau * column::jacobian(tendency, state, grid.dim, dropped_blocks(state)) - 1;
}

}  // namespace squall::atmosphere

#include "column/reference.hpp"

#include <array>
#include <cmath>

namespace squall::bench::reference {
namespace {

constexpr double g = 9.81, r_d = 287, r_v = 461.5, c_pd = 1004.5, c_pv = 1859, c_l = 4181, c_i = 2070;
constexpr double t_0 = 273.16, l_v = 2.5008e6, l_s = 2.8344e6, p_0 = 1e5;

struct Dual {
  Dual(double own_value = 0, double own_slope = 0) : value(own_value), slope(own_slope) {}
  double value, slope;
};

Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
Dual operator*(Dual a, Dual b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }
Dual operator/(Dual a, Dual b) { return {a.value / b.value, (a.slope - a.value / b.value * b.slope) / b.value}; }
void operator+=(Dual& a, Dual b) { a = a + b; }
Dual log(Dual x) { return {std::log(x.value), x.slope / x.value}; }
Dual pow(Dual x, double power) {
  const double result = std::pow(x.value, power);
  return {result, power * result / x.value * x.slope};
}

enum Variable { rho, energy, u, v, w, water, liquid, ice, rain, snow, variable_count };
constexpr std::array names{"rho", "energy", "u", "v", "w", "water", "liquid", "ice", "rain", "snow"};

/// A centre and the face below it. The last level has only that face.
using Level = std::array<Dual, variable_count>;

struct Cell {
  double height, thickness;
  Dual horizontal_kinetic, temperature, enthalpy, exner, excess_theta, excess_geopotential;
  /// These diffuse: the dry static energy, and the share of water that is not precipitation.
  Dual static_energy, suspended;
  Dual suspended_enthalpy;
};

/// The data keep clear of the limits on humidity and temperature, so there are none here.
class Model {
 public:
  Model(const Column& column, Derivative derivative)
      : column_(column), is_exact_(derivative == Derivative::exact), count_(column.heights.size() - 1) {}

  std::vector<Level> tendency(const std::vector<Level>& y) const {
    std::vector<Cell> cells;
    for (std::size_t k = 0; k < count_; ++k) cells.push_back(cell(y, k));
    std::vector<Level> change(count_ + 1);
    for (std::size_t f = 0; f <= count_; ++f) change[f][w] = -column_.sponge[f] * y[f][w];
    for (std::size_t f = 1; f < count_; ++f) add_waves(y, cells, f, change);
    for (std::size_t f = 0; f < count_ && !column_.fall_speeds.empty(); ++f) add_falling(y, cells, f, change);
    for (std::size_t f = 1; f < count_ && !column_.diffusivity.empty(); ++f) add_diffusion(y, cells, f, change);
    return change;
  }

 private:
  Dual held(Dual x) const { return is_exact_ ? x : Dual(x.value); }

  static Dual gas_constant(const Level& y) {
    return r_d * (1 - y[water] / y[rho]) + r_v * (y[water] - y[liquid] - y[rain] - y[ice] - y[snow]) / y[rho];
  }

  static Dual temperature(const Level& y, Dual mechanical_energy) {
    const Dual q_t = y[water] / y[rho], q_l = (y[liquid] + y[rain]) / y[rho], q_i = (y[ice] + y[snow]) / y[rho];
    const Dual q_v = q_t - q_l - q_i;
    const Dual c_vm = (1 - q_t) * (c_pd - r_d) + q_v * (c_pv - r_v) + q_l * c_l + q_i * c_i;
    const Dual latent = q_v * (l_v - r_v * t_0) - q_i * (l_s - l_v);
    return t_0 + (y[energy] / y[rho] - mechanical_energy - latent + (1 - q_t) * r_d * t_0) / c_vm;
  }

  static Dual specific_energy(int species, Dual t) {
    return species == liquid || species == rain ? c_l * (t - t_0) : c_i * (t - t_0) - (l_s - l_v);
  }

  Cell cell(const std::vector<Level>& levels, std::size_t k) const {
    const Level& y = levels[k];
    Cell c{};
    c.height = (column_.heights[k] + column_.heights[k + 1]) / 2;
    c.thickness = column_.heights[k + 1] - column_.heights[k];
    c.horizontal_kinetic = (y[u] * y[u] + y[v] * y[v]) / 2;
    const Dual above = levels[k + 1][w];
    const Dual mechanical = c.horizontal_kinetic + (y[w] * y[w] + above * above) / 4 + g * c.height;
    const Dual t = c.temperature = temperature(y, mechanical), r_m = gas_constant(y);
    c.enthalpy = y[energy] / y[rho] + r_m * t;
    c.exner = pow(y[rho] * r_m * t / p_0, r_d / c_pd);
    c.excess_theta = t * r_m / (r_d * c.exner) - (220 + 70 * pow(c.exner, 7)) / c.exner;
    c.excess_geopotential = g * c.height + c_pd * (220 * log(c.exner) + 10 * (pow(c.exner, 7) - 1));

    Level thermal = y;
    for (const Variable other : {rho, liquid, ice, rain, snow}) thermal[other] = held(y[other]);
    c.static_energy = c_pd * (temperature(thermal, held(mechanical)) - t_0) + g * c.height;
    c.suspended = (y[water] - held(y[rain] + y[snow])) / held(y[rho]);
    if (y[water].value == 0) return c;
    const Dual mass = y[water] - y[rain] - y[snow], vapour = mass - y[liquid] - y[ice];
    c.suspended_enthalpy = (vapour * (c_pv * (t - t_0) + l_v) + y[liquid] * specific_energy(liquid, t) +
                            y[ice] * specific_energy(ice, t)) /
                           mass;
    return c;
  }

  /// Takes an upward flux through a face from the cell below it, if there is one, to the cell above.
  static void pass(const std::vector<Cell>& cells, std::size_t f, int variable, Dual flux, std::vector<Level>& change) {
    if (f > 0) change[f - 1][variable] += -1 * flux / cells[f - 1].thickness;
    change[f][variable] += flux / cells[f].thickness;
  }

  Dual face_density(const std::vector<Level>& y, const std::vector<Cell>& cells, std::size_t f) const {
    if (f == 0) return held(y[0][rho]);
    const double below = cells[f - 1].thickness, above = cells[f].thickness;
    return held((y[f - 1][rho] * below + y[f][rho] * above) / (below + above));
  }

  void add_waves(const std::vector<Level>& y, const std::vector<Cell>& cells, std::size_t f,
                 std::vector<Level>& change) const {
    const Cell &a = cells[f - 1], &b = cells[f];
    const Dual flux = face_density(y, cells, f) * y[f][w];
    pass(cells, f, rho, flux, change);
    pass(cells, f, energy, flux * held(a.enthalpy + b.enthalpy) / 2, change);
    pass(cells, f, water, flux * held(y[f - 1][water] / y[f - 1][rho] + y[f][water] / y[f][rho]) / 2, change);
    change[f][w] += (a.excess_geopotential - b.excess_geopotential +
                     c_pd * (a.excess_theta + b.excess_theta) / 2 * (a.exner - b.exner)) /
                    (b.height - a.height);
  }

  void add_falling(const std::vector<Level>& y, const std::vector<Cell>& cells, std::size_t f,
                   std::vector<Level>& change) const {
    const Cell& c = cells[f];
    for (const Variable species : {liquid, ice, rain, snow}) {
      const double speed = column_.fall_speeds.at(names[species])[f];
      const Dual flux = -speed * face_density(y, cells, f) * y[f][species] / held(y[f][rho]);
      for (const Variable variable : {species, water, rho}) pass(cells, f, variable, flux, change);
      const Dual rise = (y[f][w] + y[f + 1][w]) / 2 - speed;
      const Dual carried =
          specific_energy(species, c.temperature) + g * c.height + c.horizontal_kinetic + rise * rise / 2;
      pass(cells, f, energy, flux * held(carried), change);
    }
  }

  void add_diffusion(const std::vector<Level>& y, const std::vector<Cell>& cells, std::size_t f,
                     std::vector<Level>& change) const {
    const Cell &a = cells[f - 1], &b = cells[f];
    const Dual conductance = held(y[f - 1][rho] + y[f][rho]) / 2 * column_.diffusivity[f] / (b.height - a.height);
    const Dual water_flux = conductance * (a.suspended - b.suspended);
    const Dual carried = held(a.suspended_enthalpy + b.suspended_enthalpy + g * (a.height + b.height)) / 2;
    pass(cells, f, water, water_flux, change);
    pass(cells, f, rho, held(water_flux), change);
    pass(cells, f, energy, conductance * (a.static_energy - b.static_energy) + carried * water_flux, change);
    for (const std::size_t k : {f - 1, f}) {
      const double inward = (k == f ? 1 : -1) / cells[k].thickness;
      for (const Variable wind : {u, v})
        change[k][wind] += inward * conductance * (y[f - 1][wind] - y[f][wind]) / held(y[k][rho]);
      if (y[k][water].value == 0) continue;
      for (const Variable cloud : {liquid, ice})
        change[k][cloud] += held(inward * water_flux * y[k][cloud] / (y[k][water] - y[k][rain] - y[k][snow]));
    }
  }

  const Column& column_;
  bool is_exact_;
  std::size_t count_;
};

struct Unknown {
  std::size_t variable, level;
  bool is_velocity() const { return variable == u || variable == v || variable == w; }
};

std::vector<Unknown> unknowns_of(const Column& column) {
  std::vector<Unknown> unknowns;
  for (const auto& [name, values] : column.state) {
    std::size_t variable = 0;
    while (names.at(variable) != name) ++variable;
    for (std::size_t k = 0; k < values.size(); ++k) unknowns.push_back({variable, k});
  }
  return unknowns;
}

std::vector<Level> levels_of(const Column& column) {
  std::vector<Level> levels(column.heights.size());
  for (const auto [variable, k] : unknowns_of(column)) levels[k][variable] = column.state.at(names[variable])[k];
  return levels;
}

Profiles split(const std::vector<Unknown>& unknowns, const std::vector<double>& x) {
  Profiles profiles;
  for (std::size_t n = 0; n < x.size(); ++n) profiles[names[unknowns[n].variable]].push_back(x[n]);
  return profiles;
}

using Places = std::vector<std::size_t>;

Dense part_of(const Dense& matrix, const Places& places) {
  Dense part(places.size());
  for (std::size_t column = 0; column < part.size; ++column) {
    for (std::size_t row = 0; row < part.size; ++row) part(row, column) = matrix(places[row], places[column]);
  }
  return part;
}

std::vector<double> iterate(const Dense& matrix, const std::vector<double>& right, const Places& scalars,
                            const Places& velocities, int iterations) {
  Dense schur = part_of(matrix, velocities);
  for (std::size_t column = 0; column < schur.size; ++column) {
    for (const std::size_t scalar : scalars) {
      const double factor = matrix(scalar, velocities[column]) / matrix(scalar, scalar);
      for (std::size_t row = 0; row < schur.size && factor != 0; ++row)
        schur(row, column) -= matrix(velocities[row], scalar) * factor;
    }
  }
  std::vector<double> x(right.size());
  const auto correct = [&](const Places& places, const Factors& factors) {
    const std::vector<double> left = defect(matrix, x, right);
    std::vector<double> part;
    for (const std::size_t place : places) part.push_back(left[place]);
    part = factors.solve(part);
    for (std::size_t n = 0; n < places.size(); ++n) x[places[n]] += part[n];
  };
  // Once the scalars' rows hold, the defect of the other rows is that of the reduced system.
  const Factors of_scalars(part_of(matrix, scalars)), of_schur(schur);
  correct(scalars, of_scalars);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    correct(velocities, of_schur);
    correct(scalars, of_scalars);
  }
  return x;
}

}  // namespace

Profiles tendency(const Column& column) {
  const std::vector<Level> change = Model(column, Derivative::exact).tendency(levels_of(column));
  Profiles profiles;
  for (const auto [variable, k] : unknowns_of(column)) profiles[names[variable]].push_back(change[k][variable].value);
  return profiles;
}

Dense jacobian(const Column& column, Derivative derivative) {
  const std::vector<Unknown> unknowns = unknowns_of(column);
  const Model model(column, derivative);
  std::vector<Level> y = levels_of(column);
  Dense matrix(unknowns.size());
  for (std::size_t varied = 0; varied < matrix.size; ++varied) {
    Dual& unknown = y[unknowns[varied].level][unknowns[varied].variable];
    unknown.slope = 1;
    const std::vector<Level> change = model.tendency(y);
    unknown.slope = 0;
    for (std::size_t row = 0; row < matrix.size; ++row)
      matrix(row, varied) = change[unknowns[row].level][unknowns[row].variable].slope;
  }
  return matrix;
}

Solutions solve(const Column& column, const Profiles& residual, double tau, int iterations) {
  const std::vector<Unknown> unknowns = unknowns_of(column);
  Dense matrix = jacobian(column, Derivative::approximate);
  for (double& entry : matrix.entries) entry *= tau;
  std::vector<double> right;
  Places scalars, velocities;
  for (std::size_t n = 0; n < matrix.size; ++n) {
    matrix(n, n) -= 1;
    right.push_back(residual.at(names[unknowns[n].variable])[unknowns[n].level]);
    (unknowns[n].is_velocity() ? velocities : scalars).push_back(n);
  }
  return {split(unknowns, Factors(matrix).solve(right)),
          split(unknowns, iterate(matrix, right, scalars, velocities, iterations))};
}

}  // namespace squall::bench::reference

#include "column/cases.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "atmosphere/stretching.hpp"

namespace squall::bench {
namespace {

using atmosphere::condensates;
using column::State;
using Int = std::int64_t;
using reference::Profile;

constexpr double top = 60000;

State implicit_solve(const State& state, const State& residual, const State& given, Field tau, int iterations) {
  const column::Grid grid(given.at("heights"), K);
  const atmosphere::Coefficients coefficients = coefficients_of(given);
  return solve(approximate_matrix(state, grid, coefficients, tau), residual,
               approximate_solver(state, coefficients, iterations));
}

/// With 63 levels the lowest is 30 m thick, and the highest 2864 m.
Profile face_heights(Int levels) {
  Profile heights;
  for (Int face = 0; face <= levels; ++face) {
    const double share = static_cast<double>(face) / static_cast<double>(levels);
    heights.push_back(top * atmosphere::Stretching::height(share));
  }
  return heights;
}

Array on_faces(const ColumnCase& test, const std::function<double(Int)>& formula) {
  Array array = empty(test.dtype, {K.range(0, test.levels + 1)});
  for (Int face = 0; face <= test.levels; ++face) Values(array).set(0, 0, face, formula(face));
  return array;
}

NamedArrays make_profiles(const ColumnCase& test, const Profile& z) {
  constexpr double sponge_start = 15000;
  const auto sponge = [&](Int face) {
    return std::pow(std::sin(std::numbers::pi / 2 * std::max(z[face] - sponge_start, 0.0) / (top - sponge_start)), 2);
  };
  const auto resistance = [&](Int cell) {
    const Int k = std::clamp<Int>(cell, 0, test.levels - 1);
    return 1 / (5 * std::exp(-(z[k] + z[k + 1]) / 2 / 8000));
  };
  NamedArrays profiles{{"heights", on_faces(test, [&](Int face) { return z[face]; })},
                       {"sponge", on_faces(test, sponge)}};
  if (test.is_moist)
    profiles["diffusivity"] = on_faces(test, [&](Int face) { return 2 / (resistance(face - 1) + resistance(face)); });
  return profiles;
}

Array make_field(const ColumnCase& test, const std::string& name) {
  const Range levels = K.range(0, test.levels + (name == "w" ? 1 : 0)), columns = I.range(0, test.columns);
  return empty(test.dtype, test.has_levels_fastest ? std::vector{columns, levels} : std::vector{levels, columns});
}

/// Writes the columns of a case.
class Weather {
 public:
  Weather(const ColumnCase& test, NamedArrays& state, NamedArrays& residual, NamedArrays& given)
      : test_(test), z_(face_heights(test.levels)) {
    given = make_profiles(test, z_);
    const auto add = [&](NamedArrays& arrays, const char* name) {
      return Values(arrays[name] = make_field(test, name));
    };
    const auto add_variable = [&](const char* name) {
      state_.push_back(add(state, name));
      residual_.push_back(add(residual, name));
    };
    for (const char* name : {"rho", "energy", "u", "v", "w"}) add_variable(name);
    if (!test.is_moist) return;
    add_variable("water");
    for (const atmosphere::Condensate& species : condensates) {
      add_variable(species.name);
      speeds_.push_back(add(given, species.name));
    }
  }

  void fill_column(Int i) const {
    using namespace atmosphere;
    const auto random = [&](int field, Int k) { return 2 * noise(field, i, 0, k) - 1; };
    const auto rise = [&](Int face) { return face == 0 || face == test_.levels ? 0 : 0.5 * random(1, face); };
    const double ground_temperature = 285 + 15 * random(2, 0);
    double pressure = p_0 + 2000 * random(3, 0);
    for (Int k = 0; k < test_.levels; ++k) {
      const double z = (z_[k] + z_[k + 1]) / 2;
      const double t = std::max(ground_temperature - 0.0065 * z, 215 + 0.0008 * z) + 0.5 * random(4, k);
      const double vapour = test_.is_moist ? (0.008 * std::exp(-z / 2500) + 3e-6) * (1 + 0.3 * random(5, k)) : 0;
      std::array<double, condensates.size()> q{};
      for (int n = 0; n < 4; ++n) q[n] = 0.03 * vapour * (1 + 0.9 * random(6 + n, k));
      const double liquid = q[0] + q[2], ice = q[1] + q[3], total = vapour + liquid + ice;
      const double work = ((1 - total) * r_d + vapour * r_v) * t;
      const double half_fall = std::exp(-gravity * (z - z_[k]) / work);
      const double density = pressure * half_fall / work;
      pressure *= half_fall * half_fall;

      const double east = 20 * random(10, k), north = 10 * random(11, k);
      const double kinetic = (east * east + north * north) / 2 + (std::pow(rise(k), 2) + std::pow(rise(k + 1), 2)) / 4;
      const double internal = ((1 - total) * c_vd + vapour * c_vv + liquid * c_l + ice * c_i) * (t - t_0) +
                              vapour * e_v0 - ice * e_i0 - (1 - total) * r_d * t_0;
      const auto set = [&](int variable, double value, double change) {
        state_[variable].set(i, 0, k, value);
        residual_[variable].set(i, 0, k, change * random(20 + variable, k));
      };
      set(rho, density, 1e-3 * density);
      set(energy, density * (internal + kinetic + gravity * z), 300 * density);
      set(u, east, 0.5);
      set(v, north, 0.5);
      set(w, rise(k), k == 0 ? 0 : 0.5);
      if (!test_.is_moist) continue;
      set(water, density * total, 0.02 * density * total);
      constexpr std::array usual_speeds{0.01, 0.01, 5.0, 1.0};
      for (int n = 0; n < 4; ++n) {
        set(water + 1 + n, density * q[n], 0.1 * density * q[n]);
        speeds_[n].set(i, 0, k, usual_speeds[n] * (1 + 0.3 * random(12 + n, k)));
      }
    }
    for (const Values& values : {state_[w], residual_[w]}) values.set(i, 0, test_.levels, 0);
  }

 private:
  /// Places in the vectors. The condensates follow.
  enum Variable { rho, energy, u, v, w, water };

  const ColumnCase& test_;
  Profile z_;
  std::vector<Values> state_, residual_, speeds_;
};

NamedArrays moved(NamedArrays arrays, Device device) {
  for (auto& [name, array] : arrays) array = array.to(device);
  return arrays;
}

/// It compiles nothing, so that a first call can be timed afterwards.
Array not_a_number(const ColumnCase& test, const std::string& name) {
  Array array = make_field(test, name);
  if (test.dtype == DType::f32) {
    std::fill_n(array.data<float>(), array.size(), NAN);
  } else {
    std::fill_n(array.data<double>(), array.size(), NAN);
  }
  return array;
}

bool is_velocity(const std::string& name) { return name == "u" || name == "v" || name == "w"; }

/// That of the stencils, except in f32 for the variables of sound waves. Their system's diagonal reaches 4e5 and barely
/// dominates, so rounding alone gives errors up to 5e-6, with LAPACK's pivoting too. Stopping after two iterations
/// costs each of them 8e-5 or more, so the check still tells that from the exact solve.
double tolerance_of(DType dtype, const std::string& variable) {
  const bool carries_sound = variable == "w" || variable == "rho" || variable == "energy";
  return dtype == DType::f32 && carries_sound ? 3e-5 : bench::tolerance_of(dtype);
}

}  // namespace

std::vector<ColumnCase> column_cases() {
  std::vector<ColumnCase> cases;
  for (const bool has_levels_fastest : {false, true}) {
    for (const bool is_moist : {false, true}) {
      const std::string prefix =
          std::string(is_moist ? "column/moist" : "column/dry") + (has_levels_fastest ? "-levels-fastest/" : "/");
      for (const DType dtype : {DType::f32, DType::f64})
        cases.push_back({prefix + std::string(name_of(dtype)), is_moist, dtype, has_levels_fastest});
    }
  }
  return cases;
}

atmosphere::Coefficients coefficients_of(const State& given) {
  atmosphere::Coefficients coefficients{.sponge = given.at("sponge")};
  if (given.contains("diffusivity")) coefficients.diffusivity = given.at("diffusivity");
  for (const atmosphere::Condensate& species : condensates) {
    if (given.contains(species.name)) coefficients.fall_speeds[species.name] = given.at(species.name);
  }
  return coefficients;
}

ColumnWork::ColumnWork(const ColumnCase& own_test, Device device) : test(own_test) {
  const Weather weather(test, host_state_, host_residual_, host_given_);
#pragma omp parallel for
  for (Int i = 0; i < test.columns; ++i) weather.fill_column(i);
  state = moved(host_state_, device);
  residual = moved(host_residual_, device);
  given = moved(host_given_, device);
  for (const auto& [name, array] : state) solution[name] = not_a_number(test, name).to(device);
}

Runner ColumnWork::make_runner() const {
  const auto program = jit("implicit_solve", {"state", "residual", "given", "tau", "iterations"}, implicit_solve);
  const auto iterations = as_static(test.iterations());
  return {[=, this](const Arrays&, const Arrays&) {
            program.into(solution, state, residual, given, implicit_step, iterations);
          },
          [=, this](const Arrays&, const Arrays&) {
            return program.explain_into(solution, state, residual, given, implicit_step, iterations);
          }};
}

void ColumnWork::clear_solution() const {
  for (const auto& [name, array] : solution) copy(array, not_a_number(test, name));
}

Int ColumnWork::least_bytes() const {
  Int values = 0;
  for (const NamedArrays* arrays : {&state, &residual, &given, &solution}) {
    for (const auto& [name, array] : *arrays) values += array.size();
  }
  return values * size_of(test.dtype);
}

reference::Column ColumnWork::column_at(Int i) const {
  reference::Profiles rest = profiles_at(host_given_, i);
  const auto take_out = [&](const char* name) { return rest.contains(name) ? rest.extract(name).mapped() : Profile(); };
  return {take_out("heights"), take_out("sponge"), take_out("diffusivity"), profiles_at(host_state_, i), rest};
}

reference::Profiles profiles_at(const NamedArrays& arrays, Int i) {
  reference::Profiles profiles;
  for (const auto& [name, array] : arrays) {
    const Values values(array);
    for (Int k = 0; k < array.range(K).end; ++k) profiles[name].push_back(values(i, 0, k));
  }
  return profiles;
}

ColumnCheck::ColumnCheck(const ColumnWork& work)
    : work_(work), columns_(std::min<Int>(128, work.test.columns)), solutions_(columns_.size()) {
  const Int count = std::ssize(columns_);
#pragma omp parallel for schedule(dynamic)
  for (Int n = 0; n < count; ++n) {
    const Int i = columns_[n] = n * (work.test.columns - 1) / std::max<Int>(count - 1, 1);
    solutions_[n] =
        reference::solve(work.column_at(i), profiles_at(work.host_residual_, i), implicit_step, work.test.iterations());
  }
}

ColumnErrors ColumnCheck::errors_from(reference::Profiles reference::Solutions::*kind) const {
  const NamedArrays solution = moved(work_.solution, Device::cpu());
  const Values density(work_.host_state_.at("rho"));
  ColumnErrors errors;
  for (std::size_t n = 0; n < columns_.size(); ++n) {
    for (const auto& [name, got] : profiles_at(solution, columns_[n])) {
      const Profile& wanted = (solutions_[n].*kind).at(name);
      double largest = 0, worst = 0;
      for (Int k = 0; k < std::ssize(wanted); ++k) {
        const double unit = is_velocity(name) ? 1 : density(columns_[n], 0, k);
        const double error = std::abs(got[k] - wanted[k]) / unit;
        largest = std::max(largest, std::abs(wanted[k]) / unit);
        worst = std::max(worst, std::isfinite(error) ? error : HUGE_VAL);
      }
      errors[name] = std::max(errors[name], worst == 0 ? 0 : worst / largest);
    }
  }
  return errors;
}

bool ColumnCheck::passes() const {
  return std::ranges::all_of(
      errors(), [&](const auto& error) { return error.second <= tolerance_of(work_.test.dtype, error.first); });
}

}  // namespace squall::bench

#include "cases.hpp"

#include <numbers>

#include "physics.hpp"

namespace squall::atmosphere {
namespace {

using std::numbers::pi;

constexpr double surface_theta = 300;

Sounding from_exner(const Field& exner, const Field& theta) { return {p_0 * pow(exner, 1 / kappa_d), theta * exner}; }

Sounding neutral(const Field& z) { return from_exner(1 - gravity * z / (c_pd * surface_theta), surface_theta); }

/// 1 at the centre of an ellipse, and 0 from its edge on. The offsets are in its radii.
Field cosine_bell(const Field& x, const Field& z) { return (1 + cos(pi * min(sqrt(x * x + z * z), 1))) / 2; }

Case rest() {
  constexpr double temperature = 250;
  return {.name = "rest",
          .title = "Atmosphere at rest",
          .columns = 8,
          .height = 60e3,
          .is_stretched = true,
          .is_periodic = true,
          .dx = 50e3,
          .time = 9000,
          .longest_step = 90,
          .sounding = [=](const Field& z) {
            return Sounding{p_0 * exp(-gravity * z / (r_d * temperature)), temperature};
          }};
}

/// Of Skamarock and Klemp (1994).
Case gravity_wave() {
  constexpr double height = 10e3, origin = 100e3, frequency = 0.01, rate = frequency * frequency / gravity;
  const auto stratified = [=](const Field& z) {
    return from_exner(1 + gravity / (c_pd * surface_theta * rate) * expm1(-rate * z), surface_theta * exp(rate * z));
  };
  const auto pulse = [=](const Field& x, const Field& z, const Field&) {
    return 0.01 * sin(pi * z / height) / (1 + pow((x - origin) / 5e3, 2));
  };
  return {.name = "gravity-wave",
          .title = "Gravity wave",
          .width = 300e3,
          .height = height,
          .is_periodic = true,
          .dx = 1000,
          .time = 3000,
          .wind = 20,
          .sounding = stratified,
          .anomaly = pulse,
          .origin = origin,
          .feature = Feature::symmetry};
}

/// Of Straka and others (1993). This is the half to the right of the plane of symmetry.
Case density_current() {
  // It is the temperature that is lowered by up to 15 K.
  const auto cold = [](const Field& x, const Field& z, const Field& exner) {
    return -15 * cosine_bell(x / 4e3, (z - 3e3) / 2e3) / exner;
  };
  return {.name = "density-current",
          .title = "Density current",
          .width = 25.6e3,
          .height = 6.4e3,
          .dx = 100,
          .time = 900,
          .vertical_speed = 40,
          .viscosity = 75,
          .sounding = neutral,
          .anomaly = cold,
          .feature = Feature::front};
}

/// The dry one of Bryan and Fritsch (2002).
Case bubble() {
  constexpr double origin = 10e3;
  const auto warm = [=](const Field& x, const Field& z, const Field&) {
    return 2 * cosine_bell((x - origin) / 2e3, (z - 2e3) / 2e3);
  };
  return {.name = "bubble",
          .title = "Rising bubble",
          .width = 20e3,
          .height = 10e3,
          .dx = 100,
          .time = 1000,
          .vertical_speed = 20,
          .sounding = neutral,
          .anomaly = warm,
          .origin = origin};
}

/// Rain and liquid cloud below the freezing level, and snow and ice cloud above it.
Sounding cloudy(const Field& z) {
  constexpr double surface_temperature = 295, lapse_rate = 6.5e-3;
  const Field temperature = surface_temperature - lapse_rate * z;
  const auto layer = [&](double peak, double height) { return peak * exp(-pow((z - height) / 500, 2)); };
  State shares{{"liquid", layer(5e-4, 2e3)},
               {"rain", layer(1e-3, 2.5e3)},
               {"snow", layer(5e-4, 6e3)},
               {"ice", layer(1e-4, 7.5e3)}};
  Field water = 0.012 * exp(-z / 2e3);
  for (const auto& [name, share] : shares) water += share;
  shares.emplace("water", water);
  return {p_0 * pow(temperature / surface_temperature, gravity / (r_d * lapse_rate)), temperature, shares};
}

Case rain_column() {
  return {.name = "rain-column",
          .title = "Rain column",
          .columns = 1,
          .height = 10e3,
          .is_periodic = true,
          .dx = 100,
          .time = 1800,
          .longest_step = 10,
          .vertical_speed = 5,
          .sounding = cloudy,
          .feature = Feature::precipitation};
}

std::vector<Case> all_cases() { return {rest(), gravity_wave(), density_current(), bubble(), rain_column()}; }

}  // namespace

std::string list_cases() {
  std::string names;
  for (const Case& problem : all_cases()) names += (names.empty() ? "" : ", ") + problem.name;
  return names;
}

Case find_case(const std::string& name) {
  for (const Case& problem : all_cases()) {
    if (problem.name == name) return problem;
  }
  throw ArgumentError("there is no case '" + name + "'. The cases are " + list_cases() + ".");
}

}  // namespace squall::atmosphere

// The vertically implicit part of a compressible atmosphere, dry or with one-moment microphysics. Units are SI.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "squall/column/grid.hpp"
#include "squall/column/jacobian.hpp"
#include "squall/column/solvers.hpp"

namespace squall::atmosphere {

using column::State;

inline constexpr double gravity = 9.81;
/// The gas constants of dry air and of vapour.
inline constexpr double r_d = 287, r_v = 461.5;
/// The heat capacities of dry air, vapour, liquid and ice.
inline constexpr double c_pd = 1004.5, c_vd = c_pd - r_d, c_pv = 1859, c_vv = c_pv - r_v, c_l = 4181, c_i = 2070;
inline constexpr double kappa_d = r_d / c_pd;
/// Energies are measured from the triple point, and the Exner pressure from p_0.
inline constexpr double t_0 = 273.16, p_0 = 1e5;
/// The latent heats of vaporisation and sublimation at t_0, and the internal energies that go with them.
inline constexpr double l_v = 2.5008e6, l_s = 2.8344e6, e_v0 = l_v - r_v * t_0, e_i0 = l_s - l_v;
inline constexpr double least_temperature = 150;
/// The reference temperature is the first aloft. It gains the second times the seventh power of the Exner pressure.
inline constexpr double reference_aloft = 220, reference_warming = 70;

// A state has "rho" and "energy" (total, per volume) on centres, and "w" on faces, zero at both ends. On centres it may
// also have the winds "u" and "v", the total "water", and with that any of the condensates. Those are masses per
// volume, and are counted in "water" as that is in "rho".

inline constexpr std::array winds{"u", "v"};

struct Condensate {
  const char* name;
  bool is_ice;
  /// Precipitation does not diffuse.
  bool is_cloud;
};

inline constexpr std::array<Condensate, 4> condensates{
    {{"liquid", false, true}, {"ice", true, true}, {"rain", false, false}, {"snow", true, false}}};

/// Shares of the air's mass.
struct Humidity {
  Field total, vapour, liquid, ice;
};

/// What follows from a state, on centres. Energies are per mass. What a program does not use costs nothing.
struct Air {
  Air(const State& state, const column::Grid& grid);

  /// 1 / rho
  Field volume;
  /// Dry air has none.
  std::optional<Humidity> humidity;
  Field geopotential, horizontal_kinetic, kinetic;
  Field gas_constant, temperature, pressure;
  /// With the kinetic and potential energy.
  Field enthalpy;
  Field exner, virtual_theta;
  /// The force of pressure and gravity is -grad(excess_geopotential) - c_pd excess_theta grad(exner). Both are measured
  /// from a reference profile in balance, which makes the truncation error smaller.
  Field excess_geopotential, excess_theta;
};

// Per mass. With the kinetic energy and the geopotential, and times rho, these make "energy".
Field internal_energy(const Field& temperature);
Field internal_energy(const Field& temperature, const Humidity& humidity);

/// The density on faces that carries fluxes: the mean of the two cells, weighted by their thickness.
Field face_density(const Field& rho, const column::Grid& grid);

/// Takes a diffusivity from centres to faces.
Field harmonic_mean(const Field& diffusivity, const column::Grid& grid);

/// What stays fixed during a solve. A term without its coefficient is left out.
struct Coefficients {
  /// On faces, in 1/s.
  std::optional<Field> sponge{};
  /// On faces, in m^2/s.
  std::optional<Field> diffusivity{};
  /// Downward, on centres, by the names of condensates.
  State fall_speeds{};
};

/// The tendency has the same value with both.
enum class Derivative {
  exact,
  /// Some factors are frozen. With `dropped_blocks` that gives ClimaAtmos's sparsity, which `approximate_solver` needs.
  approximate,
};

/// Sound and gravity waves, the sponge, sedimentation and diffusion. A variable that none of them changes is left out.
State implicit_tendency(const State& state, const column::Grid& grid, const Coefficients& coefficients,
                        Derivative derivative = Derivative::exact);

/// The mass that falls through each face, per area and time. At the first face it leaves the column.
Field falling_flux(const State& state, const column::Grid& grid, const State& fall_speeds);

std::vector<column::BlockName> dropped_blocks(const State& state);

/// For `tau * jacobian - 1` with the approximate derivative. If anything falls or diffuses it iterates, and else it is
/// exact.
column::Solver approximate_solver(const State& state, const Coefficients& coefficients, int iterations = 2);

/// The variables that the solver eliminates, in an order in which each depends only on itself and on those before it.
column::Names scalars_of(const State& state);

/// `tau * jacobian - 1`, with the approximate derivative and without the dropped blocks.
column::BlockMatrix approximate_matrix(const State& state, const column::Grid& grid, const Coefficients& coefficients,
                                       const Field& tau);

}  // namespace squall::atmosphere

// Saturation adjustment: condenses or evaporates water until the air is just saturated or holds no cloud.
// There is no ice, the pressure stays fixed, and the latent heat and the heat capacity are constants.
#pragma once

#include <cmath>

#include "grid.hpp"

namespace model {

inline constexpr double latent_heat = 2.501e6;  // J/kg
inline constexpr double heat_capacity = 1004;   // J/(kg K)
inline constexpr double molar_mass_ratio = 0.622;

inline const Dim Row{"row"};
inline constexpr double table_start = 180, table_step = 0.25;  // K
inline constexpr int table_rows = 641;

/// The saturation vapour pressure over water in Pa, by the Magnus formula, from 180 K to 340 K.
inline Array vapour_pressure_table(Device device) {
  std::vector<double> pressures(table_rows);
  for (int row = 0; row < table_rows; ++row) {
    const double celsius = table_start + row * table_step - 273.15;
    pressures[row] = 611.2 * std::exp(17.67 * celsius / (celsius + 243.5));
  }
  return asarray(std::move(pressures), {Row.range(0, table_rows)}).to(device);
}

/// The saturation mixing ratio and its derivative by temperature. The vapour pressure is linear between the table's
/// rows and constant beyond them, and must be well below the pressure `p`.
inline std::pair<Field, Field> saturation(Field t, Field p, Field table) {
  const Field position = (t - table_start) / table_step, row = cast<int>(floor(position));
  const Field lower = take(table, Row, row), rise = take(table, Row, row + 1) - lower;
  const Field e = lower + (position - floor(position)) * rise;
  return {molar_mass_ratio * e / (p - e), molar_mass_ratio * p / ((p - e) * (p - e)) * rise / table_step};
}

/// Takes the temperature in K, the mixing ratios of vapour and liquid, and the pressure in Pa. Gives the first three
/// after adjustment, to within `tolerance` in K, and the number of Newton steps at each point.
inline const auto adjust_saturation = jit(
    "adjust_saturation", {"t", "vapour", "liquid", "p", "table", "tolerance"},
    [](Field t, Field vapour, Field liquid, Field p, Field table, Field tolerance) {
      constexpr double warming = latent_heat / heat_capacity;
      constexpr int max_steps = 20;
      // Phase changes keep the total water, and the temperature that the air would have without its cloud.
      const Field water = vapour + liquid, t_clear = t - warming * liquid;
      const Field is_clear = water <= saturation(t_clear, p, table).first;

      // A temperature, and the steps taken to reach it.
      using State = std::pair<Field, Field>;
      const auto residual = [&](Field x) { return x - t_clear - warming * (water - saturation(x, p, table).first); };
      const auto newton = [&](const State& s) {
        const Field derivative = 1 + warming * saturation(s.first, p, table).second;
        return State{s.first - residual(s.first) / derivative, s.second + 1};
      };
      const auto is_done = [&](const State& s) { return is_clear | (abs(residual(s.first)) <= tolerance); };
      const auto [t_new, steps] = iterate(newton, State{t_clear, 0}, is_done, max_steps);

      // Taking the cloud from the warming conserves energy at any tolerance. The residual is convex, so the steps
      // end on the warm side of its root, where the air is not supersaturated.
      const Field cloud = (t_new - t_clear) / warming;
      return std::tuple{t_new, water - cloud, cloud, steps};
    });

}  // namespace model

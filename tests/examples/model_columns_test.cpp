#include <algorithm>

#include "examples/fresh.hpp"
#include "model/remap.hpp"
#include "model/saturation.hpp"

namespace squall::test {
namespace {

using model::L;

constexpr Int columns_i = 23, columns_j = 5;

/// A formula of (i, j, level) on `levels`, which may have any name.
Array columns(Range levels, bool levels_fastest, const Formula& formula, Device device) {
  const Range x = I.range(0, columns_i), y = J.range(0, columns_j), z = K.range(levels.begin, levels.end);
  const auto order = [&](Range up) { return levels_fastest ? std::vector{y, x, up} : std::vector{up, y, x}; };
  return asarray(values_of(tabulate(DType::f64, order(z), formula)), order(levels)).to(device);
}

/// Uneven faces from a ground to a lid that both differ between columns.
Formula faces(Range layers, int seed) {
  return [=](Int i, Int j, Int k) {
    const double ground = noise(i, j, 0, 7), lid = 9 + noise(i, j, 0, 8);
    if (k == layers.begin || k == layers.end) return k == layers.begin ? ground : lid;
    const double fraction = (k - layers.begin + 0.9 * (noise(i, j, k, seed) - 0.5)) / layers.size();
    return ground + (lid - ground) * std::pow(fraction, seed);
  };
}

/// The integral of the limited linear profile over [a, b], from its overlap with every layer.
double integral(const Formula& q, const Formula& z, Range layers, Int i, Int j, double a, double b) {
  const auto middle = [&](Int k) { return (z(i, j, k) + z(i, j, k + 1)) / 2; };
  double total = 0;
  for (Int k = layers.begin; k < layers.end; ++k) {
    const double low = std::max(a, z(i, j, k)) - middle(k), high = std::min(b, z(i, j, k + 1)) - middle(k);
    if (high <= low) continue;
    double slope = 0;
    if (k > layers.begin && k < layers.end - 1) {
      const double half = z(i, j, k + 1) - middle(k);
      const auto [least, most] =
          std::minmax({(q(i, j, k + 1) - q(i, j, k - 1)) / (middle(k + 1) - middle(k - 1)),
                       (q(i, j, k + 1) - q(i, j, k)) / half, (q(i, j, k) - q(i, j, k - 1)) / half});
      slope = std::clamp(0.0, least, most);
    }
    total += q(i, j, k) * (high - low) + slope * (high * high - low * low) / 2;
  }
  return total;
}

/// Remaps between layers, and checks the means, their bounds and each column's mass.
void check_remap(Device device, Range from, Range to, const Formula& source, const Formula& target,
                 bool levels_fastest) {
  const Formula q = [](Int i, Int j, Int k) { return std::sin(0.4 * k + i) + 0.3 * noise(i, j, k); };
  const Array result = fresh(model::remap)(columns(from, levels_fastest, q, device),
                                           columns(K.range(from.begin, from.end + 1), levels_fastest, source, device),
                                           columns(L.range(to.begin, to.end + 1), levels_fastest, target, device));
  ASSERT_EQ(result.range(L), to);
  const Array means = result.to("cpu").transposed({I, J, L});
  for (Int column = 0; column < columns_i * columns_j; ++column) {
    const Int i = column % columns_i, j = column / columns_i;
    double gain = 0, least = HUGE_VAL, most = -HUGE_VAL;
    for (Int k = from.begin; k < from.end; ++k) {
      gain -= q(i, j, k) * (source(i, j, k + 1) - source(i, j, k));
      least = std::min(least, q(i, j, k));
      most = std::max(most, q(i, j, k));
    }
    for (Int l = to.begin; l < to.end; ++l) {
      const double a = target(i, j, l), b = target(i, j, l + 1), mean = means.at<double>({i, j, l});
      ASSERT_NEAR(mean, integral(q, source, from, i, j, a, b) / (b - a), 1e-11) << i << ' ' << j << ' ' << l;
      ASSERT_TRUE(mean >= least - 1e-14 && mean <= most + 1e-14) << mean;
      gain += mean * (b - a);
    }
    ASSERT_NEAR(gain, 0, 1e-13);
  }
}

void check_remap(Device device, Range from, Range to, bool levels_fastest) {
  check_remap(device, from, to, faces(from, 1), faces(to, 2), levels_fastest);
}

SQUALL_TEST_ON_EACH_BACKEND(Remap);

TEST_P(Remap, CoarsensInBothLayouts) {
  for (const bool levels_fastest : {false, true}) check_remap(device, K.range(0, 43), L.range(0, 13), levels_fastest);
}

TEST_P(Remap, RefinesLevelsThatDoNotStartAtZero) {
  for (const bool levels_fastest : {false, true}) check_remap(device, K.range(1, 12), L.range(-3, 34), levels_fastest);
}

TEST_P(Remap, TakesASingleLayerOnEitherSide) {
  check_remap(device, K.range(0, 1), L.range(0, 7), false);
  check_remap(device, K.range(0, 7), L.range(0, 1), true);
}

TEST_P(Remap, TakesFacesThatCoincide) {
  const Range from = K.range(0, 17);
  check_remap(device, from, L.range(0, 17), faces(from, 1), faces(from, 1), false);
}

double saturated(double t, double p) {
  const double e = 611.2 * std::exp(17.67 * (t - 273.15) / (t - 29.65));
  return 0.622 * e / (p - e);
}

/// The temperature at equilibrium, by bisection on the formula that the table samples.
double equilibrium(double t, double vapour, double liquid, double p) {
  double cold = t - 50, warm = t + 50;
  for (int step = 0; step < 60; ++step) {
    const double middle = (cold + warm) / 2, kept = std::min(vapour + liquid, saturated(middle, p));
    (model::heat_capacity * (middle - t) + model::latent_heat * (kept - vapour) > 0 ? warm : cold) = middle;
  }
  return cold;
}

SQUALL_TEST_ON_EACH_BACKEND(Saturation);

TEST_P(Saturation, FindsTheEquilibriumAndConservesWaterAndEnergy) {
  const Formula p = [](Int i, Int j, Int k) { return 1e5 - 5e3 * k + 2e3 * noise(i, j, k, 1); };
  const Formula t = [](Int i, Int j, Int k) { return 295 - 6 * k + 10 * noise(i, j, k, 2); };
  const Formula vapour = [&](Int i, Int j, Int k) {
    return saturated(t(i, j, k), p(i, j, k)) * (0.5 + noise(i, j, k, 3));
  };
  const Formula liquid = [](Int i, Int j, Int k) { return std::max(0.0, 2e-3 * (noise(i, j, k, 4) - 0.4)); };
  const auto adjust = fresh(model::adjust_saturation);
  const Array table = model::vapour_pressure_table(device);
  for (const bool levels_fastest : {false, true}) {
    const auto make = [&](const Formula& formula) { return columns(K.range(0, 11), levels_fastest, formula, device); };
    const auto [t_new, vapour_new, cloud, steps] = adjust(make(t), make(vapour), make(liquid), make(p), table, 1e-10);
    // The table's linear interpolation is the larger error.
    EXPECT_TRUE(follows(
        t_new,
        [&](Int i, Int j, Int k) { return equilibrium(t(i, j, k), vapour(i, j, k), liquid(i, j, k), p(i, j, k)); },
        1e-3));

    const auto t0 = values_of(make(t)), v0 = values_of(make(vapour)), l0 = values_of(make(liquid));
    const auto t1 = values_of(t_new), v1 = values_of(vapour_new), l1 = values_of(cloud);
    const auto pressures = values_of(make(p)), counts = values_of(steps);
    int cloudy = 0, cleared = 0;
    for (std::size_t n = 0; n < t0.size(); ++n) {
      ASSERT_NEAR(v1[n] + l1[n], v0[n] + l0[n], 1e-16);
      ASSERT_NEAR(model::heat_capacity * (t1[n] - t0[n]), model::latent_heat * (v0[n] - v1[n]), 1e-9);
      const double humidity = v1[n] / saturated(t1[n], pressures[n]);
      ASSERT_LE(humidity, 1 + 2e-4);
      ASSERT_GE(l1[n], 0);
      ASSERT_GE(humidity, l1[n] > 0 ? 1 - 1e-10 : 0);
      ASSERT_EQ(counts[n] > 0, l1[n] > 0);
      ASSERT_LE(counts[n], 6);
      cloudy += l1[n] > 0;
      cleared += l0[n] > 0 && l1[n] == 0;
    }
    EXPECT_GT(cloudy, 100);
    EXPECT_GT(cleared, 100);

    const auto again = adjust(t_new, vapour_new, cloud, make(p), table, 1e-10);
    EXPECT_THAT(values_of(std::get<0>(again)), testing::Pointwise(testing::DoubleNear(1e-9), t1));
  }
}

}  // namespace
}  // namespace squall::test

#include <algorithm>
#include <numeric>

#include "examples/fresh.hpp"
#include "model/halo.hpp"
#include "model/poisson.hpp"
#include "model/tracers.hpp"

namespace squall::test {
namespace {

using model::Scheme;

constexpr Int nx = 23, ny = 11, nz = 3;

Int wrap(Int index, Int period) { return (index % period + period) % period; }

double total(const Array& array) {
  const std::vector<double> values = values_of(array);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

Formula periodic_noise(int seed) {
  return [=](Int i, Int j, Int k) { return noise(wrap(i, nx), wrap(j, ny), k, seed); };
}

// A flow of both signs and without divergence, from a stream function.
double east(Int i, Int j, Int k) { return (periodic_noise(9)(i, j, k) - periodic_noise(9)(i, j + 1, k)) / 4; }
double north(Int i, Int j, Int k) { return (periodic_noise(9)(i + 1, j, k) - periodic_noise(9)(i, j, k)) / 4; }

/// The flux between the middle two of four cells, in the form with a limiter of the ratio of slopes.
double face_flux(std::array<double, 4> q, double courant, Scheme scheme) {
  if (courant < 0) std::ranges::reverse(q);
  const double ratio = (q[1] - q[0]) / (q[2] - q[1]);
  const double limiter =
      scheme == Scheme::upwind || q[2] == q[1] ? 0 : (ratio + std::abs(ratio)) / (1 + std::abs(ratio));
  return courant * (q[1] + limiter * (1 - std::abs(courant)) * (q[2] - q[1]) / 2);
}

Formula advected(const Formula& q, Scheme scheme) {
  return [=](Int i, Int j, Int k) {
    const auto west = [&](Int n) {
      return face_flux({q(n - 2, j, k), q(n - 1, j, k), q(n, j, k), q(n + 1, j, k)}, east(n, j, k), scheme);
    };
    const auto south = [&](Int n) {
      return face_flux({q(i, n - 2, k), q(i, n - 1, k), q(i, n, k), q(i, n + 1, k)}, north(i, n, k), scheme);
    };
    return q(i, j, k) + west(i) - west(i + 1) + south(j) - south(j + 1);
  };
}

Array on_grid(const Formula& formula, Device device) {
  return tabulate(DType::f64, {K.range(0, nz), J.range(0, ny), I.range(0, nx)}, formula, device);
}

SQUALL_TEST_ON_EACH_BACKEND(Tracers);

TEST_P(Tracers, FollowPlainLoopsAsTheListAndTheSchemeChange) {
  const auto advect = fresh(model::advect);
  const Array u = on_grid(east, device), v = on_grid(north, device);
  using Seeds = std::map<std::string, int>;
  for (const Seeds& seeds : {Seeds{{"ozone", 1}}, Seeds{{"ozone", 1}, {"dust", 2}, {"sea salt", 3}}}) {
    std::map<std::string, Array> tracers;
    for (const auto& [name, seed] : seeds) tracers[name] = on_grid(periodic_noise(seed), device);
    for (const Scheme scheme : {Scheme::upwind, Scheme::van_leer}) {
      const auto next = advect(tracers, u, v, scheme);
      ASSERT_EQ(next.size(), seeds.size());
      for (const auto& [name, seed] : seeds) {
        EXPECT_EQ(ranges_of(next.at(name)), ranges_of(u));
        EXPECT_TRUE(follows(next.at(name), advected(periodic_noise(seed), scheme), 1e-14)) << name;
      }
    }
  }
}

TEST_P(Tracers, KeepTheirMassAndBoundsInPlace) {
  const auto advect = fresh(model::advect);
  const Array u = on_grid(east, device), v = on_grid(north, device);
  const Formula one = [](Int, Int, Int) { return 1; }, half = [](Int, Int, Int) { return 0.5; };
  const Formula patches = [](Int i, Int j, Int k) { return std::round(noise(i / 3, j / 3, k)); };
  for (const Scheme scheme : {Scheme::upwind, Scheme::van_leer}) {
    const std::map<std::string, Array> tracers = {{"air", on_grid(one, device)}, {"dust", on_grid(patches, device)}};
    const double mass = total(tracers.at("dust"));
    for (int step = 0; step < 20; ++step) advect.into(tracers, tracers, u, v, scheme);
    EXPECT_TRUE(follows(tracers.at("air"), one, 1e-14));
    EXPECT_TRUE(follows(tracers.at("dust"), half, 0.5 + 1e-14));
    EXPECT_FALSE(follows(tracers.at("dust"), patches, 0.1));
    EXPECT_NEAR(total(tracers.at("dust")), mass, 1e-11);
  }
}

/// A channel with noise everywhere, and a halo of 3 along i and 2 along j.
model::Channel noisy_channel(bool levels_fastest, Device device) {
  const auto make = [&](Int rows, int seed) {
    const Range x = I.range(-3, nx + 3), y = J.range(-2, rows + 2), z = K.range(0, nz);
    return random_array(DType::f32, levels_fastest ? std::vector{y, x, z} : std::vector{z, y, x}, seed, device);
  };
  return {nx, ny, make(ny, 1), make(ny + 1, 2), make(ny, 3)};
}

void expect_filled(const model::Channel& channel) {
  const auto even = [](int seed) {
    return [=](Int i, Int j, Int k) {
      return noise(wrap(i, nx), j < 0 ? -1 - j : j >= ny ? 2 * ny - 1 - j : j, k, seed);
    };
  };
  EXPECT_TRUE(follows(channel.u, even(1)));
  EXPECT_TRUE(follows(channel.scalar, even(3)));
  EXPECT_TRUE(follows(channel.v, [](Int i, Int j, Int k) {
    if (j == 0 || j == ny) return 0.0;
    return j > 0 && j < ny ? noise(wrap(i, nx), j, k, 2) : -noise(wrap(i, nx), j < 0 ? -j : 2 * ny - j, k, 2);
  }));
}

SQUALL_TEST_ON_EACH_BACKEND(Halos);

TEST_P(Halos, WrapMirrorAndStopTheFlowAtTheWalls) {
  const model::Channel channel = noisy_channel(false, device);
  fresh(model::extend).into({channel.u, channel.v, channel.scalar}, interiors(channel));
  expect_filled(channel);
}

TEST_P(Halos, AreFilledWithLevelsFastest) {
  const model::Channel channel = noisy_channel(true, device);
  fresh(model::extend).into({channel.u, channel.v, channel.scalar}, interiors(channel));
  expect_filled(channel);
}

TEST_P(Halos, NeedNoScratchAndAreAllThatIsWritten) {
  const model::Channel channel = noisy_channel(false, device);
  const Explanation plan =
      fresh(model::extend).explain_into({channel.u, channel.v, channel.scalar}, interiors(channel));
  Int unwritten = channel.u.size() + channel.v.size() + channel.scalar.size();
  for (const Explanation::Kernel& kernel : plan.kernels) unwritten -= kernel.bytes_written / size_of(DType::f32);
  EXPECT_EQ(unwritten, (3 * ny - 1) * nx * nz) << plan;
  EXPECT_EQ(plan.scratch_bytes, 0) << plan;
}

/// The five-point operator on rows of `width` values, with zeros around them.
std::vector<double> apply_operator(const std::vector<double>& x, Int width) {
  std::vector<double> result(x.size());
  for (Int n = 0; n < std::ssize(x); ++n) {
    result[n] = 4 * x[n];
    if (n % width > 0) result[n] -= x[n - 1];
    if (n % width < width - 1) result[n] -= x[n + 1];
    if (n >= width) result[n] -= x[n - width];
    if (n + width < std::ssize(x)) result[n] -= x[n + width];
  }
  return result;
}

int plain_cg_iterations(std::vector<double> r, Int width, double tolerance) {
  const auto dot = [](const auto& a, const auto& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };
  const double enough = tolerance * tolerance * dot(r, r);
  int iterations = 0;
  for (std::vector<double> p = r; dot(r, r) > enough; ++iterations) {
    const std::vector<double> ap = apply_operator(p, width);
    const double before = dot(r, r), alpha = before / dot(p, ap);
    for (std::size_t n = 0; n < r.size(); ++n) r[n] -= alpha * ap[n];
    const double beta = dot(r, r) / before;
    for (std::size_t n = 0; n < r.size(); ++n) p[n] = r[n] + beta * p[n];
  }
  return iterations;
}

SQUALL_TEST_ON_EACH_BACKEND(Poisson);

TEST_P(Poisson, FindsAManufacturedSolutionAsFastAsPlainLoops) {
  // The solver's programs are global, and keep the back end on which they first met a shape.
  const Int width = nx + 2 * static_cast<Int>(GetParam());
  const std::vector<Range> grid = {J.range(0, ny), I.range(0, width)};
  const Formula wanted = [](Int i, Int j, Int) { return noise(i, j, 0); };
  const std::vector<double> values = apply_operator(values_of(tabulate(DType::f64, grid, wanted)), width);
  const Array b = asarray(values, grid).to(device);

  const model::Solution solution = model::solve_poisson(b, 1e-11, 1);
  EXPECT_TRUE(follows(solution.x, wanted, 1e-9));
  EXPECT_LE(solution.residual, 1e-11);
  // The sums are in another order.
  EXPECT_NEAR(solution.iterations, plain_cg_iterations(values, width, 1e-11), 1);
  EXPECT_EQ(model::solve_poisson(b, 1e-11, 10).iterations, (solution.iterations + 9) / 10 * 10);

  const model::Solution stopped = model::solve_poisson(b, 1e-11, 10, 7);
  EXPECT_EQ(stopped.iterations, 7);
  EXPECT_THAT(stopped.residual, testing::AllOf(testing::Gt(1e-11), testing::Lt(1)));
}

TEST_P(Poisson, KeepsAnExactSolutionAndItsScalarsOnTheDevice) {
  // On 2 x 2 cells a constant is an eigenvector, so the first step is exact.
  const Array b = tabulate(
      DType::f64, {J.range(0, 2), I.range(0, 2)}, [](Int, Int, Int) { return 6; }, device);
  const auto [x, r, p, rr] = fresh(model::cg_start)(b);
  EXPECT_EQ(rr.rank(), 0);
  EXPECT_EQ(rr.device(), device);
  const auto step = fresh(model::cg_step);
  for (int n = 0; n < 3; ++n) step.into({x, r, p, rr}, x, r, p, rr);
  EXPECT_THAT(values_of(x), testing::Each(3));
  EXPECT_THAT(values_of(rr), ElementsAre(0));
}

TEST(ModelExamples, AllRunAndPrintSmallErrors) {
  const auto [succeeded, text] = run_tool("model-examples", {});
  EXPECT_TRUE(succeeded) << text;
  const std::string small = "(0|[0-9.]+e-(09|[1-9][0-9]))\n";
  for (const std::string& line : {"remap: [^\n]* mass error " + small, "saturation: [^\n]* energy error " + small,
                                  "tracers: [^\n]* mass error " + small, "halo: 0 bytes of scratch[^\n]* " + small,
                                  "poisson: [0-9]+ iterations, largest residual " + small}) {
    EXPECT_THAT(text, testing::ContainsRegex(line));
  }
}

}  // namespace
}  // namespace squall::test

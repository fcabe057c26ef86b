// Runs each of the model examples on the best device, and prints how well it did.
#include <iostream>
#include <numbers>

#include "halo.hpp"
#include "poisson.hpp"
#include "remap.hpp"
#include "saturation.hpp"
#include "tracers.hpp"

namespace model {
namespace {

constexpr int nx = 96, ny = 64, nz = 40;
constexpr double pi = std::numbers::pi;

/// A new array, set by a formula of `index`.
Array tabulate(const std::vector<Range>& ranges, const auto& formula) {
  Array array = empty(DType::f64, ranges, best_device());
  jit("tabulate", formula).into(array);
  return array;
}

/// The value of a formula that reduces its arguments to one number.
double measure(const auto& formula, const auto&... arguments) {
  return jit("measure", formula)(arguments...).template item<double>();
}

/// A smooth pattern in [-1, 1], with the grid's periods.
Field wave() { return sin(2 * pi / nx * index(I) + 0.1 * index(K)) * cos(2 * pi / ny * index(J)); }
Field flat_wave() { return sin(2 * pi / nx * index(I)) * cos(2 * pi / ny * index(J)); }

void run_remap(Range x, Range y) {
  constexpr int layers = 27;
  // From levels that follow the terrain to ones that crowd towards it.
  const auto height = [](Field fraction) { return 1e4 * fraction + 500 * (1 + flat_wave()) * (1 - fraction); };
  const Array source = tabulate({K.range(0, nz + 1), y, x}, [&] { return height(index(K) / nz); });
  const Array target = tabulate({L.range(0, layers + 1), y, x}, [&] { return height(pow(index(L) / layers, 2)); });
  const Array q = tabulate({K.range(0, nz), y, x}, [] { return 2 + wave(); });
  const auto mass_error = [](Field before, Field from, Field after, Field to) {
    return max(abs(sum(after * (to(L + 1) - to), L) / sum(before * (from(K + 1) - from), K) - 1));
  };
  std::cout << "remap: " << nz << " to " << layers << " layers, mass error "
            << measure(mass_error, q, source, remap(q, source, target), target) << '\n';
}

void run_saturation(Range x, Range y) {
  const Range z = K.range(0, nz);
  const Array p = tabulate({z}, [] { return 1e5 * exp(-index(K) / 32); });
  const Array t = tabulate({z, y, x}, [] { return 295 - 1.6 * index(K) + 5 * wave(); });
  const Array vapour = tabulate({z}, [] { return 0.016 * exp(-index(K) / 10); });
  const auto [t_new, vapour_new, cloud, steps] =
      adjust_saturation(t, vapour, 0, p, vapour_pressure_table(t.device()), 1e-9);
  const auto energy_error = [](Field t0, Field q0, Field t1, Field q1) {
    return max(abs((heat_capacity * t1 + latent_heat * q1) / (heat_capacity * t0 + latent_heat * q0) - 1));
  };
  std::cout << "saturation: at most " << measure([](Field n) { return cast<double>(max(n)); }, steps)
            << " Newton steps, energy error " << measure(energy_error, t, vapour, t_new, vapour_new) << '\n';
}

void run_tracers(Range x, Range y) {
  constexpr int steps = 100;
  // Differences of a stream function have no divergence.
  const Array u = tabulate({y, x}, [] { return 2 * (flat_wave() - flat_wave()(J + 1)); });
  const Array v = tabulate({y, x}, [] { return 2 * (flat_wave()(I + 1) - flat_wave()); });
  const std::map<std::string, Array> start = {
      {"dust", tabulate({y, x}, [] { return where(flat_wave()(I + 9) > 0.5, 1.0, 0.0); })},
      {"ozone", tabulate({y, x}, [] { return 2 + flat_wave()(J + 9); })}};
  auto now = advect(start, u, v, Scheme::van_leer), next = advect(now, u, v, Scheme::van_leer);
  for (int step = 2; step < steps; ++step) {
    std::swap(now, next);
    advect.into(next, now, u, v, Scheme::van_leer);
  }
  const auto mass_error = [](const auto& before, const auto& after) {
    Field worst = 0;
    for (const auto& [name, q] : before) worst = max(worst, abs(sum(after.at(name)) / sum(q) - 1));
    return worst;
  };
  std::cout << "tracers: " << start.size() << " tracers, " << steps << " steps, mass error "
            << measure(mass_error, start, next) << '\n';
}

void run_halo() {
  constexpr int halo = 3;
  const auto with_halo = [](int rows) {
    return tabulate({K.range(0, nz), J.range(-halo, rows + halo), I.range(-halo, nx + halo)}, wave);
  };
  const Channel channel{nx, ny, with_halo(ny), with_halo(ny + 1), with_halo(ny)};
  fill_halos(channel);
  const auto wall_flow = [](Field flow) { return max(max(abs(take(flow, J, 0)), abs(take(flow, J, ny)))); };
  std::cout << "halo: " << extend.explain_into({channel.u, channel.v, channel.scalar}, interiors(channel)).scratch_bytes
            << " bytes of scratch, flow through the walls " << measure(wall_flow, channel.v) << '\n';
}

void run_poisson(Range x, Range y) {
  const Array b = tabulate({y, x}, flat_wave);
  const Solution solution = solve_poisson(b, 1e-10);
  const auto residual = [](Field found, Field wanted) { return max(abs(negative_laplacian(found) - wanted)); };
  std::cout << "poisson: " << solution.iterations << " iterations, largest residual "
            << measure(residual, solution.x, b) << '\n';
}

}  // namespace
}  // namespace model

int main() try {
  using namespace model;
  const Range x = I.range(0, nx), y = J.range(0, ny);
  std::cout << "device: " << best_device().name() << '\n';
  run_remap(x, y);
  run_saturation(x, y);
  run_tracers(x, y);
  run_halo();
  run_poisson(x, y);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// The benchmark's programs, written on the public interface as a user would.
#include "diffusion.hpp"
#include "references.hpp"

namespace squall::bench {
namespace {

Field vadv(Field us, Field up, Field t, Field s, Field w, Field r) {
  const Field face = (w + w(I + 1)) / 8;
  const Field a = where(K == first(us, K), 0, -face);
  const Field c = where(K == last(us, K), 0, face(K + 1));
  const Field beside = clamp(us, K);
  const Field d = r * up + t + s - a * (beside(K - 1) - us) - c * (beside(K + 1) - us);
  return r * (column::solve_tridiagonal(a, r - a - c, c, d, K) - up);
}

Field tridiagonal(Field a, Field b, Field c, Field d) { return column::solve_tridiagonal(a, b, c, d, K); }

Field wave(Field u, Field previous, Field courant) {
  Field curvature = 3 * second_derivative[0] * u;
  for (int d = 1; d <= 4; ++d) {
    curvature += second_derivative[d] * (u(I + d) + u(I - d) + u(J + d) + u(J - d) + u(K + d) + u(K - d));
  }
  return 2 * u - previous + courant * curvature;
}

/// Through the face before each cell.
Field weno_flux(Field q, Field wind, Dim d) {
  const auto upwind = [&](int n) { return where(wind > 0, q(d + (n - 1)), q(d - n)); };
  const Field a = upwind(-2), b = upwind(-1), c = upwind(0), e = upwind(1), f = upwind(2);
  const auto weight = [](double ideal, Field curvature, Field slope) {
    return ideal / pow(1e-6 + 13.0 / 12 * pow(curvature, 2) + 0.25 * pow(slope, 2), 2);
  };
  const Field w0 = weight(0.1, a - 2 * b + c, a - 4 * b + 3 * c);
  const Field w1 = weight(0.6, b - 2 * c + e, b - e);
  const Field w2 = weight(0.3, c - 2 * e + f, 3 * c - 4 * e + f);
  return wind * (w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * e) + w2 * (2 * c + 5 * e - f)) /
         (6 * (w0 + w1 + w2));
}

Field weno5(Field q, Field u, Field v, Field dt) {
  const Field fx = weno_flux(q, u, I), fy = weno_flux(q, v, J);
  return q - dt * (fx(I + 1) - fx + fy(J + 1) - fy);
}

/// Sadourny's enstrophy-conserving scheme on a C grid of unit spacing.
std::tuple<Field, Field, Field> shallow_water(Field h, Field u, Field v, Field dt) {
  for (Field* field : {&h, &u, &v}) *field = periodic(periodic(*field, I), J);
  const auto mean = [](Field f, Shift to) { return 0.5 * (f + f(to)); };
  const Field east = mean(h, I - 1) * u, north = mean(h, J - 1) * v;
  const Field vorticity = (coriolis + (v - v(I - 1)) - (u - u(J - 1))) / mean(mean(h, I - 1), J - 1);
  const Field energy = gravity * h + 0.5 * (mean(u * u, I + 1) + mean(v * v, J + 1));
  return {h - dt * (east(I + 1) - east + north(J + 1) - north),
          u + dt * (mean(vorticity, J + 1) * mean(mean(north, I - 1), J + 1) - (energy - energy(I - 1))),
          v - dt * (mean(vorticity, I + 1) * mean(mean(east, J - 1), I + 1) + (energy - energy(J - 1)))};
}

Field laplacians(Field u) {
  for (int n = 0; n < laplacian_count; ++n) u = laplacian(u);
  return u;
}

template <std::size_t... N, class Function, class... Numbers>
Runner runner_of(std::index_sequence<N...>, const Program<Function>& program, Numbers... numbers) {
  return {[=](const Arrays& out, const Arrays& in) { program.into(out, in[N]..., numbers...); },
          [=](const Arrays& out, const Arrays& in) { return program.explain_into(out, in[N]..., numbers...); }};
}

template <std::size_t Count>
constexpr std::make_index_sequence<Count> arrays{};

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all{
      {.name = "hdiff",
       .inputs = {{0, 1, {2, 2, 0}}, {0, 0.05}},
       .operations = 21,
       .make_runner = [] { return runner_of(arrays<2>, jit("hdiff", hdiff)); },
       .reference = reference::hdiff},
      {.name = "vadv",
       .inputs = {{}, {}, {}, {}, {-0.1, 0.1, {1, 0, 0}}},
       .overwrites = 3,
       .operations = 26,
       .make_runner = [] { return runner_of(arrays<5>, jit("vadv", vadv), vadv_rate); },
       .reference = reference::vadv},
      {.name = "tridiagonal",
       .inputs = {{-1, 1}, {3, 4}, {-1, 1}, {-1, 1}},
       .operations = 9,
       .make_runner = [] { return runner_of(arrays<4>, jit("tridiagonal", tridiagonal)); },
       .reference = reference::tridiagonal},
      {.name = "wave",
       .inputs = {{-1, 1, {4, 4, 4}}, {-1, 1}, {0.05, 0.15}},
       .operations = 33,
       .make_runner = [] { return runner_of(arrays<3>, jit("wave", wave)); },
       .reference = reference::wave},
      {.name = "weno5",
       .inputs = {{0, 1, {3, 3, 0}}, {-1, 1, {1, 0, 0}}, {-1, 1, {0, 1, 0}}},
       .operations = 139,
       .make_runner = [] { return runner_of(arrays<3>, jit("weno5", weno5), time_step); },
       .reference = reference::weno5},
      {.name = "shallow-water",
       .inputs = {{1, 2}, {-1, 1}, {-1, 1}},
       .outputs = 3,
       .operations = 50,
       .make_runner = [] { return runner_of(arrays<3>, jit("shallow-water", shallow_water), time_step); },
       .reference = reference::shallow_water},
      {.name = "laplacians",
       .inputs = {{0, 1, {laplacian_count, laplacian_count, 0}}},
       .operations = 5 * laplacian_count,
       .make_runner = [] { return runner_of(arrays<1>, jit("laplacians", laplacians)); },
       .reference = reference::laplacians},
      {.name = "dot",
       .inputs = {{}, {}},
       .output = Output::total,
       .operations = 2,
       .make_runner = [] { return runner_of(arrays<2>, jit("dot", [](Field a, Field b) { return sum(a * b); })); },
       .reference = reference::dot},
      // Near 0 the values are all different, so only the true maximum passes.
      {.name = "max",
       .inputs = {{-1, 0}},
       .output = Output::total,
       .is_exact = true,
       .operations = 1,
       .make_runner = [] { return runner_of(arrays<1>, jit("max", [](Field a) { return max(a); })); },
       .reference = reference::maximum},
      {.name = "column-sum",
       .inputs = {{}},
       .output = Output::surface,
       .operations = 1,
       .make_runner = [] { return runner_of(arrays<1>, jit("column-sum", [](Field a) { return sum(a, K); })); },
       .reference = reference::column_sum},
      {.name = "transpose",
       .inputs = {{}},
       .output = Output::transposed,
       .is_exact = true,
       .make_runner = [] { return runner_of(arrays<1>, jit("transpose", [](Field a) { return a; })); },
       .reference = reference::transpose},
      {.name = "exner",
       .inputs = {{0.1, 1}, {0, 0.1}},
       .operations = 3,
       .make_runner =
           [] {
             return runner_of(arrays<2>, jit("exner", [](Field p, Field heat) { return pow(p, 0.286) * exp(heat); }));
           },
       .reference = reference::exner},
  };
  return all;
}

}  // namespace squall::bench

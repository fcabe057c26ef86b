#include <fmt/format.h>

#include <cmath>

#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "graph/op.hpp"
#include "nufft/linear_map.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/reduce.hpp"
#include "squall/nufft/inverse.hpp"
#include "squall/program/copy.hpp"
#include "squall/program/jit.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::nufft {
namespace {

/// The real part of the inner product, summed in f64.
double dot(const Array& a, const Array& b) {
  const auto& program = core::made_once([] {
    return jit("dot", [](Field x, Field y) {
      const DType wide = graph::is_complex(x.dtype()) ? DType::c128 : DType::f64;
      return sum(real(conj(cast(x, wide)) * cast(y, wide)));
    });
  });
  return program(a, b).item<double>();
}

/// out = a + factor b
void combine(const Array& out, const Array& a, double factor, const Array& b) {
  const auto& program =
      core::made_once([] { return jit("combine", [](Field x, Field scale, Field y) { return x + scale * y; }); });
  program.into(out, a, factor, b);
}

void check(const Operator& op, const Array& rhs, const SolveOptions& options) {
  if (!op) throw ArgumentError("solve: the operator is empty");
  if (!core::is_assigned(rhs) || rhs.dtype() < DType::f32)
    throw ArgumentError("solve: rhs must hold f32, f64, c64 or c128");
  if (!(options.regularisation >= 0) || !(options.tolerance >= 0) || options.max_iterations < 0)
    throw ArgumentError("solve: regularisation, tolerance and max_iterations must be numbers that are not negative");
}

}  // namespace

Solution solve(const Operator& op, const Array& rhs, const SolveOptions& options) {
  check(op, rhs, options);
  const auto fresh = [&] { return empty(rhs.dtype(), {rhs.ranges().begin(), rhs.ranges().end()}, rhs.device()); };
  const Array x = fresh(), residual = fresh(), direction = fresh(), image = fresh(), best = fresh();
  const Array penalty = options.regulariser && options.regularisation > 0 ? fresh() : Array();
  const auto apply = [&](const Array& vector) {
    op(vector, image);
    if (core::is_assigned(penalty)) options.regulariser(vector, penalty);
    if (options.regularisation > 0)
      combine(image, image, options.regularisation, core::is_assigned(penalty) ? penalty : vector);
  };
  const auto recompute_residual = [&] {
    apply(x);
    combine(residual, rhs, -1, image);
    return dot(residual, residual);
  };

  // Norms are kept as their squares.
  const double whole = dot(rhs, rhs), goal = options.tolerance * options.tolerance * whole;
  if (!std::isfinite(whole)) throw ArgumentError("solve: rhs is not finite");
  copy(residual, rhs);
  fill(x, 0);
  if (whole == 0) return {x, 0, 0, true};
  if (core::is_assigned(options.start)) copy(x, options.start);
  double square = core::is_assigned(options.start) ? recompute_residual() : whole;
  if (!std::isfinite(square)) throw ArgumentError("solve: start, or the operator's result for it, is not finite");
  int iterations = 0;
  const auto descend = [&] {
    copy(direction, residual);
    double least = HUGE_VAL;
    for (; iterations < options.max_iterations && square > goal; ++iterations) {
      core::check_interrupt();
      if (square < least) least = square, copy(best, x);
      apply(direction);
      const double curvature = dot(direction, image);
      if (!std::isfinite(curvature))
        throw ArgumentError(fmt::format("solve: the operator's result is not finite in iteration {}", iterations + 1));
      if (curvature <= 0) break;
      combine(x, x, square / curvature, direction);
      combine(residual, residual, -square / curvature, image);
      const double before = std::exchange(square, dot(residual, residual));
      combine(direction, residual, square / before, direction);
    }
    // Rounding makes a singular operator slightly indefinite, and the iteration then runs away from its best.
    if (square > 100 * least) copy(x, best);
  };
  // The updated residual drifts from the true one. A fresh start from that is worth it while it gains.
  for (double before = HUGE_VAL; iterations < options.max_iterations && square > goal && square < before / 4;) {
    before = square;
    descend();
    square = recompute_residual();
  }
  return {x, iterations, std::sqrt(square / whole), square <= goal};
}

}  // namespace squall::nufft

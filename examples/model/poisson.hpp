// Solves -laplacian(x) = b by conjugate gradients without a preconditioner: five points, unit spacing, and x = 0 one
// cell beyond each edge.
#pragma once

#include <cmath>

#include "grid.hpp"

namespace model {

inline Field negative_laplacian(Field interior) {
  const Field x = pad(pad(interior, I, 0), J, 0);
  return 4 * x - (x(I + 1) + x(I - 1) + x(J + 1) + x(J - 1));
}

/// The solution, the residual, the search direction and the residual's squared norm, for a first guess of zero.
inline const auto cg_start = jit("cg_start", {"b"}, [](Field b) { return std::tuple{0 * b, b, b, sum(b * b)}; });

/// The same after one more iteration. The scalars have rank 0 and stay on the device, so the host need not wait.
inline const auto cg_step = jit("cg_step", {"x", "r", "p", "rr"}, [](Field x, Field r, Field p, Field rr) {
  // An exact solution may be reached between two checks, and must survive the steps that follow.
  const auto ratio = [&](Field a, Field b) { return where(rr == 0, 0, a / b); };
  const Field ap = negative_laplacian(p), alpha = ratio(rr, sum(p * ap));
  const Field r_new = r - alpha * ap, rr_new = sum(r_new * r_new);
  return std::tuple{x + alpha * p, r_new, r_new + ratio(rr_new, rr) * p, rr_new};
});

struct Solution {
  Array x;
  int iterations = 0;
  /// The norm of the residual over that of `b`.
  double residual = 0;
};

/// Iterates until the residual is within `tolerance`, or `max_iterations` are done. `b` is f64.
/// Reading the residual waits for the device, so it is read only once in `check_every` iterations.
inline Solution solve_poisson(const Array& b, double tolerance, int check_every = 10, int max_iterations = 10'000) {
  const auto norm = [](const Array& squared) { return std::sqrt(squared.item<double>()); };
  auto [x, r, p, rr] = cg_start(b);
  // A step reads `p` at the neighbours, so updating it in place would cost a copy through scratch memory.
  Array p_new = empty(p.dtype(), {p.ranges().begin(), p.ranges().end()}, p.device());
  const double initial = norm(rr);
  Solution solution{x, 0, initial == 0 ? 0.0 : 1.0};
  while (solution.residual > tolerance && solution.iterations < max_iterations) {
    cg_step.into({x, r, p_new, rr}, x, r, p, rr);
    std::swap(p, p_new);
    ++solution.iterations;
    if (solution.iterations % check_every == 0 || solution.iterations == max_iterations) {
      solution.residual = norm(rr) / initial;
    }
  }
  return solution;
}

}  // namespace model

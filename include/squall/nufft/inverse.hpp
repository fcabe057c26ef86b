// From samples back to modes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "squall/nufft/plan.hpp"

namespace squall::nufft {

/// A^H W A, for the type 2 transform A with these options and a diagonal W. It is a convolution, so a call costs two
/// FFTs of twice the size however many points there are. Threads may share it.
class Normal {
 public:
  /// `points` are x, y and z. `weights` are real, one for each point; without them W is the identity.
  Normal(const std::vector<std::int64_t>& n_modes, const std::vector<Array>& points, const Array& weights = {},
         const Options& options = {});

  Array operator()(const Array& modes) const;
  void operator()(const Array& modes, const Array& out) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Writes to its second argument what a linear map makes of its first.
using Operator = std::function<void(const Array& x, const Array& out)>;

struct SolveOptions {
  double regularisation = 0;
  /// R, which like the operator must be Hermitian and positive semi-definite. By default the identity.
  Operator regulariser{};
  /// Of the residual's norm, as a share of the right-hand side's.
  double tolerance = 1e-6;
  int max_iterations = 100;
  /// By default zero.
  Array start{};
};

struct Solution {
  Array x;
  int iterations = 0;
  /// Computed afresh for `x`.
  double residual = 0;
  bool converged = false;
};

/// Solves (operator + regularisation R) x = rhs by conjugate gradients, waiting for the device in each iteration.
/// It stops early, without converging, where the operator's own errors allow no more progress.
Solution solve(const Operator& op, const Array& rhs, const SolveOptions& options = {});

}  // namespace squall::nufft

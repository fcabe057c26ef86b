// Other libraries' tridiagonal solvers. They are loaded on request, so the command runs without them.
#pragma once

#include <functional>

#include "workload.hpp"

namespace squall::bench {

/// A system in each column. The arrays are dense, on k and i, and have one layout.
struct Tridiagonals {
  /// Lower, main and upper. Entries outside the matrix are zero.
  std::array<Array, 3> bands;
  /// The right-hand side, and afterwards the solution.
  Array x;
};

/// It may overwrite bands.
using BandSolver = std::function<void(const Tridiagonals&)>;

// These throw Error if the library is not there.

/// sgtsv or dgtsv for each column, on the threads that Squall's kernels use.
BandSolver load_lapack();
/// gtsvInterleavedBatch with the Thomas algorithm, its fastest, on the current stream. It needs columns fastest.
BandSolver load_cusparse(Device device);

}  // namespace squall::bench

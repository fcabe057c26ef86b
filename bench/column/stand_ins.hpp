// Stand-ins for ClimaAtmos, which keeps its Jacobian in memory. They do a case's solve, and fill its `solution`.
#pragma once

#include "column/cases.hpp"
#include "column/libraries.hpp"

namespace squall::bench {

struct StandIn {
  std::function<void()> run;
  /// The calls of another library in a run, without the work between them. It spoils the solution.
  std::function<void()> run_library{};
  /// Squall's launches, and the calls of another library.
  std::size_t kernels = 0, library_calls = 0;
  /// What lies in memory between them.
  std::int64_t stored_bytes = 0;
};

/// One program writes the diagonals of every block, and a second solves from them.
StandIn with_stored_blocks(const ColumnWork& work);

/// The blocks are stored, `solver` does each tridiagonal solve, and one program does all between two rounds of those.
StandIn with_library(const ColumnWork& work, const BandSolver& solver);

}  // namespace squall::bench

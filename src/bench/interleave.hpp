#pragma once

#include "bench/side.hpp"

namespace squall::bench {

struct Interleaving {
  std::string filter{};
  Options options{};
  /// Two ways to do a job in one process may well differ in dtype or in their inputs.
  bool needs_same_workload = true;
  /// Gets the outcome of the rounds so far, their number, and the number of cases that go on.
  std::function<void(const Outcome&, int, std::size_t)> before_round{};
  std::function<double()> now = seconds_now;
};

/// Compares in rounds. Each restarts both sides, and gives them turns at every case whose interval is not yet tight and
/// whose time is not up. Throws ArgumentError if the devices differ.
Outcome interleave(Side& base, Side& head, const Interleaving& how);

}  // namespace squall::bench

#pragma once

#include <optional>

#include "nufft/cases.hpp"

namespace squall::bench {

struct NufftTimes {
  std::string choice;
  double tolerance = 0, error = 0, execute_ms = 0;
  /// On the host's clock, for `setpts` and one `execute` on a plan that has run before.
  double with_points_ms = 0;
  /// On a GPU, without the caller's arrays.
  std::int64_t peak_bytes = 0;
};

struct NufftReport {
  bool verified = false;
  NufftTimes squall;
  std::optional<NufftTimes> peer{};
  /// Squall at a tighter tolerance, if its error was worse than the peer's.
  std::optional<NufftTimes> matched{};
};

/// `peer` is the path of a library, or empty. `upsampling` is 0 for the plan's own.
NufftReport measure_nufft(const NufftCase& test, Device device, const std::string& peer, double upsampling);

}  // namespace squall::bench

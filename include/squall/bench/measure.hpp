// Timing and comparing in one process. It is in the library squall::bench.
#pragma once

#include <functional>
#include <optional>

#include "squall/bench/result.hpp"
#include "squall/core/array.hpp"

namespace squall::bench {

/// A call to time, with its data in place. On a GPU it must work on the current stream.
struct Work {
  std::function<void()> run{};
  /// What `run` reads and writes. They give the device, the least traffic, the workload and the checksum.
  std::vector<Array> inputs{}, outputs{};
  /// Whether the outputs are right after the first call.
  std::function<bool()> check{};
  /// Runs before each call, untimed, to put back what `run` overwrites.
  std::function<void()> reset{};
  /// Whatever else makes this workload what it is, such as "tolerance 1e-5".
  std::string parameters{};
  /// The bytes that a call must read and write; 0 for those of `inputs` and `outputs`.
  std::int64_t least_bytes = 0;
  /// Leaves data that fits in the caches there from call to call.
  bool is_warm = false;
};

struct Options {
  /// Sampling ends after about this long, tight or not. By default 30 to compare, and to measure 2, or 10 for slow
  /// calls.
  std::optional<double> seconds{};
  /// The least change that matters, as a share: by default 0.02 on a GPU and 0.05 on a CPU.
  std::optional<double> threshold{};
  double confidence = 0.99;
  /// The memory's peak. By default a GPU's own, and on a CPU four times what a copy moves.
  std::optional<double> peak_gb_per_s{};
};

Result measure(const Work& work, const Options& options = {});

/// Times the two in turns. They must be on one device, but their workloads may differ.
Comparison compare(const Work& base, const Work& head, const Options& options = {});

}  // namespace squall::bench

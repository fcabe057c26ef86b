#pragma once

#include "bench/meter.hpp"

namespace squall::bench {

struct NufftSettings {
  /// The path of libcufinufft or libfinufft, or empty.
  std::string peer{};
  /// 0 for the plan's own.
  double upsampling = 0;
  bool is_plain_gpu = false;
};

std::vector<Benchmark> nufft_benchmarks(const NufftSettings& settings);

}  // namespace squall::bench

// What a run and a comparison leave, as plain data for saving and for reports.
#pragma once

#include "bench/bits.hpp"

namespace squall::bench {

struct Machine {
  /// "NVIDIA H100 80GB HBM3", or the CPU's name and the number of threads.
  std::string device{};
  bool is_gpu = false;
  /// The GPU's driver or the operating system, the compiler of kernels, and the one that built the library.
  std::string driver{}, compiler{}, library_compiler{};
  /// Of the last level.
  std::int64_t cache_bytes = 0;
  /// 0 if unknown.
  double copy_gb_per_s = 0, peak_gb_per_s = 0;
};

/// Whether so much of a call's data could stay in a cache that it would show in the time.
constexpr bool fits_in_cache(std::int64_t least_bytes, std::int64_t cache_bytes) {
  return least_bytes / 2 <= cache_bytes;
}

struct Record : Result {
  std::string parameters{};
  std::vector<Fingerprint> inputs{}, outputs{};
  /// The least time that its arithmetic takes, if that is known.
  double arithmetic_floor_ms = 0;
  std::vector<std::string> remarks{};
  /// A JSON object whose members join the case's own, or nothing.
  std::string details{};
  std::vector<Record> peers{};
};

struct Run {
  std::string version{}, commit{}, date{};
  Machine machine{};
  std::vector<Record> cases{};
};

/// A case of a comparison.
struct Pairing : Comparison {
  /// What `base` and `head` have no room for. Their own parts of these are not kept up.
  Record base_record{}, head_record{};
};

/// The comparison of two runs.
struct Outcome {
  /// As the user named them.
  std::string base_name{}, head_name{};
  /// Without their cases.
  Run base{}, head{};
  double threshold = 0, confidence = 0;
  bool is_interleaved = false;
  std::vector<Pairing> cases{};
};

std::string_view name_of(Status status);
std::string_view name_of(Verdict verdict);

constexpr bool is_usable(Status status) { return status == Status::verified || status == Status::unchecked; }
constexpr bool is_fault(Status status) { return !is_usable(status) && status != Status::skipped; }

/// Sets the median and its interval from the samples.
void summarise(Result& result, double confidence);

/// The least time in which a copy moves the call's data; 0 if that is unknown, or if the data may be in a cache.
double memory_floor_ms(const Result& result, const Machine& machine);

void flag_if_impossible(Result& result, const Machine& machine);

}  // namespace squall::bench

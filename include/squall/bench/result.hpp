#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace squall::bench {

/// Only the first two serve in a comparison.
enum class Status {
  verified,    ///< the result passed its check
  unchecked,   ///< there is no check
  wrong,       ///< the result failed its check, so it was not timed
  impossible,  ///< the time beats the device's peak bandwidth on the least traffic
  skipped,
  failed,  ///< an exception or a crash
};

/// What a call takes.
struct Result {
  /// One of Squall's kernels on a GPU.
  struct Kernel {
    std::string name{};
    /// In one call.
    int launches = 0;
    /// Per thread.
    int registers = 0, spilled_bytes = 0;
    /// The share of a multiprocessor's threads that its blocks can fill.
    double occupancy = 0;
  };

  std::string name{};
  Status status = Status::unchecked;
  /// Why it is neither verified nor unchecked.
  std::string reason{};
  /// The median, and its confidence interval. All are 0 if nothing was timed. With too few samples the interval is
  /// from 0 to infinity.
  double median_ms = 0, low_ms = 0, high_ms = 0;
  /// In the order taken. Each is the mean of `batch` calls.
  std::vector<double> samples_ms{};
  int batch = 1;
  /// Whether the caches were flushed before each call.
  bool is_flushed = false;
  /// On a GPU, the host's time to queue a call, which the samples leave out.
  double host_ms = 0;
  std::int64_t least_bytes = 0;
  /// Of the outputs' bits, whatever their layout and device.
  std::string checksum{};
  std::vector<Kernel> kernels{};
};

enum class Verdict {
  faster,
  slower,
  same,       ///< the whole interval is within the threshold
  too_noisy,  ///< the interval holds both no change and one past the threshold
  not_compared,
};

struct Comparison {
  /// How the bits of one output differ.
  struct Change {
    int output = 0;
    /// Of the values that were compared: all, or those few that saved results hold.
    std::int64_t count = 0, compared = 0;
    /// The ranges that hold them all, and the indices of the largest difference.
    std::string ranges{}, worst{};
    /// Infinite if a NaN came or went.
    double difference = 0;
    /// `difference` over the base's largest finite magnitude.
    double share = 0;
    /// The most units in the last place.
    std::uint64_t ulps = 0;
  };

  std::string name{};
  Verdict verdict = Verdict::not_compared;
  /// Why it was not compared.
  std::string reason{};
  /// The head's time over the base's, and its confidence interval.
  double ratio = 0, low = 0, high = 0;
  /// Whether the head is slower by more than the threshold, or is wrong, impossible or failed.
  bool fails = false;
  /// What else a reader should know, such as that the workloads differ.
  std::vector<std::string> notes{};
  Result base{}, head{};
  /// Empty if the bits are the same, or the outputs' shapes differ.
  std::vector<Change> changes{};
};

std::ostream& operator<<(std::ostream& stream, const Result& result);
std::ostream& operator<<(std::ostream& stream, const Comparison& comparison);

}  // namespace squall::bench

// How one call is timed.
#pragma once

#include <memory>

#include "squall/bench/measure.hpp"

namespace squall::bench {

/// Work, and what only Squall's own cases need.
struct Job : Work {
  /// Gives a sample in ms, in place of the timing of `run`.
  std::function<double()> timer{};
  /// The outputs, if `run` makes new ones.
  std::function<std::vector<Array>()> results{};
};

std::int64_t least_bytes_of(const Work& work);

/// What a sample consists of. Both sides of a comparison use the same.
struct Pace {
  int batch = 1;
  bool is_flushed = false;
};

/// The fewest calls, as a power of two, beside which the cost and resolution of the clock are small.
int batch_for(double call_ms, bool is_flushed);

double seconds_now();
double elapsed_ms(const std::function<void()>& work);

class Sampler {
 public:
  /// Warms the job up, and finds its pace. The job must outlive it.
  Sampler(const Job& job, Device device);
  ~Sampler();

  /// As many samples as take about `ms`, and at least two unless calls are long. Calls that bring the device back to
  /// speed come first.
  std::vector<double> take(double ms) const;

  Pace pace;
  double host_ms = 0;
  std::vector<Result::Kernel> kernels;

 private:
  std::vector<double> take_samples(int count) const;
  std::vector<double> time_on_gpu(int count, int calls) const;
  std::vector<double> time_on_cpu(int count, int calls) const;
  /// Those between two readings of the clock.
  int calls_at_once() const;
  /// How long a GPU is held back before so many calls.
  double hold_ms(int calls) const;

  class Aids;
  const Job& job_;
  Device device_;
  std::unique_ptr<Aids> aids_;
  double call_ms_ = 0;
};

}  // namespace squall::bench

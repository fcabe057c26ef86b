// Checking and timing the cases of one process.
#pragma once

#include "bench/record.hpp"
#include "bench/sampler.hpp"

namespace squall::bench {

/// Options with their defaults filled in.
struct Rules {
  /// The second holds while there are too few samples for an interval.
  double seconds, slow_seconds;
  double threshold, confidence;
  /// 0 for the device's.
  double peak_gb_per_s;
};

/// Throws ArgumentError for values that make no sense.
Rules resolve(const Options& options, bool is_gpu, bool compares);

/// Throws ArgumentError unless it is whole; returns where it runs.
Device device_of(const Work& work);

/// Runs the job once, and notes its workload, its outputs and whether they are right. `copies` gets the outputs in
/// canonical order.
Record examine(const Job& job, Device device, std::vector<Array>* copies = nullptr);

/// What `work` returns, under that name. If it throws, the record is skipped or failed. A host language's interrupt
/// passes through.
Record guarded(const std::string& name, const std::function<Record()>& work);

/// Takes samples until the interval of their median is tight or time is up.
std::vector<double> sample_until_tight(const std::function<std::vector<double>()>& take, const Rules& options,
                                       const std::function<double()>& now = seconds_now);

struct Meter {
  Meter(Device own_device, const Options& given);

  Record measure(const Job& job) const;
  /// Measures a peer of `record`.
  void add_peer(Record& record, const std::string& name, const std::function<Job()>& prepare) const;

  Device device;
  Rules options;
  Machine machine;
};

/// An entry of a suite.
struct Benchmark {
  std::string name;
  std::function<Job(Device)> prepare;
  /// For a run, which unlike a comparison also has peers and other figures. By default it measures what is prepared.
  std::function<Record(const Meter&)> measure{};
};

Record measure(const Benchmark& benchmark, const Meter& meter);

}  // namespace squall::bench

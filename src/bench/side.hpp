#pragma once

#include "bench/meter.hpp"

namespace squall::bench {

/// One of the two things that are compared. It holds one case at a time. Its functions throw if that case fails.
class Side {
 public:
  virtual ~Side() = default;

  /// Its machine and commit, and of its cases the names.
  virtual Run describe(double peak_gb_per_s) = 0;
  /// Starts a round: in a new process, if it has one.
  virtual void restart() {}
  /// Makes the data of a case, and if asked examines it.
  virtual Record prepare(std::size_t number, bool examines) = 0;
  /// The bytes of an output in canonical order, as it was examined. They are kept until the warm-up.
  virtual std::string output(std::size_t number) = 0;
  /// Returns the pace that it would choose, its kernels and the host's time.
  virtual Result warm_up() = 0;
  virtual std::vector<double> take_turn(const Pace& pace) = 0;
  /// Drops the case, if there is one, and returns when the side is idle.
  virtual void release() = 0;
};

/// The cases of this process.
class OwnSide : public Side {
 public:
  OwnSide(std::vector<Benchmark> benchmarks, Device device, std::string commit = "")
      : benchmarks_(std::move(benchmarks)), device_(device), commit_(std::move(commit)) {}

  Run describe(double peak_gb_per_s) override;
  Record prepare(std::size_t number, bool examines) override;
  std::string output(std::size_t number) override;
  Result warm_up() override;
  std::vector<double> take_turn(const Pace& pace) override;
  void release() override;

 private:
  std::vector<Benchmark> benchmarks_;
  Device device_;
  std::string commit_;
  Job job_;
  /// Copies, since the other side may write to the same arrays.
  std::vector<Array> outputs_;
  std::unique_ptr<Sampler> sampler_;
};

/// A run that starts now, without its cases.
Run start_run(const Machine& machine, const std::string& commit);

}  // namespace squall::bench

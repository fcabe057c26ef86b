#include "bench/side.hpp"

#include <fmt/chrono.h>

#include "bench/machine.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/system.hpp"

namespace squall::bench {

Run start_run(const Machine& machine, const std::string& commit) {
  return {std::string(version()), commit, fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
          machine};
}

Run OwnSide::describe(double peak_gb_per_s) {
  Run run = start_run(describe_machine(device_, peak_gb_per_s), commit_);
  for (const Benchmark& benchmark : benchmarks_) run.cases.emplace_back().name = benchmark.name;
  return run;
}

Record OwnSide::prepare(std::size_t number, bool examines) {
  release();
  job_ = benchmarks_.at(number).prepare(device_);
  return examines ? examine(job_, device_, &outputs_) : Record();
}

std::string OwnSide::output(std::size_t number) { return std::string(bytes_of(outputs_.at(number))); }

Result OwnSide::warm_up() {
  outputs_.clear();
  sampler_ = std::make_unique<Sampler>(job_, device_);
  return {.batch = sampler_->pace.batch,
          .is_flushed = sampler_->pace.is_flushed,
          .host_ms = sampler_->host_ms,
          .kernels = sampler_->kernels};
}

std::vector<double> OwnSide::take_turn(const Pace& pace) {
  // Short turns keep the two sides under the same conditions.
  constexpr double turn_ms = 4;
  if (!sampler_) throw Error("a turn came before the warm-up");
  sampler_->pace = pace;
  return sampler_->take(turn_ms);
}

void OwnSide::release() {
  sampler_.reset();
  outputs_.clear();
  job_ = {};
}

}  // namespace squall::bench

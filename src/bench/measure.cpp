#include "squall/bench/measure.hpp"

#include <fmt/format.h>

#include "bench/interleave.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {

Result measure(const Work& work, const Options& options) { return Meter(device_of(work), options).measure({work}); }

Comparison compare(const Work& base, const Work& head, const Options& options) {
  const Device device = device_of(base);
  if (const Device other = device_of(head); other != device)
    throw ArgumentError(fmt::format("the base runs on {}, but the head on {}", device.name(), other.name()));
  // In a suite a failure is one case's. Here it is the caller's, and is thrown as it came.
  std::exception_ptr failure;
  const auto noting = [&]<class Value>(const std::function<Value()>& call) -> std::function<Value()> {
    if (!call) return {};
    return [&] {
      try {
        return call();
      } catch (...) {
        failure = std::current_exception();
        throw;
      }
    };
  };
  const auto side_of = [&](const Work& work) {
    Job job{work};
    job.run = noting(work.run), job.check = noting(work.check), job.reset = noting(work.reset);
    return OwnSide({{"", [job](Device) { return job; }}}, device);
  };
  OwnSide before = side_of(base), after = side_of(head);
  const Outcome outcome = interleave(before, after, {.options = options, .needs_same_workload = false});
  if (failure) std::rethrow_exception(failure);
  return outcome.cases.front();
}

}  // namespace squall::bench

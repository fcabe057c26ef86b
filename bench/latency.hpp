// What a call costs on the host: the first, the first with a filled disk cache, and every later one.
#pragma once

#include <functional>
#include <optional>

#include "squall/core/device.hpp"

namespace squall::bench {

/// Times this process's first call of hdiff, to the end of its kernel, on a device that is initialised already.
/// Nothing if the result is wrong.
std::optional<double> time_first_call(Device device);

struct FirstCalls {
  std::optional<double> compiling_ms, cached_ms;
};

/// Medians of `time_first_call` in new processes, with an empty disk cache and with the one that they leave.
FirstCalls time_first_calls(Device device);

struct RepeatedCall {
  bool verified;
  /// The host's time for a call of hdiff on a tiny grid, and on a GPU for a launch of an empty kernel.
  double call_ms, bare_launch_ms;
};
RepeatedCall time_repeated_call(Device device);

/// Launches a kernel that does nothing, on the stream that is current now.
std::function<void()> empty_launch(Device device);

}  // namespace squall::bench

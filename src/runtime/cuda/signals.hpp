#pragma once

#include "runtime/cuda/library.hpp"

namespace squall::runtime::gpu {

/// While it parses, NVRTC 13.0 takes over SIGINT and SIGTERM with handlers that end the process. It then puts the
/// application's back, but with other flags. A call before a compilation notes the application's handlers, and
/// calls during and after it put them back.
void defend_signal_handlers(const SharedLibrary& intruder, bool is_before = false);

}  // namespace squall::runtime::gpu

// Estimates of time in nanoseconds, which only rank the layouts of one transform. They were fitted to runs with
// explicit upsampling on an H100 and on two Zen 4 cores.
#pragma once

#include "nufft/layout.hpp"

namespace squall::nufft {

/// Of spreading or interpolating one vector.
double exchange_cost(const Machine& machine, const Layout& layout, std::int64_t points, bool spreads);

double fft_cost(const Machine& machine, const Layout& layout, const Sizes& modes);

}  // namespace squall::nufft

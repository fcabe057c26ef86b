// Estimates of time in nanoseconds, which only rank the layouts of one transform. The GPU's were fitted to runs with
// explicit upsampling on an H100. The CPU's are rough, and were not fitted.
#pragma once

#include "nufft/layout.hpp"

namespace squall::nufft {

/// Of spreading or interpolating one vector.
double exchange_cost(const Machine& machine, const Layout& layout, std::int64_t points, bool spreads);

double fft_cost(const Machine& machine, const Layout& layout, const Sizes& modes);

}  // namespace squall::nufft

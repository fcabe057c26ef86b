#pragma once

#include "nufft/engine.hpp"

namespace squall::nufft::gpu {

std::unique_ptr<Points> sort_points(Device device, const Layout& layout, const Axes& axes, std::int64_t count,
                                    Usage usage);

/// Squall's own pruned FFT where its lines fit in shared memory, and else cuFFT.
std::unique_ptr<Fourier> plan_fft(Device device, const Layout& layout, const ModeAxes& modes, int vectors);

}  // namespace squall::nufft::gpu

#pragma once

#include "nufft/engine.hpp"

namespace squall::nufft::cpu {

std::unique_ptr<Points> sort_points(const Layout& layout, const Axes& axes, std::int64_t count);
std::unique_ptr<Fourier> plan_fft(const Layout& layout, const ModeAxes& modes);

/// Up to `most`, how many threads are worth waking for about so many nanoseconds of work.
int threads_for(double nanoseconds, int most);

}  // namespace squall::nufft::cpu

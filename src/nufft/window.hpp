#pragma once

#include <vector>

#include "nufft/kernels/shared.hpp"

namespace squall::nufft {

inline constexpr int min_width = 2, max_width = 16;

/// Of each cell's polynomial. More gain nothing against aliasing.
constexpr int terms_for(int width) { return (width + 2) / 2 * 2; }

/// The function with which points are spread: the prolate spheroidal wave function of order 0, with integral 1.
struct Window {
  int width = 0;
  double upsampling = 0;
  /// By cell and rising power of t in [-1, 1). Cell i lies i - (width - 1 + t) / 2 cells from the point.
  std::vector<double> coefficients;
  Spectrum spectrum;
  /// Along one axis, for points at the worst place in their cells: the relative error's rms over the band, and its
  /// greatest.
  double error = 0, worst_error = 0;
  /// The rms factor by which the grid's relative rounding errors grow along one axis.
  double noise_gain = 0;
};

/// The window for a grid that is at least so much finer than the modes. It lives for good.
const Window& window_for(int width, double upsampling);

}  // namespace squall::nufft
